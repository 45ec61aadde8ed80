"""The notes that teachers have sent to students."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, Row, exists, func, insert, literal, select, text, update

from services.core.deliveries import MESSAGE_KEY_PREFIX
from services.core.facts import facts_of
from services.core.note_kinds import NotePurpose
from services.core.records import Course
from services.core.weekly import PersonalPlan
from services.store.bulk import insert_rows
from services.store.people.sections import in_view
from services.store.tables.outbound import deliveries
from services.store.tables.people import enrolments, people
from services.store.tables.students import plans
from services.store.tables.teaching import notes, plan_actions

_RECENTLY = timedelta(days=7)

ITS_DELIVERY = (
    (deliveries.c.course_id == enrolments.c.course_id)
    & (deliveries.c.key == literal(MESSAGE_KEY_PREFIX) + notes.c.key)
    & (deliveries.c.person_id == enrolments.c.person_id)
)
"""Joins a note, with its enrolment, to its copy for the LMS's inbox."""

_REFUSED = exists().where(ITS_DELIVERY, deliveries.c.state.in_(["failed", "dismissed"]))
_REACHED_THEM = notes.c.seen_at.is_not(None) | ~_REFUSED.correlate(notes, enrolments)
"""Holds for a note unless the LMS refused it and the student has not seen it on their page either."""

RECENTLY_HELPED = exists().where(
    notes.c.enrolment_id == enrolments.c.id,
    notes.c.created_at > func.now() - _RECENTLY,
    notes.c.plan_id.is_not(None) | notes.c.purpose.in_([NotePurpose.GET_IN_TOUCH, NotePurpose.PERSONAL]),
    _REACHED_THEM,
)
"""Holds for an enrolment that lately got a note about its own case, unlike one for a whole group."""


class NewNote(NamedTuple):
    enrolment_id: int
    key: str
    purpose: NotePurpose
    plan_id: int | None
    subject: str
    text: str
    teacher_id: int | None
    weekly_plan: PersonalPlan | None = None
    reviewed_on: date | None = None


def lock_sending(db: Connection, course_id: int) -> None:
    """Take a course's sendings one at a time, so that each sees whom the one before has written to."""
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": f"notes of {course_id}"})


def add_notes(db: Connection, new: Iterable[NewNote]) -> None:
    rows = (
        (*note[:-2], note.weekly_plan and orjson.dumps(facts_of(note.weekly_plan)).decode(), note.reviewed_on)
        for note in new
    )
    insert_rows(db, notes, ", ".join(NewNote._fields), rows, "")


def log_shared(db: Connection, plan_ids: Collection[int], teacher_id: int | None) -> None:
    """Record that a teacher has sent these plans as they now stand."""
    shared = select(plans.c.id, plans.c.revision, literal("shared"), literal(teacher_id, people.c.id.type))
    columns = ["plan_id", "revision", "action", "teacher_id"]
    db.execute(insert(plan_actions).from_select(columns, shared.where(plans.c.id.in_(plan_ids))))


def list_sent_with(db: Connection, course: Course, key: str) -> dict[int, int | None]:
    """Map each student who has got the draft with this key to the plan that came with it."""
    rows = select(notes.c.enrolment_id, notes.c.plan_id).join(enrolments)
    ours = notes.c.key == key, enrolments.c.course_id == course.id, in_view(course)
    return dict(db.execute(rows.where(*ours)).all())


def list_given(db: Connection, plan_ids: Collection[int]) -> set[int]:
    """List the students who have already been sent one of these plans."""
    given = select(plans.c.enrolment_id).where(plans.c.id.in_(plan_ids), plans.c.sent_at.is_not(None))
    return set(db.scalars(given))


def find_key_of_plan(db: Connection, plan_id: int, within: timedelta) -> str | None:
    """Find the key of the draft that has just sent this plan, and nothing else."""
    others = notes.alias()
    alone = ~exists().where(others.c.key == notes.c.key, others.c.plan_id != plan_id)
    lately = notes.c.plan_id == plan_id, notes.c.created_at > func.now() - within, alone
    return db.scalar(select(notes.c.key).where(*lately).order_by(notes.c.id.desc()).limit(1))


def mark_seen(db: Connection, note_ids: Collection[int]) -> None:
    unseen = notes.c.id.in_(note_ids), notes.c.seen_at.is_(None)
    db.execute(update(notes).where(*unseen).values(seen_at=func.now()))


def list_notes(db: Connection, course_id: int, person_id: int | None) -> Sequence[Row]:
    mine = (enrolments.c.course_id == course_id) & (enrolments.c.person_id == person_id)
    rows = select(notes, people.c.name.label("teacher")).join(
        enrolments, enrolments.c.id == notes.c.enrolment_id
    )
    rows = rows.outerjoin(people, people.c.id == notes.c.teacher_id).where(mine)
    return db.execute(rows.order_by(notes.c.id.desc())).all()
