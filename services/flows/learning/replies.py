"""Reading what students have written, and marking it as dealt with."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Row

from services.core.errors import NotFoundError
from services.core.language import _
from services.core.records import Course
from services.flows.transaction import transaction
from services.store.content import syllabus
from services.store.learning import replies


@dataclass(frozen=True)
class Reply:
    """A student's reply to a note, or their word that they are stuck on a plan."""

    id: int
    enrolment_id: int
    student_name: str
    plan_id: int | None
    plan_name: str | None
    note_id: int | None  # None: they are stuck
    note_subject: str | None
    text: str
    sent_at: datetime
    dealt_with: bool
    written_back: bool

    @property
    def is_waiting(self) -> bool:
        return not (self.dealt_with or self.written_back)


def load_waiting_replies(db: Connection, course: Course) -> list[Reply]:
    return _name_replies(db, course, replies.list_waiting(db, course))


def load_replies_from(db: Connection, course: Course, enrolment_id: int) -> list[Reply]:
    return _name_replies(db, course, replies.list_from(db, course, enrolment_id))


def set_dealt_with(course: Course, enrolment_id: int, reply_id: int, *, dealt_with: bool) -> None:
    with transaction() as db:
        if not replies.set_dealt_with(db, course, enrolment_id, reply_id, dealt_with=dealt_with):
            raise NotFoundError(_("There is no such message. The student may have taken it back."))


def _name_replies(db: Connection, course: Course, rows: Sequence[Row]) -> list[Reply]:
    names = syllabus.concept_names(db, course) if rows else {}
    return [
        Reply(
            id=row.id,
            enrolment_id=row.enrolment_id,
            student_name=row.name or _("Student %(id)s", id=row.shown_key),
            plan_id=row.plan_id,
            plan_name=names.get(row.target, row.target),
            note_id=row.note_id,
            note_subject=row.subject,
            text=row.text,
            sent_at=row.created_at,
            dealt_with=row.dealt_with_at is not None,
            written_back=row.written_back,
        )
        for row in rows
    ]
