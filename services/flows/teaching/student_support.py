"""Private notes on a student, and referrals to the institution's own support."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.errors import FieldError, InputError, NotFoundError
from services.core.language import _, format_number
from services.core.note_kinds import ReferralOutcome
from services.core.records import Course, Visitor
from services.flows.outbound.announcements import announce_about_student
from services.flows.teaching.follow_up_listings import as_listed_referral
from services.flows.transaction import transaction
from services.store.outbound import channels
from services.store.teaching import audiences, private_notes, referrals
from services.store.teaching.private_notes import PrivateNote
from services.store.teaching.referrals import Referral

MAX_LENGTH = 2000


@dataclass(frozen=True)
class StudentSupport:
    private_notes: Sequence[PrivateNote]
    referrals: Sequence[Referral]
    has_webhook: bool
    max_length: int = MAX_LENGTH


def load_support(db: Connection, course: Course, enrolment_id: int) -> StudentSupport:
    """Load what teachers keep about a student, whom the caller has found to be in view."""
    return StudentSupport(
        private_notes=private_notes.list_private_notes(db, enrolment_id),
        referrals=referrals.list_of_student(db, course, enrolment_id),
        has_webhook=bool(channels.webhooks(db, course.source_id)),
    )


def add_private_note(visitor: Visitor, enrolment_id: int, text: str) -> None:
    """Keep a note, unless it is the same as the last one."""
    _check_text(text, _("Write the note first."))
    with transaction() as db:
        _lock_student(db, visitor.course, enrolment_id)
        latest = private_notes.list_private_notes(db, enrolment_id)[:1]
        if not any((note.text, note.teacher_id) == (text, visitor.person_id) for note in latest):
            private_notes.add_private_note(db, enrolment_id, text, visitor.person_id)


def remove_private_note(visitor: Visitor, enrolment_id: int, note_id: int) -> None:
    with transaction() as db:
        _lock_student(db, visitor.course, enrolment_id)
        for note in private_notes.list_private_notes(db, enrolment_id):
            if note.id == note_id:
                if not may_remove(visitor, note):
                    raise InputError(_("Only the teacher who wrote a private note can remove it."))
                private_notes.delete_private_note(db, note_id)


def may_remove(visitor: Visitor, note: PrivateNote) -> bool:
    """Allow its author, and an operator, who may have to act for one who has left."""
    return None in (visitor.person_id, note.teacher_id) or note.teacher_id == visitor.person_id


def refer(visitor: Visitor, enrolment_id: int, reason: str) -> bool:
    """Open a referral, and say whether a webhook passes it on."""
    _check_text(reason, _("Say why you are referring them."))
    course = visitor.course
    with transaction() as db:
        _lock_student(db, course, enrolment_id)
        if earlier := _find_open(db, course, enrolment_id):
            if earlier.reason != reason:
                raise InputError(_("This student has an open referral already."))
            return earlier.announced
        announced = bool(channels.webhooks(db, course.source_id))
        new_id = referrals.add_referral(db, enrolment_id, reason, visitor.person_id, announced=announced)
        _announce(db, course, _get_referral(db, course, enrolment_id, new_id), "referral.created")
    return announced


def close_referral(
    course: Course, enrolment_id: int, referral_id: int, outcome: ReferralOutcome, comment: str
) -> None:
    _check_length(comment)
    with transaction() as db:
        _lock_student(db, course, enrolment_id)
        referral = _get_referral(db, course, enrolment_id, referral_id)
        if not referral.closed_at:
            referrals.set_outcome(db, referral_id, outcome, comment or None)
            _announce(db, course, _get_referral(db, course, enrolment_id, referral_id), "referral.closed")
        elif (referral.outcome, referral.comment or "") != (outcome, comment):
            raise InputError(_("This referral has been closed already. Open it again to change its outcome."))


def reopen_referral(course: Course, enrolment_id: int, referral_id: int) -> None:
    with transaction() as db:
        _lock_student(db, course, enrolment_id)
        if _get_referral(db, course, enrolment_id, referral_id).closed_at:
            if _find_open(db, course, enrolment_id):
                raise InputError(_("This student has an open referral already."))
            referrals.set_outcome(db, referral_id, None, None)
            _announce(db, course, _get_referral(db, course, enrolment_id, referral_id), "referral.reopened")


def _announce(db: Connection, course: Course, referral: Referral, event: str) -> None:
    if referral.announced:
        data = as_listed_referral(referral).model_dump(mode="json", exclude={"student_name", "delivery"})
        announce_about_student(db, course, referral.person_id, referral.delivery_key, event, data)


def _lock_student(db: Connection, course: Course, enrolment_id: int) -> None:
    if not audiences.count_students(db, course, audiences.among([enrolment_id])):
        raise NotFoundError(_("This course has no such student."))
    private_notes.lock_student(db, enrolment_id)


def _find_open(db: Connection, course: Course, enrolment_id: int) -> Referral | None:
    return next(
        (each for each in referrals.list_of_student(db, course, enrolment_id) if not each.closed_at), None
    )


def _get_referral(db: Connection, course: Course, enrolment_id: int, referral_id: int) -> Referral:
    for referral in referrals.list_of_student(db, course, enrolment_id):
        if referral.id == referral_id:
            return referral
    raise NotFoundError(_("This student has no such referral."))


def _check_text(text: str, if_empty: str) -> None:
    if not text:
        raise FieldError({"text": if_empty})
    _check_length(text)


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise FieldError({"text": _("Write at most %(most)s characters.", most=format_number(MAX_LENGTH))})
