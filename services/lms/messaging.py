"""Moodle messages and Canvas conversations. Neither call is idempotent."""

import html
import re
from dataclasses import dataclass

from services.core.deliveries import Channel
from services.core.errors import InputError, TooLargeError
from services.events.values import UNSTORABLE, dig, label
from services.lms.http import CallError, Reply, TransientError, UncertainError, call

MAX_SUBJECT_LENGTH = 255
MAX_BYTES = {"moodle": 4096, "canvas": 65_535}
_URL = re.compile(r"""(https?://[^\s<>"]*[^\s<>".,;:!?)'])""")
# Faults of the site or of our token, which Moodle raises before it sends anything.
_MOODLE_MAY_RECOVER = frozenset(
    {"accessexception", "dbconnectionfailed", "invalidtoken", "servicenotavailable", "sitemaintenance"}
)


@dataclass(frozen=True)
class Message:
    recipient: str  # the LMS's numeric user id
    course: str | None
    subject: str
    text: str


def check_message(kind: str, subject: str, text: str) -> None:
    if UNSTORABLE.search(subject + text):
        raise InputError("The message holds a character that cannot be sent, such as a NUL.")
    if len(subject) > MAX_SUBJECT_LENGTH:
        raise TooLargeError(
            f"The subject has {len(subject):,} characters; the limit is {MAX_SUBJECT_LENGTH}."
        )
    size, limit = len((_moodle_html(subject, text) if kind == "moodle" else text).encode()), MAX_BYTES[kind]
    if size > limit:
        raise TooLargeError(
            f"The message is too long for {kind.title()}: {size:,} bytes as sent, and the limit is {limit:,}."
        )


def course_url(channel: Channel, course: str, link_id: str | None) -> str:
    """The LMS's page from which a teacher opens Recourse."""
    if channel.kind == "canvas":
        return f"{channel.url}/courses/{course}"
    if link_id and link_id.isdecimal():
        return f"{channel.url}/mod/lti/view.php?l={link_id}"
    return f"{channel.url}/course/view.php?id={course}"


def send_message(channel: Channel, token: str, message: Message) -> None:
    (_send_moodle if channel.kind == "moodle" else _send_canvas)(channel.url, token, message)


def _moodle_html(subject: str, text: str) -> str:
    """Moodle has no subject line, and does not link the addresses in plain text."""
    parts = [html.escape(part) for part in _URL.split(text)]
    parts[1::2] = [f'<a href="{url}">{url}</a>' for url in parts[1::2]]
    heading = f"<b>{html.escape(subject)}</b>\n\n" if subject else ""
    return "".join([heading, *parts]).replace("\n", "<br>")


def _send_moodle(site: str, token: str, message: Message) -> None:
    form = {
        "wstoken": token,
        "wsfunction": "core_message_send_instant_messages",
        "moodlewsrestformat": "json",
        "messages[0][touserid]": message.recipient,
        "messages[0][text]": _moodle_html(message.subject, message.text),
        "messages[0][textformat]": "1",
    }
    reply = call("POST", f"{site}/webservice/rest/server.php", data=form)
    if reply.status == 403:  # with an empty body
        raise CallError("Moodle answered HTTP 403. Are its web services and their REST protocol enabled?")
    _check_status("Moodle", reply)
    # Moodle's failures come with HTTP 200 too.
    match reply.json():
        case [{"msgid": int(number)}] if number > 0:
            return
        case [{"msgid": -1} as refusal]:
            raise CallError(f"Moodle refused the message: {label(refusal.get('errormessage'))}")
        case {"errorcode": str(code)} as fault:
            error = TransientError if code in _MOODLE_MAY_RECOVER else CallError
            raise error(f"Moodle answered {label(code)}: {label(fault.get('message'))}")
    raise UncertainError("Moodle's answer does not say whether the message was sent.")


def _send_canvas(site: str, token: str, message: Message) -> None:
    form = {
        "recipients[]": message.recipient,
        "subject": message.subject,
        "body": message.text,
        **({"context_code": f"course_{message.course}"} if message.course else {}),
        "force_new": "true",  # or else an old thread is reused, and the subject dropped
    }
    reply = call(
        "POST", f"{site}/api/v1/conversations", data=form, headers={"Authorization": f"Bearer {token}"}
    )
    if reply.status == 403 and b"Rate Limit Exceeded" in reply.body:
        raise TransientError("Canvas asked us to slow down.", reply.wait_seconds())
    _check_status("Canvas", reply)
    if not isinstance(reply.json(), list):
        raise UncertainError("Canvas's answer does not say whether the message was sent.")


def _check_status(name: str, reply: Reply) -> None:
    if 200 <= reply.status < 300:
        return
    said = f"{name} answered HTTP {reply.status}{_reason(reply)}"
    if 300 <= reply.status < 400:
        raise CallError(f"{said} That is a redirect, so the channel's address is not the site's own.")
    if reply.status in (401, 408, 429, 503):
        raise TransientError(said, reply.wait_seconds())
    # A crash or a gateway's timeout can come after the message was stored.
    raise UncertainError(said) if reply.status >= 500 else CallError(said)


def _reason(reply: Reply) -> str:
    body = reply.json()
    match dig(body, "errors") or body:
        case [{"message": str(reason)} as first, *_]:
            return f": {label(first.get('attribute')) or ''} {label(reason)}".replace("  ", " ")
    return "."
