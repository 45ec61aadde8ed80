"""A Moodle with our plugin, on loopback. tests/lti/test_moodle_menu.py holds it to the real one."""

import secrets
import time
from contextlib import contextmanager

import jwt
from flask import Flask, request

from services.lms.moodle.plugin import signing_key
from tests.support.lms import serving
from tests.support.pages import Page

COURSE, TESS, ADA, BEN = "2", "7", "8", "9"
NAMES = {TESS: "Tess Teacher", ADA: "Ada", BEN: "Ben"}


class PluginSite:
    def __init__(self, service):
        self.service, self.secret = service, service.add_source()["secret"]
        self.teachers, self.students = {TESS}, {ADA, BEN}
        self.notes = {}  # the claims of each that was delivered, by its jti
        self.mishaps = []  # what to answer to the next notes, after delivering them

    def post(self, *events, url=None):
        batch = {"site": {"url": url or self.url}, "past": False, "events": events}
        bearer = {"Authorization": f"Bearer {self.secret}"}
        response = self.service.http.post("/ingest/lms/moodle", json=batch, headers=bearer)
        self.service.settle()
        return response

    def send_course(self, course=COURSE):
        outline = {"name": f"Course {course}", "visible": True, "starts": None, "ends": None}
        outline |= {"timezone": "UTC", "modules": []}
        people = [member(user, teaches=user == TESS, course=course) for user in NAMES]
        self.post(snapshot("course", course, None, outline), *people).raise_for_status()

    def token(self, user=TESS, *, secret=None, **changes):
        """Sign a launch as launch.php does. A claim that is changed to None is left out."""
        now = int(time.time())
        claims = {"sub": user, "name": NAMES.get(user), "role": "teacher" if user == TESS else "student"}
        claims |= {"course": COURSE, "language": "en", "iss": self.url, "aud": "recourse-launch"}
        claims |= {"groups": [], "owngroupsonly": False}
        claims |= {"iat": now, "exp": now + 120, "jti": secrets.token_hex(16)} | changes
        stated = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(stated, signing_key(secret or self.secret))

    def launch(self, user=TESS, **changes):
        return open_launch(self.service, self.token(user, **changes))

    def take_note(self, token):
        """Answer as note.php does."""
        try:
            claims = jwt.decode(token, signing_key(self.secret), ["HS256"], audience="recourse-note")
        except jwt.PyJWTError:
            return _refusal(401, "notetoken")
        if claims["jti"] not in self.notes:
            if claims.get("course", COURSE) != COURSE:
                return _refusal(403, "notconnected")
            if "from" in claims and claims["from"] not in self.teachers:
                return _refusal(403, "noteteacher")
            if claims["to"] not in self.teachers | self.students:
                return _refusal(403, "notestudent")
            self.notes[claims["jti"]] = claims
        return {"message": list(self.notes).index(claims["jti"]) + 1}, 200, {}


def _refusal(status, code):
    return {"error": "In the site's language."}, status, {"Recourse-Refusal": code}


def open_launch(service, token, source="lms"):
    response = service.http.post(f"/moodle/{source}/launch", data={"token": token}, follow_redirects=True)
    return Page(service.http, response)


def snapshot(kind, course, user, data):
    thing = {"kind": kind, "course": int(course), "user": user and int(user), "id": 0}
    return thing | {"version": time.time_ns() // 1000, "data": data}


def member(user, *, teaches=False, left=None, course=COURSE):
    data = {"name": NAMES[user], "roles": ["editingteacher" if teaches else "student"], "groups": []}
    data |= {"teaches": teaches, "learns": not teaches, "active": not left, "joined": 1_700_000_000}
    return snapshot("member", course, user, data | {"left": left})


@contextmanager
def connected_site(service):
    site, app = PluginSite(service), Flask(__name__)

    @app.post("/local/recourse/note.php")
    def note():
        reply = site.take_note(request.form["token"])
        return site.mishaps.pop(0) if site.mishaps else reply

    with serving(app) as port:
        site.url = f"http://127.0.0.1:{port}"
        site.post().raise_for_status()
        yield site


def is_open(page):
    return page.http.get(page.url).status_code == 200
