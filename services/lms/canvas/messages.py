"""Canvas's conversations."""

from urllib.parse import urlencode

from services.core.language import _
from services.events.values import dig, label
from services.lms.canvas.client import is_throttled
from services.lms.http import HttpReply, TransientError, UncertainError, call
from services.lms.messaging import check_status
from services.lms.vendor import Message


class CanvasMessenger:
    max_bytes = 65_535
    lti_subject_is_user_id = False

    def body(self, subject: str, text: str) -> str:
        return text

    def send(self, site: str, token: str, message: Message) -> None:
        form = {
            "recipients[]": message.recipient,
            "subject": message.subject,
            "body": message.text,
            **({"context_code": f"course_{message.course}"} if message.course else {}),
            "force_new": "true",  # or else an old thread is reused, and the subject dropped
        }
        headers = {"Authorization": f"Bearer {token}"}
        reply = call("POST", f"{site}/api/v1/conversations", data=form, headers=headers)
        if is_throttled(reply):
            raise TransientError(_("Canvas asked us to slow down."), reply.wait_seconds())
        check_status("Canvas", reply, _stated_reason(reply))
        if not isinstance(reply.json(), list):
            raise UncertainError(_("Canvas's answer does not say whether the message was sent."))

    def course_url(self, site: str, course: str, link_id: str | None) -> str:
        return f"{site}/courses/{course}"

    def reply_url(self, site: str, course: str, user_id: str, name: str) -> str:
        query = {"context_id": f"course_{course}", "user_id": user_id, "user_name": name}
        return f"{site}/conversations?{urlencode(query)}"


def _stated_reason(reply: HttpReply) -> str | None:
    body = reply.json()
    match dig(body, "errors") or body:
        case [{"message": str(reason)} as first, *_others]:
            return " ".join(filter(None, [label(first.get("attribute")), label(reason)]))
    return None
