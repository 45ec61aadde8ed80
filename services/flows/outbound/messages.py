"""What a teacher's pages do with messages and digests. Writes belong inside `transaction()`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from services.core.deliveries import (
    MESSAGE_KEY_PREFIX,
    Channel,
    CourseChannels,
    Delivery,
    DeliveryKind,
    DigestChoices,
    Letter,
    Wording,
)
from services.core.errors import InputError, NotFoundError
from services.core.language import _, in_language
from services.core.records import Course, WorkKind
from services.flows.outbound.messengers import find_user_id
from services.flows.outbound.signatures import name_author, sample_signature, sign_for_each
from services.lms import vendor_of
from services.lms.messaging import check_message
from services.lms.vendor import Vendor
from services.store import jobs
from services.store.outbound import digests, outbox
from services.store.outbound.channels import PLUGIN, course_messenger, source_kind, webhooks

MAX_KEY_LENGTH = 100
MAX_LISTED = 100


def channels(db: Connection, course: Course) -> CourseChannels:
    inbox = source_kind(db, course.source_id) if course_messenger(db, course) else None
    return CourseChannels(inbox, len(webhooks(db, course.source_id)))


def send_to_each(
    db: Connection, course: Course, author_id: int | None, wordings: Mapping[int, Wording], key: str
) -> int:
    """Queue each enrolment's own message, and return how many are new. The same `key` sends nothing twice."""
    if (channel := course_messenger(db, course)) is None:
        raise InputError(
            _(
                "Recourse cannot send messages in this LMS: no messaging channel is set up. "
                "An operator can add one for Moodle or Canvas with `recourse channel messages`."
            )
        )
    if not 0 < len(key) <= MAX_KEY_LENGTH or not key.isprintable():
        raise InputError(_("The form is incomplete. Open the message again."))
    if not wordings:
        raise InputError(_("Choose at least one recipient."))
    recipients = outbox.enrolled_people(db, course.id, wordings)
    if len(recipients) < len(wordings):
        raise InputError(_("Some of the recipients are not in this course, so nothing was sent."))
    vendor, letters = vendor_of(source_kind(db, course.source_id)), []
    with in_language(course.language):
        sender, author_lines = _identify_author(db, course, channel, author_id)
        signatures = sign_for_each(db, course, channel, author_lines, recipients.values())
    for enrolment_id, person in recipients.items():
        signed = _sign(vendor, wordings[enrolment_id], signatures[person])
        letters.append(Letter(channel.id, f"{MESSAGE_KEY_PREFIX}{key}", person, *signed))
    return queue_letters(db, course, "message", letters, sender=sender)


def load_size_check(db: Connection, course: Course, author_id: int | None) -> Callable[[Wording], object]:
    """Make a function that refuses a message which, once signed, the course's inbox would not take."""
    if (channel := course_messenger(db, course)) is None:
        return lambda _wording: None
    with in_language(course.language):
        _sender, author_lines = _identify_author(db, course, channel, author_id)
        signature = sample_signature(db, course, channel, author_lines)
    return partial(_sign, vendor_of(source_kind(db, course.source_id)), signature=signature)


def _identify_author(
    db: Connection, course: Course, channel: Channel, author_id: int | None
) -> tuple[str | None, list[str]]:
    """Find the LMS's id of the author if a message can come from them, or else the lines that name them."""
    kind = source_kind(db, course.source_id)
    if channel.kind == PLUGIN and author_id and (sender := find_user_id(db, kind, author_id)):
        return sender, []
    return None, name_author(db, course, channel, author_id)


def _sign(vendor: Vendor, wording: Wording, signature: str) -> Wording:
    """End a message with its signature, and refuse it if the LMS would."""
    if not (text := "\n".join(wording.text.strip().splitlines())):
        raise InputError(_("The message is empty."))
    signed = Wording(" ".join(wording.subject.split()), f"{text}\n\n{signature}")
    check_message(vendor, *signed)
    return signed


def queue_letters(
    db: Connection,
    course: Course,
    kind: DeliveryKind,
    letters: Iterable[Letter],
    due_at: datetime | None = None,
    sender: str | None = None,
) -> int:
    if added := outbox.add(db, course.id, kind, letters, due_at, sender):
        jobs.kinds_to_wake(db).add(WorkKind.DELIVER)
    return added


def recent_messages(db: Connection, course: Course, enrolment_id: int) -> list[Delivery]:
    return outbox.messages_to(db, course.id, enrolment_id, MAX_LISTED)


def troubled_deliveries(db: Connection, course: Course) -> list[Delivery]:
    """List those that failed, those that may not have arrived, and those that are being retried."""
    return outbox.troubled(db, course.id, MAX_LISTED)


def resend(db: Connection, course: Course, delivery_id: int) -> None:
    if outbox.resend_one(db, delivery_id, course.id) is None:
        raise NotFoundError(_("This course has no such delivery."))
    jobs.kinds_to_wake(db).add(WorkKind.DELIVER)


def digest_choices(db: Connection, course: Course, person_id: int) -> DigestChoices:
    return digests.get_choices(db, course.id, person_id)


def set_digest_choices(db: Connection, course: Course, person_id: int, choices: DigestChoices) -> None:
    digests.set_choices(db, course.id, person_id, choices)
    for digest, is_wanted in asdict(choices).items():
        if not is_wanted:
            outbox.cancel_digest(db, course.id, person_id, digest)
