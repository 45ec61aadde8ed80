"""Standard Webhooks. A repeat has the same id, so the receiver can tell it from a new event."""

import base64
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime

from standardwebhooks import Webhook

from services.core.language import _
from services.lms.http import CallError, TransientError, UncertainError, call


class GoneError(CallError):
    """The receiver wants no more webhooks."""


def new_webhook_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def send_webhook(url: str, signing_secrets: Iterable[str], webhook_id: str, body: str) -> None:
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(each).sign(webhook_id, now, body) for each in signing_secrets),
    }
    try:
        reply = call("POST", url, content=body, headers=headers)
    except UncertainError as error:
        raise TransientError(str(error)) from None
    if reply.status == 410:
        raise GoneError(_("The receiver answered HTTP 410, which turns its webhooks off."))
    if not 200 <= reply.status < 300:
        raise TransientError(
            _("The receiver answered HTTP %(status)s.", status=reply.status), reply.wait_seconds()
        )
