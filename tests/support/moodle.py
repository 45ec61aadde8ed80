"""A running Moodle that has the plugin. The tests change its settings, so it must be a test site."""

import json
import os
import secrets
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from bs4 import BeautifulSoup

ACTIONS = Path(__file__).with_suffix(".php")
BANK = Path(__file__).parents[1] / "inbound" / "moodle_plugin" / "bank.xml"
PASSWORD = "Test-pass-1"
DAY = 86400


class MoodleSite:
    def __init__(self):
        self.url, self.folder = (os.environ.get(f"RECOURSE_TEST_MOODLE{end}") for end in ("", "_DIR"))
        if not (self.url and self.folder):
            pytest.skip(
                "Set RECOURSE_TEST_MOODLE and RECOURSE_TEST_MOODLE_DIR to a test site's address and code."
            )

    def do(self, action, **arguments):
        """Run one of the actions in moodle.php."""
        return json.loads(self._php(ACTIONS, self.folder, action, text=json.dumps(arguments)).stdout)

    def cron(self, task="send"):
        script = Path(self.folder) / "admin" / "cli" / "scheduled_task.php"
        done = self._php(script, f"--execute=\\local_recourse\\task\\{task}")
        assert "Could not send" not in done.stdout, done.stdout
        assert "local/recourse" not in done.stderr, done.stderr
        return done.stdout

    def run_cron(self):
        """Run Moodle's own cron, which runs the plugin's task only if it is due."""
        self._php(Path(self.folder) / "admin" / "cli" / "cron.php", "--keep-alive=0")

    def connect(self, address, *courses):
        names = "\n".join(course.shortname for course in courses)
        self.do("configure", settings={"connection": address, "courses": names, "categories": ""})
        self.cron()

    def add_course(self, people, *, password=PASSWORD, **settings):
        """Add a course with the test bank. `people` gives each first name a role."""
        shortname = f"t{secrets.token_hex(4)}"
        settings = {"fullname": "Numbers & sense", "startdate": int(time.time()) - 30 * DAY} | settings
        made = self.do(
            "course", shortname=shortname, bank=str(BANK), people=people, password=password, settings=settings
        )
        return MoodleCourse(self, shortname, **made)

    def _php(self, *arguments, text=""):
        done = subprocess.run(["php", *arguments], input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@dataclass
class MoodleCourse:
    site: MoodleSite
    shortname: str
    id: int
    users: dict[str, int]
    entries: dict[str, int]
    categories: dict[str, int]

    def add_quiz(self, name, questions=(), *, draws=(), **settings):
        return self.site.do(
            "quiz",
            course=self.id,
            entries=[self.entries[each] for each in questions],
            draws=[self.categories[each] for each in draws],
            settings={"name": name, **settings},
        )

    def attempt(self, quiz, name, *tries, ending="hand in", days_ago=0):
        started = int(time.time()) - days_ago * DAY - 60
        return self.site.do(
            "attempt", quiz=quiz, user=self.users[name], tries=tries, ending=ending, time=started
        )

    def username(self, name):
        return f"{name}-{self.shortname}".lower()

    def log_in(self, name):
        """An HTTP client with this person's session."""
        client = httpx.Client(base_url=self.site.url, follow_redirects=True, trust_env=False, timeout=120)
        form = form_fields(client.get("/login/index.php"), "#login")
        client.post("/login/index.php", data=form | {"username": self.username(name), "password": PASSWORD})
        return client

    def sign_in(self, browser, name):
        """Open the course's page in a browser, as one of its people."""
        page = browser.new_page()
        cookies = self.log_in(name).cookies.items()
        page.context.add_cookies(
            [{"name": key, "value": value, "url": self.site.url} for key, value in cookies]
        )
        page.goto(f"{self.site.url}/course/view.php?id={self.id}")
        return page

    def practice_url(self, *questions):
        entries = ",".join(str(self.entries[each]) for each in questions)
        return f"{self.site.url}/local/recourse/practice.php?course={self.id}&questions={entries}"

    def practise(self, client, question, answer):
        """Type an answer on the practice page, and return the page that follows."""
        page = client.get(self.practice_url(question)).raise_for_status()
        form = BeautifulSoup(page.text, "html.parser").select_one("#responseform")
        typed = {form.select_one("input[type=text]")["name"]: answer, form.select_one(".submit")["name"]: "1"}
        return client.post(form["action"], data=form_fields(page, "#responseform") | typed)


def form_fields(response, selector):
    """The hidden fields of a form on a page."""
    form = BeautifulSoup(response.text, "html.parser").select_one(selector)
    return {each["name"]: each.get("value", "") for each in form.select("input[type=hidden][name]")}


class Recorder(ThreadingHTTPServer):
    """Stands where Recourse would, and keeps each batch that the plugin posts."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RecordingHandler)
        self.batches = []
        self.status = 200
        self.max_events = 1000
        self.secret = secrets.token_hex(24)
        self.address = f"http://127.0.0.1:{self.server_port}/ingest/lms?secret={self.secret}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def latest(self, kind, user=None):
        """The data of the latest snapshot of each thing of one kind, by its id."""
        events = [event for batch in self.batches for event in batch["events"]]
        events.sort(key=lambda event: event["version"])
        return {each["id"]: each["data"] for each in events if (each["kind"], each["user"]) == (kind, user)}


class _RecordingHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = 413 if len(batch["events"]) > self.server.max_events else self.server.status
        if status == 200:
            self.server.batches.append(batch)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"received": len(batch["events"])}).encode())

    def log_message(self, *arguments):
        pass
