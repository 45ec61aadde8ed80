"""What became of the notes that were sent to the students in view."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Select, case, exists, func, literal_column, select

from services.core.advice import PlanState
from services.core.deliveries import DeliveryState
from services.core.note_kinds import NoteFilter, NotePurpose
from services.core.records import Course
from services.store.people.sections import enrolments_in_view, students_in_view
from services.store.tables.inbound import answers
from services.store.tables.learning import replies
from services.store.tables.outbound import deliveries
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, people
from services.store.tables.students import plans
from services.store.tables.teaching import notes
from services.store.teaching.sent_notes import ITS_DELIVERY

_teachers = people.alias("teachers")
_its_questions = func.jsonb_path_query_array(plans.c.advice, literal_column("'$.steps[*].questions[*]'"))
_tried_a_question = exists().where(
    answers.c.enrolment_id == notes.c.enrolment_id,
    answers.c.occurred_at > notes.c.created_at,
    func.jsonb_exists(_its_questions, answers.c.question.concat(answers.c.part))
    | func.jsonb_exists(_its_questions, answers.c.question),
)
_has_a_tick = func.jsonb_path_exists(plans.c.progress, literal_column("'$.done[*] ? (@ > 0)'"))

_OPENED = notes.c.seen_at.is_not(None)
_CAME_BACK = func.coalesce(enrolments.c.last_active_at > notes.c.created_at, False)
# These two are null for a note that came with no plan.
_FINISHED = plans.c.state == PlanState.ACHIEVED
_PRACTISED = _FINISHED | case(
    (plans.c.id.is_(None), None),
    (func.cardinality(plans.c.reviewed) > 0, True),
    (_CAME_BACK, func.coalesce(_has_a_tick, False) | _tried_a_question),
    else_=False,
)
_REPLIED = exists().where(replies.c.enrolment_id == notes.c.enrolment_id, replies.c.note_key == notes.c.key)


_CONDITIONS = {
    NoteFilter.NOT_OPENED: ~_OPENED,
    NoteFilter.NOT_PRACTISED: ~_PRACTISED,
    NoteFilter.FINISHED: _FINISHED,
    NoteFilter.NOT_BACK: ~_CAME_BACK,
}


@dataclass(frozen=True)
class SendingTotals:
    """The notes of one draft, and how many of their students have done what."""

    key: str
    purpose: NotePurpose
    subject: str
    subjects: int  # that differ, through merge fields
    teacher: str | None
    sent_at: datetime
    students: int
    opened: int
    came_back: int
    with_plan: int
    practised: int
    finished: int


@dataclass(frozen=True)
class NoteOutcome:
    id: int
    key: str  # of its draft
    enrolment_id: int
    student_key: str
    shown_key: str
    name: str | None
    purpose: NotePurpose
    subject: str
    teacher: str | None
    sent_at: datetime
    inbox: DeliveryState | None  # None: it had no copy for an inbox
    opened_at: datetime | None
    replied: bool
    came_back: bool
    plan_id: int | None
    concept: str | None
    plan_state: PlanState | None
    practised: bool | None
    finished_at: datetime | None
    done: Sequence[int] | None  # right answers, for each step
    asked: Sequence[int] | None

    @property
    def answers_done(self) -> int:
        return self.answers_asked if self.finished_at else min(sum(self.done or ()), self.answers_asked)

    @property
    def answers_asked(self) -> int:
        return sum(self.asked or ())


def list_sending_keys(db: Connection, course: Course) -> Sequence[str]:
    """List the key of each draft that went to a student in view, the latest first."""
    keys = select(notes.c.key).join(enrolments).where(*enrolments_in_view(course)).group_by(notes.c.key)
    return db.scalars(keys.order_by(func.max(notes.c.id).desc())).all()


def total_sendings(db: Connection, course: Course, keys: Collection[str]) -> list[SendingTotals]:
    rows: Select = _notes(course, notes.c.key.in_(keys)).with_only_columns(
        notes.c.key,
        func.min(notes.c.purpose),
        func.mode().within_group(notes.c.subject),
        func.count(notes.c.subject.distinct()),
        func.min(_teachers.c.name),
        func.min(notes.c.created_at),
        func.count(),
        func.count().filter(_OPENED),
        func.count().filter(_CAME_BACK),
        func.count(plans.c.id),
        func.count().filter(_PRACTISED),
        func.count().filter(_FINISHED),
    )
    latest_first = rows.group_by(notes.c.key).order_by(func.max(notes.c.id).desc())
    return [SendingTotals(*row) for row in db.execute(latest_first)]


def list_note_ids(db: Connection, course: Course, key: str, wanted: NoteFilter | None) -> Sequence[int]:
    """List the notes of one draft, by their students' names."""
    rows = _notes(course, notes.c.key == key, *([_CONDITIONS[wanted]] if wanted else []))
    return db.scalars(rows.with_only_columns(notes.c.id).order_by(NAME_IN_COURSE, KEY_IN_COURSE)).all()


def list_by_id(db: Connection, course: Course, note_ids: Collection[int]) -> list[NoteOutcome]:
    return _list(db, _notes(course, notes.c.id.in_(note_ids)).order_by(NAME_IN_COURSE, KEY_IN_COURSE))


def list_by_key(db: Connection, course: Course, keys: Collection[str]) -> list[NoteOutcome]:
    return _list(db, _notes(course, notes.c.key.in_(keys)))


def list_by_student(
    db: Connection, course: Course, student_keys: Collection[str] | None
) -> list[NoteOutcome]:
    """List the notes of the students with these ids, or with None of all, by student and then time."""
    chosen = [] if student_keys is None else [people.c.key.in_(student_keys)]
    return _list(db, _notes(course, *chosen).order_by(people.c.key, notes.c.id))


def _notes(course: Course, *conditions: ColumnElement[bool]) -> Select:
    return (
        students_in_view(course)
        .join(notes, notes.c.enrolment_id == enrolments.c.id)
        .outerjoin(plans, plans.c.id == notes.c.plan_id)
        .outerjoin(_teachers, _teachers.c.id == notes.c.teacher_id)
        .where(*conditions)
    )


def _list(db: Connection, rows: Select) -> list[NoteOutcome]:
    rows = rows.with_only_columns(
        *notes.c["id", "key", "enrolment_id"],
        people.c.key,
        KEY_IN_COURSE,
        NAME_IN_COURSE,
        *notes.c["purpose", "subject"],
        _teachers.c.name,
        notes.c.created_at,
        select(deliveries.c.state).where(ITS_DELIVERY).limit(1).scalar_subquery(),
        notes.c.seen_at,
        _REPLIED,
        _CAME_BACK,
        *plans.c["id", "target", "state"],
        _PRACTISED,
        case((_FINISHED, plans.c.closed_at)),
        plans.c.progress["done"],
        func.jsonb_path_query_array(plans.c.advice, literal_column("'$.steps[*].correct_answers'")),
    )
    return [NoteOutcome(*row) for row in db.execute(rows)]
