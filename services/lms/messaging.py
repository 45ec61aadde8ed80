"""The checks that every LMS's messages share."""

from services.core.errors import InputError, TooLargeError
from services.core.language import _, format_number, ngettext
from services.events.values import UNSTORABLE
from services.lms.http import CallError, HttpReply, TransientError, UncertainError
from services.lms.vendor import Messenger, Vendor

MAX_SUBJECT_LENGTH = 255


def messenger_of(vendor: Vendor) -> Messenger:
    """Return the vendor's messenger, or raise if it has none."""
    if vendor.messenger is None:
        raise CallError(_("Recourse cannot send messages in this LMS."))
    return vendor.messenger


def check_message(vendor: Vendor, subject: str, text: str) -> None:
    """Refuse a message that the LMS would not take."""
    if UNSTORABLE.search(subject + text):
        raise InputError(_("The message holds a character that cannot be sent, such as a NUL."))
    if len(subject) > MAX_SUBJECT_LENGTH:
        raise TooLargeError(
            ngettext(
                "The subject has %(count)s character; the limit is %(limit)s.",
                "The subject has %(count)s characters; the limit is %(limit)s.",
                len(subject),
                limit=MAX_SUBJECT_LENGTH,
            )
        )
    messenger = messenger_of(vendor)
    if (size := len(messenger.body(subject, text).encode())) > messenger.max_bytes:
        raise TooLargeError(
            ngettext(
                "The message is too long for %(lms)s: %(count)s byte as sent, and the limit is %(limit)s.",
                "The message is too long for %(lms)s: %(count)s bytes as sent, and the limit is %(limit)s.",
                size,
                lms=vendor.name,
                limit=format_number(messenger.max_bytes),
            )
        )


def check_status(lms: str, reply: HttpReply, reason: str | None = None) -> None:
    """Raise the kind of `CallError` that a reply's status means, unless it is a success."""
    if 200 <= reply.status < 300:
        return
    if reason:
        said = _("%(lms)s answered HTTP %(status)s: %(reason)s", lms=lms, status=reply.status, reason=reason)
    else:
        said = _("%(lms)s answered HTTP %(status)s.", lms=lms, status=reply.status)
    if 300 <= reply.status < 400:
        advice = _("That is a redirect, so the channel's address is not the site's own.")
        raise CallError(f"{said} {advice}")
    if reply.status in (401, 408, 429, 503):
        raise TransientError(said, reply.wait_seconds())
    # A crash or a gateway's timeout can come after the message was stored.
    raise UncertainError(said) if reply.status >= 500 else CallError(said)
