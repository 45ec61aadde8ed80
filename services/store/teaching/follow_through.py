"""What became of the plans that students were given, and which plans have nothing to set."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, Row, func, select

from services.core.advice import PlanState
from services.store.people.enrolments import present_students
from services.store.students.plans import IS_OPEN
from services.store.tables.students import plans

ACHIEVED_LATELY = timedelta(days=7)


def list_plans_under_way(db: Connection, course_id: int, limit: int) -> Sequence[Row]:
    """List the assigned plans that are open or were achieved lately.

    Each row says whether a newer plan waits to be sent in its place, and how many rows there would be with
    no limit. Those with a newer plan come first, and then the ones that moved last.
    """
    students, newer = present_students(course_id).subquery(), plans.alias()
    same_target = (newer.c.enrolment_id == plans.c.enrolment_id) & (newer.c.target == plans.c.target)
    is_open = plans.c.state == PlanState.OPEN
    waiting = select(newer.c.id).where(
        same_target, newer.c.closed_at.is_(None), newer.c.assigned_at.is_(None)
    )
    superseded = (is_open & waiting.exists()).label("superseded")
    achieved = (plans.c.state == PlanState.ACHIEVED) & (plans.c.closed_at > func.now() - ACHIEVED_LATELY)
    rows = (
        select(plans, students.c.key.label("student"), students.c.name.label("student_name"))
        .add_columns(superseded, func.count().over().label("total"))
        .join(students, students.c.id == plans.c.enrolment_id)
        .where(plans.c.assigned_at.is_not(None), is_open | achieved)
    )
    return db.execute(
        rows.order_by(superseded.desc(), plans.c.updated_at.desc(), plans.c.id).limit(limit)
    ).all()


def count_without_practice(db: Connection, course_id: int) -> list[tuple[str, int]]:
    """Count, for each concept, the students whose plan has no question on it that they can open."""
    students = present_students(course_id).subquery()
    count = func.count(plans.c.enrolment_id.distinct())
    rows = (
        select(plans.c.target, count)
        .join(students, students.c.id == plans.c.enrolment_id)
        .where(IS_OPEN, plans.c.advice["steps"][-1]["correct_answers"].as_integer() == 0)
    )
    return [
        (target, n)
        for target, n in db.execute(rows.group_by(plans.c.target).order_by(count.desc(), plans.c.target))
    ]
