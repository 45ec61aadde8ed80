"""Notes and referrals for other programs: the API's lists, and the same as tables for a spreadsheet."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from services.core.deliveries import DeliveryState
from services.core.note_kinds import NotePurpose, ReferralDelivery, ReferralOutcome
from services.core.records import Course
from services.flows.listings import Listing, StudentQuery, next_page, student_keys
from services.flows.teaching.exports import ExportRows
from services.store import courses
from services.store.database import snapshot
from services.store.teaching import audiences, note_outcomes, referrals
from services.store.teaching.audiences import Audience
from services.store.teaching.note_outcomes import NoteOutcome
from services.store.teaching.referrals import Referral


class ListedNote(BaseModel):
    student: str
    student_name: str | None
    id: int
    purpose: NotePurpose
    subject: str
    teacher: str | None
    sent: datetime
    inbox: DeliveryState | None = Field(description="Its copy for the LMS's inbox; null if it had none.")
    opened: datetime | None = Field(description="When the student next opened their Recourse page.")
    replied: bool
    came_back: bool = Field(description="They have been active in the course since.")
    plan: int | None = Field(description="The study plan that came with it.")
    concept: str | None
    practised: bool | None = Field(description="They have worked on that plan since; null with no plan.")
    finished: datetime | None = Field(description="When they achieved that plan.")


class ListedReferral(BaseModel):
    student: str
    student_name: str | None
    id: int
    revision: int = Field(description="Rises each time that it is closed or opened again.")
    teacher: str | None
    reason: str
    opened: datetime
    closed: datetime | None
    outcome: ReferralOutcome | None
    comment: str | None
    delivery: ReferralDelivery = Field(description="Of its webhooks.")


class FollowUpList(Listing):
    items: list[ListedNote]


class ReferralList(Listing):
    items: list[ListedReferral]


def list_follow_up(query: StudentQuery, path: str) -> FollowUpList:
    with snapshot() as db:
        course, keys = _find_page(db, query, audiences.WRITTEN_TO)
        items = [_as_listed_note(note) for note in note_outcomes.list_by_student(db, course, keys)]
    return FollowUpList(items=items, next=next_page(query, path, keys))


def list_referrals(query: StudentQuery, path: str) -> ReferralList:
    with snapshot() as db:
        course, keys = _find_page(db, query, audiences.REFERRED)
        items = [as_listed_referral(each) for each in referrals.list_by_student(db, course, keys)]
    return ReferralList(items=items, next=next_page(query, path, keys))


def export_follow_up(course: Course) -> ExportRows:
    with snapshot() as db:
        found = note_outcomes.list_by_student(db, course, None)
    return _as_table(ListedNote, ((note.shown_key, _as_listed_note(note)) for note in found))


def export_referrals(course: Course) -> ExportRows:
    with snapshot() as db:
        found = referrals.list_by_student(db, course, None)
    return _as_table(ListedReferral, ((each.shown_key, as_listed_referral(each)) for each in found))


def as_listed_referral(referral: Referral) -> ListedReferral:
    return ListedReferral(
        student=referral.student_key,
        student_name=referral.name,
        id=referral.id,
        revision=referral.revision,
        teacher=referral.teacher,
        reason=referral.reason,
        opened=referral.created_at,
        closed=referral.closed_at,
        outcome=referral.outcome,
        comment=referral.comment,
        delivery=referral.delivery,
    )


def _as_listed_note(note: NoteOutcome) -> ListedNote:
    return ListedNote(
        student=note.student_key,
        student_name=note.name,
        id=note.id,
        purpose=note.purpose,
        subject=note.subject,
        teacher=note.teacher,
        sent=note.sent_at,
        inbox=note.inbox,
        opened=note.opened_at,
        replied=note.replied,
        came_back=note.came_back,
        plan=note.plan_id,
        concept=note.concept,
        practised=note.practised,
        finished=note.finished_at,
    )


def _find_page(db: Connection, query: StudentQuery, audience: Audience) -> tuple[Course, list[str]]:
    """Find the course, and the ids of the students on the page that is asked for."""
    course = courses.get_course(db, query.source, query.course)
    if query.student:
        audience &= audiences.among(student_keys(db, course, query.student))
    return course, audiences.list_keys(db, course, audience, after=query.after, limit=query.limit)


def _as_table(model: type[BaseModel], items: Iterable[tuple[str, BaseModel]]) -> ExportRows:
    """Lay items out as rows. Each comes with the id of its student that a teacher may see."""
    yield ["name" if column == "student_name" else column for column in model.model_fields]
    for shown_key, item in items:
        yield list((item.model_dump(mode="json") | {"student": shown_key}).values())
