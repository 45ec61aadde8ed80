"""Which of the students in view are in each group, and which were at the review before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection, func
from sqlalchemy.dialects.postgresql import aggregate_order_by

from services.core.records import Course
from services.store.cohorts.reviews import SCORE, review_before, shown_review
from services.store.people.sections import students_in_view
from services.store.tables.cohorts import risks
from services.store.tables.people import enrolments, people


@dataclass(frozen=True)
class GroupMembers:
    """Enrolments, the highest risk first."""

    everyone: Sequence[int] = ()
    with_own_plan: Sequence[int] = ()


MembersByGroup = defaultdict[int | None, GroupMembers]
"""By the group's number. Those under None are at risk, and in no group."""


def load_members(db: Connection, course: Course) -> MembersByGroup:
    review = shown_review(db, course.id)
    return _load(db, course, review.id, date.max) if review else defaultdict(GroupMembers)


def load_members_before(db: Connection, course: Course, week_start: date) -> MembersByGroup:
    """Load those of the last review before a week, less its mid-week newcomers, who are still news."""
    review = review_before(db, course.id, week_start)
    return _load(db, course, review.id, review.as_of) if review else defaultdict(GroupMembers)


def _load(db: Connection, course: Course, review_id: int, known_on: date) -> MembersByGroup:
    ids = func.array_agg(aggregate_order_by(enrolments.c.id, SCORE.desc(), enrolments.c.id))
    rows = (
        students_in_view(course)
        .join(risks, (risks.c.enrolment_id == enrolments.c.id) & (risks.c.review_id == review_id))
        .where(risks.c.at_risk, people.c.opted_out_at.is_(None))
        .where(func.coalesce(risks.c.added_on < known_on, True))
        .with_only_columns(risks.c.group_number, ids, ids.filter(risks.c.plan.is_not(None)))
        .group_by(risks.c.group_number)
    )
    found = {number: GroupMembers(everyone, apart or ()) for number, everyone, apart in db.execute(rows)}
    return defaultdict(GroupMembers, found)
