"""Who is to be drawn, and the arm into which each student was."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Row, Select, delete, exists, func, select

from services.core.pilots import Arm
from services.core.records import Course
from services.store.bulk import insert_rows
from services.store.people.enrolments import IS_STUDYING, present_students
from services.store.people.sections import SECTIONS, students_in_view
from services.store.pilot.waiting import IS_WAITING
from services.store.tables.cohorts import reviews, risks
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, people
from services.store.tables.pilot import pilot_arms, pilots
from services.store.tables.students import plan_revisions, plans
from services.store.tables.support import referrals
from services.store.tables.teaching import notes

_TAKES_PART = people.c.opted_out_at.is_(None)
_HELPED_AT = func.least(
    *(
        select(func.min(table.c.created_at))
        .where(table.c.enrolment_id == enrolments.c.id, pilot_arms.c.arm == Arm.LATER)
        .where(table.c.created_at >= pilots.c.started_at)
        .where(table.c.created_at < func.least(pilots.c.ends_at, pilots.c.stopped_at))
        .correlate_except(table)
        .scalar_subquery()
        for table in (notes, referrals)
    )
)


@dataclass(frozen=True)
class UndrawnStudent:
    id: int  # of the enrolment
    sections: Sequence[str]
    risk_score: float | None  # of the latest weekly review


class NewArm(NamedTuple):
    enrolment_id: int
    arm: Arm
    section: str
    risk_score: float | None


@dataclass(frozen=True)
class DrawnStudent:
    id: int  # of the enrolment
    key: str
    name: str | None
    shown_key: str
    arm: Arm
    risk_score: float | None
    drawn_at: datetime
    is_waiting: bool
    helped_at: datetime | None  # when a teacher first wrote to them or referred them, while they waited
    opted_out: bool
    has_left: bool
    result: str | None


def count_eligible(db: Connection, course_id: int) -> int:
    return db.scalar(present_students(course_id).with_only_columns(func.count()).where(_TAKES_PART)) or 0


def _undrawn(course_id: int) -> Select:
    is_drawn = exists().where(pilot_arms.c.enrolment_id == enrolments.c.id)
    return present_students(course_id).where(_TAKES_PART, ~is_drawn)


def has_undrawn(db: Connection, course_id: int) -> bool:
    return db.execute(_undrawn(course_id).limit(1)).first() is not None


def list_undrawn(db: Connection, course_id: int) -> list[UndrawnStudent]:
    shown = select(reviews.c.id).where(reviews.c.course_id == course_id, reviews.c.shown).scalar_subquery()
    rows = _undrawn(course_id).outerjoin(
        risks, (risks.c.review_id == shown) & (risks.c.enrolment_id == enrolments.c.id)
    )
    rows = rows.with_only_columns(enrolments.c.id, SECTIONS, risks.c.score).order_by(enrolments.c.id)
    return [UndrawnStudent(*row) for row in db.execute(rows)]


def count_by_section(db: Connection, course_id: int) -> Sequence[Row]:
    """List each section, with the number of students drawn in it and the number of those who are to wait."""
    rows = select(pilot_arms.c.section, func.count(), func.count().filter(pilot_arms.c.arm == Arm.LATER))
    rows = rows.join_from(pilot_arms, enrolments).where(enrolments.c.course_id == course_id)
    return db.execute(rows.group_by(pilot_arms.c.section)).all()


def add_arms(db: Connection, new: Iterable[NewArm]) -> None:
    insert_rows(db, pilot_arms, ", ".join(NewArm._fields), new, "")


def delete_arms(db: Connection, course_id: int) -> None:
    theirs = select(enrolments.c.id).filter_by(course_id=course_id)
    db.execute(delete(pilot_arms).where(pilot_arms.c.enrolment_id.in_(theirs)))


def list_drawn(
    db: Connection,
    course_id: int,
    *,
    only: Collection[int] | None = None,
    after: str = "",
    limit: int | None = None,
) -> list[DrawnStudent]:
    """List the students who were drawn, by their id in the LMS. Those who have left are among them."""
    rows = (
        select(enrolments.c.id).join(people).where(enrolments.c.course_id == course_id, people.c.key > after)
    )
    rows = rows.where(enrolments.c.role == "student").order_by(people.c.key).limit(limit)
    return _as_drawn(db, rows if only is None else rows.where(enrolments.c.id.in_(only)))


def list_later_arm(db: Connection, course: Course) -> list[DrawnStudent]:
    """List the present students in view who were drawn to wait, by name."""
    rows = students_in_view(course).where(_TAKES_PART, pilot_arms.c.arm == Arm.LATER)
    return _as_drawn(db, rows.order_by(func.lower(NAME_IN_COURSE), KEY_IN_COURSE))


def _as_drawn(db: Connection, students: Select) -> list[DrawnStudent]:
    rows = students.join(pilot_arms, pilot_arms.c.enrolment_id == enrolments.c.id)
    rows = rows.join(pilots, pilots.c.course_id == enrolments.c.course_id).with_only_columns(
        enrolments.c.id,
        people.c.key,
        NAME_IN_COURSE,
        KEY_IN_COURSE,
        *pilot_arms.c["arm", "risk_score", "drawn_at"],
        IS_WAITING,
        _HELPED_AT,
        ~_TAKES_PART,
        ~IS_STUDYING,
        enrolments.c.result,
    )
    return [DrawnStudent(*row) for row in db.execute(rows)]


def count_reached(db: Connection, course_id: int, since: datetime, until: datetime) -> int:
    """Count the students of the `now` arm who got a note or a plan in this time."""
    got_note = exists().where(
        notes.c.enrolment_id == enrolments.c.id, notes.c.created_at.between(since, until)
    )
    got_plan = exists().where(
        plans.c.enrolment_id == enrolments.c.id, plans.c.assigned_at.between(since, until)
    )
    rows = select(func.count()).select_from(pilot_arms.join(enrolments).join(people))
    in_arm = enrolments.c.course_id == course_id, enrolments.c.role == "student", pilot_arms.c.arm == Arm.NOW
    return db.scalar(rows.where(*in_arm, _TAKES_PART, got_note | got_plan)) or 0


def list_unannounced_plans(db: Connection, enrolment_ids: Collection[int], since: datetime) -> Sequence[Row]:
    """List these students' open plans that were news while they waited, with `person_id` and `student`."""
    was_news = exists().where(
        plan_revisions.c.plan_id == plans.c.id,
        plan_revisions.c.announced,
        plan_revisions.c.created_at >= since,
    )
    rows = select(plans.c.id, enrolments.c.person_id, people.c.key.label("student"))
    rows = rows.select_from(plans.join(enrolments).join(people))
    return db.execute(rows.where(enrolments.c.id.in_(enrolment_ids), plans.c.state == "open", was_news)).all()
