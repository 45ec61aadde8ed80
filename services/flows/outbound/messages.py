"""What a teacher's pages do with messages and digests. Writes belong inside `transaction()`."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection

from services.core.deliveries import CourseChannels, Delivery, DeliveryKind, DigestChoices, Letter
from services.core.errors import InputError, NotFoundError
from services.core.language import _
from services.core.records import Course, WorkKind
from services.flows.outbound.messengers import find_user_id
from services.flows.outbound.signatures import name_author, sign_for_each
from services.lms import vendor_of
from services.lms.messaging import check_message
from services.store import jobs
from services.store.outbound import digests, outbox
from services.store.outbound.channels import PLUGIN, course_messenger, source_kind, webhooks

MAX_KEY_LENGTH = 100
MAX_LISTED = 100


def channels(db: Connection, course: Course) -> CourseChannels:
    inbox = source_kind(db, course.source_id) if course_messenger(db, course) else None
    return CourseChannels(inbox, len(webhooks(db, course.source_id)))


def send_message(
    db: Connection,
    course: Course,
    *,
    author_person_id: int | None,
    recipient_enrolment_ids: Collection[int],
    subject: str,
    text: str,
    key: str,
) -> int:
    """Queue a message to each recipient, and return how many are new. The same `key` sends nothing twice."""
    if (channel := course_messenger(db, course)) is None:
        raise InputError(
            _(
                "Recourse cannot send messages in this LMS: no messaging channel is set up. "
                "An operator can add one for Moodle or Canvas with `recourse channel messages`."
            )
        )
    if not 0 < len(key) <= MAX_KEY_LENGTH or not key.isprintable():
        raise InputError(_("The form is incomplete. Open the message again."))
    if not (chosen := set(recipient_enrolment_ids)):
        raise InputError(_("Choose at least one recipient."))
    recipients = outbox.enrolled_people(db, course.id, chosen)
    if len(recipients) < len(chosen):
        raise InputError(_("Some of the recipients are not in this course, so nothing was sent."))
    if not (text := "\n".join(text.strip().splitlines())):
        raise InputError(_("The message is empty."))
    subject, letters = " ".join(subject.split()), []
    kind, sender = source_kind(db, course.source_id), None
    if channel.kind == PLUGIN and author_person_id:
        sender = find_user_id(db, kind, author_person_id)
    author_lines = [] if sender else name_author(db, course, channel, author_person_id)
    for person, signature in sign_for_each(db, course, channel, author_lines, recipients).items():
        body = f"{text}\n\n{signature}"
        check_message(vendor_of(kind), subject, body)
        letters.append(Letter(channel.id, f"message:{key}", person, subject, body))
    return queue_letters(db, course, "message", letters, sender=sender)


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
