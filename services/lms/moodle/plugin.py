"""What Recourse and its Moodle plugin agree on, beside the snapshots. See deploy/moodle/README.md."""

import hmac
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import jwt

from services.core.errors import AuthenticationError, InputError
from services.core.language import N_, _
from services.core.snapshots import ENTRY_PREFIX, PluginSite
from services.events.moodle_plugin import read_groups
from services.events.values import identifier, label
from services.lms.http import CallError, HttpReply, TransientError, UncertainError, call, origin
from services.lms.messaging import check_status
from services.lms.moodle.messages import MoodleMessenger
from services.lms.moodle.package import write_plugin_zip
from services.lms.vendor import MenuLaunch, Message

ALGORITHM = "HS256"
TOKEN_SECONDS = 120  # how long a token lasts, and how far the two clocks may differ
_LAUNCH_REFUSALS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: N_("The launch has expired. Open Recourse again from your course."),
    jwt.ImmatureSignatureError: N_("The launch is dated in the future. Check the LMS's clock."),
    jwt.InvalidAudienceError: N_("The launch is meant for another tool."),
    jwt.InvalidIssuerError: N_("The launch comes from another Moodle than the one that is connected."),
}
_NOTE_REFUSALS = {
    "notconnected": N_("This course is no longer connected to Recourse. Ask your Moodle administrator."),
    "noteteacher": N_("Moodle says that the sender no longer teaches this course."),
    "notestudent": N_("Moodle says that the recipient is not in this course, or has no active account."),
    "noteblocked": N_("Moodle's messaging is turned off, or the recipient does not accept this message."),
}


def signing_key(secret: str) -> str:
    """Derive the key that signs launches and notes from a source's secret, as the plugin does."""
    return hmac.new(secret.encode(), b"local_recourse signing key", "sha256").hexdigest()


class PluginMessenger(MoodleMessenger):
    """Sends through note.php, which writes the same HTML as `body`."""

    def send(self, site: str, token: str, message: Message) -> None:
        claims = {
            "aud": "recourse-note",
            "exp": int(time.time()) + TOKEN_SECONDS,
            "jti": message.id,
            "course": message.course,
            "from": message.sender,
            "to": message.recipient,
            "subject": message.subject,
            "text": message.text,
        }
        signed = jwt.encode({name: value for name, value in claims.items() if value}, token, ALGORITHM)
        try:
            _check_reply(call("POST", f"{site}/local/recourse/note.php", data={"token": signed}))
        except UncertainError as error:
            raise TransientError(str(error)) from None  # the plugin drops a repeat


def _check_reply(reply: HttpReply) -> None:
    refusal = reply.headers.get("Recourse-Refusal", "")
    match reply.status, reply.json():
        case 200, {"message": int()}:
            return
        case 403, _body if refusal in _NOTE_REFUSALS:
            raise CallError(_(_NOTE_REFUSALS[refusal]))
        case 401, _body if refusal:
            raise TransientError(
                _(
                    "Moodle did not accept Recourse's signature. "
                    "Ask your Moodle administrator to check the plugin's address and the server's clock."
                )
            )
        case 404, _body:
            raise CallError(_("Moodle no longer has the Recourse plugin. Ask your Moodle administrator."))
    check_status("Moodle", reply)
    raise UncertainError(_("Moodle's answer does not say whether the message was sent."))


class MoodlePlugin:
    messenger = PluginMessenger()

    def write_zip(self, path: Path) -> int:
        return write_plugin_zip(path)

    def read_site(self, url: str, secret: str) -> PluginSite:
        origin(url)
        if "?" in url or "#" in url:
            raise InputError("`site.url` must be the Moodle's own address, and not one of its pages.")
        return PluginSite(url.rstrip("/"), signing_key(secret))

    def launch_url(self, site: str, course: str) -> str:
        return f"{site}/local/recourse/launch.php?course={course}"

    def practice_url(self, site: str, course: str, questions: Sequence[str]) -> str:
        entries = ",".join(question.removeprefix(ENTRY_PREFIX) for question in questions)
        return f"{site}/local/recourse/practice.php?course={course}&questions={entries}"

    def practice_setup_url(self, site: str, course: str) -> str:
        return f"{site}/local/recourse/categories.php?course={course}"

    def verify_launch(self, token: str, sites: Sequence[PluginSite]) -> MenuLaunch:
        for site in sites:
            try:
                claims = jwt.decode(
                    token,
                    site.signing_key,
                    algorithms=[ALGORITHM],
                    audience="recourse-launch",
                    issuer=[site.url],
                    leeway=TOKEN_SECONDS,
                    options={"require": ["exp", "iat", "jti", "sub", "course", "role"]},
                )
                return _read_launch(claims)
            except jwt.InvalidSignatureError:
                continue
            except (jwt.PyJWTError, RecursionError, ValueError, TypeError, OverflowError) as error:
                refusal = _LAUNCH_REFUSALS.get(type(error), N_("The launch is not valid: %(reason)s."))
                raise AuthenticationError(_(refusal, reason=error)) from None
        raise AuthenticationError(
            _(
                "Recourse does not know the key that signed this launch. "
                "Ask your Moodle administrator to enter Recourse's present address in the plugin's settings."
            )
        )


def _read_launch(claims: dict[str, Any]) -> MenuLaunch:
    launch_id, person, course = (identifier(claims[name]) for name in ("jti", "sub", "course"))
    if not (launch_id and person and course) or claims["role"] not in ("teacher", "student"):
        raise ValueError(_("it must name a person, a course and a role"))
    return MenuLaunch(
        id=launch_id,
        made_at=datetime.fromtimestamp(claims["iat"], UTC),
        expires_at=datetime.fromtimestamp(claims["exp"], UTC) + timedelta(seconds=TOKEN_SECONDS),
        course=course,
        person=person,
        name=label(claims.get("name")),
        role=claims["role"],
        sections=read_groups(claims) if "groups" in claims else None,
        language=identifier(claims.get("language")),
    )
