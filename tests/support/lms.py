"""An LMS on loopback. Its LTI side is lti1p3platform's; its messaging follows Moodle's and Canvas's APIs."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace

import httpx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, jsonify, render_template_string, request
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from werkzeug.serving import make_server

from services.core.settings import settings

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
INSTRUCTOR = "http://purl.imsglobal.org/vocab/lis/v2/membership#Instructor"
LEARNER = "http://purl.imsglobal.org/vocab/lis/v2/membership#Learner"
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
TOKEN = "the-sending-accounts-token"


@cache
def key_pair(name):
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return public.decode(), private.decode()


@contextmanager
def serving(app, port=0):
    server = make_server("127.0.0.1", port, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.port
    finally:
        server.shutdown()
        server.server_close()


@dataclass
class Visit:
    """Who clicks on the tool, and in which course."""

    user: str = "7"
    roles: tuple = (INSTRUCTOR,)
    name: str | None = "Tess Teacher"
    course: str = "2"
    claims: dict = field(default_factory=dict)
    seconds: int = 60


class Platform(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class Lms:
    def __init__(self, service):
        self.service = service
        self.registration = Registration().set_client_id("tool").set_deployment_id("1")
        self.use_key("first")
        self.platform = Platform(registration=self.registration)
        self.visits, self.members, self.members_of_link = [], [], None
        self.page_size = 2
        self.calls = []  # the path of every request
        self.messages, self.webhooks, self.registrations = [], [], []
        self.mishaps = []  # what to answer, or a function to run, instead of the next requests

    def use_key(self, name):
        public, private = key_pair(name)
        self.registration.set_platform_public_key(public).set_platform_private_key(private)

    def listen_at(self, port):
        # The service is at 127.0.0.1, which to a browser is another site.
        self.url, tool = f"http://localhost:{port}", settings().public_url
        self.registration.set_iss(self.url).set_oidc_login_url(f"{tool}/lti/login")
        self.registration.set_launch_url(f"{tool}/lti/launch")

    def register(self, kind="moodle", *options, source="lms"):
        """Add a source, and register this LMS for it by hand."""
        credentials = self.service.add_source(source, kind)
        addresses = [f"--{name}-url={self.url}/mod/lti/{page}.php" for name, page in _PAGES.items()]
        ids = (
            "--client-id",
            self.registration.get_client_id(),
            "--deployment-id",
            self.registration.get_deployment_id(),
        )
        self.service.run(
            "lti",
            "add",
            "--source",
            source,
            "--url",
            self.url,
            "--issuer",
            self.url,
            *ids,
            *addresses,
            *options,
        )
        return credentials

    def add_messenger(self, source="lms"):
        return self.service.run(
            "channel", "messages", "--source", source, "--url", self.url, "--token", TOKEN
        )

    def add_webhook(self, source="lms"):
        return self.service.run("channel", "webhook", "--source", source, "--url", f"{self.url}/hook")

    def login_url(self, visit):
        self.visits.append(visit)
        login = Login(None, self.platform)
        login.set_lti_message_hint(str(len(self.visits) - 1))
        return login.initiate_login(visit.user)

    def authorise(self, query):
        visit = self.visits[int(query["lti_message_hint"])]
        assert (query["login_hint"], query["redirect_uri"]) == (
            visit.user,
            self.registration.get_launch_url(),
        )
        launch = Launch(SimpleNamespace(get_data=query), self.platform)
        launch.set_user_data(visit.user, list(visit.roles), full_name=visit.name)
        launch.set_resource_link_claim("31")
        launch.set_launch_context_claim(visit.course, context_title="Databases")
        launch.set_nrps(f"{self.url}/api/lti/courses/{visit.course}/names_and_roles")
        launch.set_extra_claims(visit.claims)
        launch.set_id_token_expiration(visit.seconds)
        return launch.lti_launch()

    def launch_form(self, **visit):
        """Do what a browser does, up to the form that it posts to the tool."""
        response = self.service.http.get(self.login_url(Visit(**visit)))
        assert response.status_code == 303, response.text
        return self.authorise(dict(httpx.URL(response.headers["Location"]).params))

    def launch(self, **visit):
        return self.service.http.post("/lti/launch", data=self.launch_form(**visit))

    def trust_tool_keys(self):
        """Fetch the tool's keys, as a platform does now and then."""
        self.registration.set_tool_key_set(self.service.http.get("/lti/jwks").json())


_PAGES = {"auth": "auth", "token": "token", "jwks": "certs"}
_LAUNCH_FORM = """
<form method="post" action="{{ launch_url }}">
  <input type="hidden" name="id_token" value="{{ id_token }}">
  <input type="hidden" name="state" value="{{ state }}">
</form>
<script>document.forms[0].submit()</script>
"""


def _app(lms):
    app = Flask(__name__)

    @app.before_request
    def misbehave():
        lms.calls.append(request.path)
        mishap = lms.mishaps.pop(0) if lms.mishaps else None
        return mishap() if callable(mishap) else mishap

    @app.get("/frame")
    def frame():
        return render_template_string(
            '<iframe src="{{ url }}" width="1100" height="900"></iframe>', **request.args
        )

    @app.get("/mod/lti/auth.php")
    def authorise():
        return render_template_string(_LAUNCH_FORM, **lms.authorise(request.args.to_dict()))

    @app.get("/mod/lti/certs.php")
    def keys():
        return lms.platform.get_jwks()

    @app.post("/mod/lti/token.php")
    def token():
        granted = lms.platform.get_access_token(request.form.to_dict())
        assertion = lms.platform.tool_validate_and_decode(request.form["client_assertion"])
        assert (assertion["iss"], assertion["sub"], assertion["aud"]) == ("tool", "tool", request.url)
        return granted

    @app.get("/api/lti/courses/<course>/names_and_roles")
    def roster(course):
        assert lms.platform.validate_token(request.authorization.token, [ROSTER_SCOPE])
        assert request.headers["Accept"] == "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        link = request.args.get("rlid", "")
        if (members := lms.members_of_link if link else lms.members) is None:
            abort(400)
        end = request.args.get("From", 0, type=int) + lms.page_size
        more = (
            {"Link": f'<{request.base_url}?From={end}&rlid={link}>; rel="next"'} if end < len(members) else {}
        )
        return {"members": members[end - lms.page_size : end]}, more

    @app.get("/openid-configuration")
    def configuration():
        fields = {"authorization_endpoint": "auth", "token_endpoint": "token", "jwks_uri": "certs"}
        urls = {name: f"{lms.url}/mod/lti/{page}.php" for name, page in fields.items()}
        return urls | {"issuer": lms.url, "registration_endpoint": f"{lms.url}/registrations"}

    @app.post("/registrations")
    def register():
        if request.authorization.token != "one-time":
            abort(401)
        lms.registrations.append(request.json)
        return request.json | {"client_id": lms.registration.get_client_id()}

    @app.post("/webservice/rest/server.php")
    def moodle_message():
        if request.form["wstoken"] != TOKEN:
            return {"exception": "moodle_exception", "errorcode": "invalidtoken", "message": "Invalid token"}
        assert request.form["wsfunction"] == "core_message_send_instant_messages"
        assert (request.form["moodlewsrestformat"], request.form["messages[0][textformat]"]) == ("json", "1")
        text = request.form["messages[0][text]"]
        assert len(text.encode()) <= 4096
        lms.messages.append({"to": request.form["messages[0][touserid]"], "text": text})
        return [{"msgid": len(lms.messages)}]

    @app.post("/api/v1/conversations")
    def canvas_conversation():
        if request.authorization.token != TOKEN or not request.user_agent.string:
            return {"errors": [{"message": "Invalid access token."}]}, 401
        lms.messages.append(request.form.to_dict())
        return jsonify([{"id": len(lms.messages)}]), 201

    @app.post("/hook")
    def webhook():
        lms.webhooks.append((request.get_data(), dict(request.headers)))
        return "", 204

    return app


@contextmanager
def running_lms(service):
    lms = Lms(service)
    lms.app = _app(lms)
    with serving(lms.app) as port:
        lms.listen_at(port)
        yield lms
