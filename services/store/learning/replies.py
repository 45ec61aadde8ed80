"""Students' replies to notes, and their word that they are stuck."""

from collections.abc import Sequence

from sqlalchemy import Connection, Row, Select, delete, exists, func, insert, select, text, update

from services.core.note_kinds import NotePurpose
from services.core.records import Course
from services.store.people.sections import in_view, students_in_view
from services.store.tables.learning import replies
from services.store.tables.people import KEY_IN_COURSE, enrolments
from services.store.tables.students import plans
from services.store.tables.teaching import notes

_later, _copy = notes.alias("later"), notes.alias("copy")
# A note that went to several students, or was drafted for several, answers none of them.
_WRITTEN_BACK = exists().where(
    _later.c.enrolment_id == replies.c.enrolment_id,
    _later.c.created_at > replies.c.created_at,
    _later.c.purpose.in_([NotePurpose.PERSONAL, NotePurpose.PLAN]),
    ~exists().where(_copy.c.key == _later.c.key, _copy.c.id != _later.c.id),
)


def _replies_in(course: Course) -> Select:
    its_note = (notes.c.enrolment_id == replies.c.enrolment_id) & (notes.c.key == replies.c.note_key)
    students = students_in_view(course).add_columns(KEY_IN_COURSE.label("shown_key")).subquery()
    return (
        select(replies, students.c.name, students.c.shown_key, plans.c.target, notes.c.subject)
        .add_columns(notes.c.id.label("note_id"), _WRITTEN_BACK.label("written_back"))
        .join_from(replies, students, students.c.id == replies.c.enrolment_id)
        .outerjoin(plans, plans.c.id == replies.c.plan_id)
        .outerjoin(notes, its_note)
        .order_by(replies.c.id)
    )


def list_waiting(db: Connection, course: Course) -> Sequence[Row]:
    """List the replies that wait for a teacher, the oldest first."""
    return db.execute(_replies_in(course).where(replies.c.dealt_with_at.is_(None), ~_WRITTEN_BACK)).all()


def list_from(db: Connection, course: Course, enrolment_id: int) -> Sequence[Row]:
    """List all of one student's replies, the oldest first."""
    return db.execute(_replies_in(course).where(replies.c.enrolment_id == enrolment_id)).all()


def lock_replies(db: Connection, enrolment_id: int) -> None:
    """Take a student's replies one at a time, so that a double press can see its twin."""
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": f"replies of {enrolment_id}"})


def add_reply(
    db: Connection, enrolment_id: int, words: str, *, plan_id: int | None, note_key: str | None
) -> None:
    db.execute(
        insert(replies).values(enrolment_id=enrolment_id, text=words, plan_id=plan_id, note_key=note_key)
    )


def delete_reply(db: Connection, enrolment_id: int, reply_id: int) -> None:
    db.execute(delete(replies).filter_by(enrolment_id=enrolment_id, id=reply_id))


def set_dealt_with(
    db: Connection, course: Course, enrolment_id: int, reply_id: int, *, dealt_with: bool
) -> bool:
    """Mark a reply as dealt with, or not. False if this course has no such reply."""
    of_course = (
        replies.c.enrolment_id == enrolments.c.id,
        enrolments.c.course_id == course.id,
        in_view(course),
    )
    change = update(replies).filter_by(id=reply_id, enrolment_id=enrolment_id).where(*of_course)
    return bool(db.execute(change.values(dealt_with_at=func.now() if dealt_with else None)).rowcount)


def still_teaches(db: Connection, course_id: int, person_id: int) -> bool:
    teaching = select(enrolments.c.id).filter_by(course_id=course_id, person_id=person_id, role="teacher")
    return db.scalar(teaching.where(func.coalesce(enrolments.c.left_at > func.now(), True))) is not None
