"""What operators do with channels, failed deliveries and stored secrets."""

from dataclasses import dataclass
from uuid import uuid4

from services.core.deliveries import Channel, Delivery, ListedChannel
from services.core.errors import InputError, NotFoundError
from services.core.language import format_list
from services.core.records import WorkKind
from services.core.vault import decrypt, encrypt
from services.flows.outbound import messengers
from services.flows.transaction import transaction
from services.lms import VENDORS, vendor_of
from services.lms.http import checked_token, origin, site_url
from services.lms.vendor import Message
from services.lms.webhooks import new_webhook_secret
from services.store import courses, jobs, sources
from services.store.database import snapshot
from services.store.outbound import channels, outbox


@dataclass(frozen=True)
class NewWebhook:
    id: int
    url: str
    secret: str


def set_messenger(source_name: str, url: str, token: str) -> Channel:
    url, token = site_url(url), checked_token(token)
    with transaction() as db:
        source = sources.get_source(db, source_name)
        if not vendor_of(source.kind).sends_messages:
            able = format_list([vendor.name for vendor in VENDORS.values() if vendor.sends_messages])
            raise InputError(f"Only {able} take messages, and {source_name!r} is of kind {source.kind}.")
        channel_id = channels.save_channel(db, source.id, source.kind, url, encrypt(token))
        jobs.kinds_to_wake(db).add(WorkKind.DELIVER)
    return Channel(channel_id, source.kind, url)


def send_test(source_name: str, recipient: str) -> None:
    """Send one message now on each of the source's messengers, and raise the LMS's answer if one fails."""
    if not recipient.isdecimal():
        raise InputError(f"--to takes the LMS's numeric id of a user, not {recipient!r}.")
    with snapshot() as db:
        source_id = sources.get_source(db, source_name).id
        if not (active := channels.messengers(db, source_id)):
            raise NotFoundError(
                f"{source_name!r} cannot send messages. Run `recourse channel messages`, "
                "or `recourse channel enable` if its channel is turned off."
            )
        inboxes = [messengers.load_inbox(db, source_id, channel) for channel in active]
    for inbox in inboxes:
        inbox.send(Message(uuid4().hex, recipient, None, "A test", "Recourse can send messages here."))


def set_webhook(source_name: str, url: str) -> NewWebhook:
    origin(url)
    secret = new_webhook_secret()
    with transaction() as db:
        source_id = sources.get_source(db, source_name).id
        channel_id = channels.save_channel(db, source_id, "webhook", url, encrypt(secret))
        jobs.kinds_to_wake(db).add(WorkKind.DELIVER)
    return NewWebhook(channel_id, url, secret)


def list_channels() -> list[ListedChannel]:
    with snapshot() as db:
        return channels.list_channels(db)


def set_disabled(channel_id: int, *, disabled: bool) -> None:
    with transaction() as db:
        channels.set_disabled(db, channel_id, disabled=disabled)


def troubled_deliveries(source: str | None, course: str | None, limit: int) -> list[Delivery]:
    if (source is None) != (course is None):
        raise InputError("Give both --source and --course, or neither.")
    with snapshot() as db:
        course_id = courses.get_course(db, source, course).id if source and course else None
        return outbox.troubled(db, course_id, limit)


def resend(delivery_id: int | None) -> int:
    """Resend one delivery, or with None all that certainly failed. Returns how many were queued."""
    with transaction() as db:
        jobs.kinds_to_wake(db).add(WorkKind.DELIVER)
        if delivery_id is None:
            return outbox.resend_failed(db)
        if (queued := outbox.resend_one(db, delivery_id, None)) is None:
            raise NotFoundError(f"There is no delivery {delivery_id}. See `recourse deliveries failed`.")
        return queued


def reencrypt() -> int:
    with transaction() as db:
        return channels.rewrite_secrets(db, lambda token: encrypt(decrypt(token)))
