"""Moodle's instant messages."""

import html
import re

from services.core.language import _
from services.events.values import label
from services.lms.http import CallError, TransientError, UncertainError, call
from services.lms.messaging import check_status
from services.lms.vendor import Message

_URL = re.compile(r"""(https?://[^\s<>"]*[^\s<>".,;:!?)'])""")
# Faults of the site or of our token, which Moodle raises before it sends anything.
_MAY_RECOVER = frozenset(
    {"accessexception", "dbconnectionfailed", "invalidtoken", "servicenotavailable", "sitemaintenance"}
)


class MoodleMessenger:
    max_bytes = 4096
    lti_subject_is_user_id = True

    def body(self, subject: str, text: str) -> str:
        """Write the message as HTML. Moodle has no subject line, and links no addresses in plain text."""
        parts = [html.escape(part) for part in _URL.split(text)]
        parts[1::2] = [f'<a href="{url}">{url}</a>' for url in parts[1::2]]
        heading = f"<b>{html.escape(subject)}</b>\n\n" if subject else ""
        return "".join([heading, *parts]).replace("\n", "<br>")

    def send(self, site: str, token: str, message: Message) -> None:
        form = {
            "wstoken": token,
            "wsfunction": "core_message_send_instant_messages",
            "moodlewsrestformat": "json",
            "messages[0][touserid]": message.recipient,
            "messages[0][text]": self.body(message.subject, message.text),
            "messages[0][textformat]": "1",
        }
        reply = call("POST", f"{site}/webservice/rest/server.php", data=form)
        if reply.status == 403:  # with an empty body
            raise CallError(
                _("Moodle answered HTTP 403. Are its web services and their REST protocol enabled?")
            )
        check_status("Moodle", reply)
        # Moodle's failures come with HTTP 200 too.
        match reply.json():
            case [{"msgid": int(number)}] if number > 0:
                return
            case [{"msgid": -1} as refusal]:
                reason = label(refusal.get("errormessage"))
                raise CallError(_("Moodle refused the message: %(reason)s", reason=reason))
            case {"errorcode": str(code)} as fault:
                error = TransientError if code in _MAY_RECOVER else CallError
                reason = label(fault.get("message"))
                raise error(_("Moodle answered %(code)s: %(reason)s", code=label(code), reason=reason))
        raise UncertainError(_("Moodle's answer does not say whether the message was sent."))

    def course_url(self, site: str, course: str, link_id: str | None) -> str:
        if link_id and link_id.isdecimal():
            return f"{site}/mod/lti/view.php?l={link_id}"
        return f"{site}/course/view.php?id={course}"

    def reply_url(self, site: str, course: str, user_id: str, name: str) -> str:
        return f"{site}/message/index.php?id={user_id}"
