"""What the Follow-up pages show: who was written to, and what they did next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.deliveries import DeliveryState
from services.core.errors import NotFoundError
from services.core.language import _
from services.core.note_kinds import NoteFilter
from services.core.records import Course
from services.flows.teaching.paging import PAGE_SIZE, Paged, paginate
from services.flows.transaction import transaction
from services.store.content import syllabus
from services.store.database import snapshot
from services.store.outbound import note_deliveries
from services.store.outbound.note_deliveries import UndeliveredNote
from services.store.teaching import note_outcomes, note_settings, referrals, student_lists
from services.store.teaching.note_outcomes import NoteOutcome, SendingTotals
from services.store.teaching.referrals import Referral

SENDINGS_PER_PAGE = 10


@dataclass(frozen=True)
class FollowUpPage:
    sendings: Paged[SendingTotals]
    single_notes: Mapping[str, NoteOutcome]  # of the sendings to one student, by key
    undelivered: Sequence[UndeliveredNote]
    undelivered_counts: Mapping[DeliveryState, int]
    referrals: Sequence[Referral]  # the oldest that are open
    open_referrals: int
    closed_referrals: int
    days_between_notes: int
    concept_names: Mapping[str, str]
    shared_names: set[str]


@dataclass(frozen=True)
class SendingPage:
    totals: SendingTotals
    wanted: NoteFilter | None
    notes: Paged[NoteOutcome]
    concept_names: Mapping[str, str]
    shared_names: set[str]


def load_follow_up_page(course: Course, page: int) -> FollowUpPage:
    with snapshot() as db:
        keys = paginate(note_outcomes.list_sending_keys(db, course), page, size=SENDINGS_PER_PAGE)
        totals = note_outcomes.total_sendings(db, course, keys.items)
        singles = note_outcomes.list_by_key(db, course, [each.key for each in totals if each.students == 1])
        undelivered = note_deliveries.list_stopped(db, course, PAGE_SIZE)
        oldest = referrals.list_open(db, course, PAGE_SIZE)
        still_open, closed = referrals.count_open_and_closed(db, course)
        return FollowUpPage(
            sendings=Paged(totals, keys.number, keys.pages, keys.total),
            single_notes={note.key: note for note in singles},
            undelivered=undelivered,
            undelivered_counts=note_deliveries.count_stopped(db, course),
            referrals=oldest,
            open_referrals=still_open,
            closed_referrals=closed,
            days_between_notes=note_settings.get_days_between_notes(db, course.id),
            concept_names=syllabus.concept_names(db, course),
            shared_names=_find_shared_names(db, course, [*singles, *undelivered, *oldest]),
        )


def load_sending_page(course: Course, key: str, wanted: NoteFilter | None, page: int) -> SendingPage:
    with snapshot() as db:
        if not (totals := note_outcomes.total_sendings(db, course, [key])):
            raise NotFoundError(_("No such note was sent to your students."))
        ids = paginate(note_outcomes.list_note_ids(db, course, key, wanted), page)
        notes = note_outcomes.list_by_id(db, course, ids.items)
        return SendingPage(
            totals=totals[0],
            wanted=wanted,
            notes=Paged(notes, ids.number, ids.pages, ids.total),
            concept_names=syllabus.concept_names(db, course),
            shared_names=_find_shared_names(db, course, notes),
        )


def set_days_between_notes(course: Course, days: int) -> bool:
    """Set the limit, and say whether that changed it."""
    with transaction() as db:
        before = note_settings.get_days_between_notes(db, course.id)
        note_settings.set_days_between_notes(db, course.id, days)
    return days != before


def _find_shared_names(
    db: Connection, course: Course, shown: Sequence[NoteOutcome | UndeliveredNote | Referral]
) -> set[str]:
    return student_lists.find_shared_names(db, course, {each.name for each in shown if each.name})
