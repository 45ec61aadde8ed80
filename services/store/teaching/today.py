"""What Today counts of the students in view."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from services.core.records import Course
from services.store.people.sections import students_in_view
from services.store.pilot.waiting import IS_WAITING
from services.store.tables.cohorts import risks
from services.store.tables.people import enrolments
from services.store.tables.students import LACKS_PRACTICE, plans
from services.store.teaching.student_lists import StudentOrder, ordering, select_students
from services.store.teaching.urgency import LATEST_MASTERY, NEEDS_HELP, is_dealt_with


@dataclass(frozen=True)
class ClassSummary:
    students: int
    answering: int  # those with an answer that counts
    needing_help: int
    at_risk: int  # of those; the rest are only stuck on a concept
    first_ids: Sequence[
        int
    ]  # the enrolments of the most urgent who have not been dealt with, and do not wait
    first_concepts: Sequence[tuple[str, int]]  # each with the number of students stuck on it


def summarise_class(db: Connection, course: Course, *, students: int, concepts: int) -> ClassSummary:
    """Count the class, and find its first few students and concepts.

    It is one query, since the costly part of each figure is to find every student's latest mastery.
    """
    everyone = select_students(course).with_only_columns(
        enrolments.c.id,
        risks.c.at_risk,
        LATEST_MASTERY.c.needs_help.label("stuck_on"),
        NEEDS_HELP.label("needs_help"),
    )
    ranked = everyone.order_by(*ordering(StudentOrder.URGENCY)).cte("ranked").prefix_with("MATERIALIZED")

    # PostgreSQL reads `ranked` in its order, so this stops at the first few who have not been dealt with.
    dealt_with = select(is_dealt_with(ranked.c.at_risk) | IS_WAITING).where(enrolments.c.id == ranked.c.id)
    first_ids = select(ranked.c.id).where(ranked.c.needs_help, ~dealt_with.scalar_subquery()).limit(students)

    needs = select(func.unnest(ranked.c.stuck_on).label("concept")).subquery()
    stuck = select(func.json_build_array(needs.c.concept, func.count())).group_by(needs.c.concept)
    first_concepts = stuck.order_by(func.count().desc(), needs.c.concept).limit(concepts)

    row = db.execute(
        select(
            func.count(),
            func.count(ranked.c.stuck_on),
            func.count().filter(ranked.c.needs_help),
            func.count().filter(ranked.c.at_risk),
            func.array(first_ids.correlate(None).scalar_subquery()),
            func.array(first_concepts.scalar_subquery()),
        )
    ).one()
    return ClassSummary(*row)


def count_without_practice(db: Connection, course: Course) -> list[tuple[str, int]]:
    """Count, for each concept, the students whose plan has no question on it that they can open."""
    students = students_in_view(course).with_only_columns(enrolments.c.id)
    count = func.count(plans.c.enrolment_id.distinct())
    rows = select(plans.c.target, count).where(LACKS_PRACTICE, plans.c.enrolment_id.in_(students))
    return [
        (target, n)
        for target, n in db.execute(rows.group_by(plans.c.target).order_by(count.desc(), plans.c.target))
    ]
