"""A person's weekly reviews as a privacy export gives them, in words."""

from collections.abc import Collection
from dataclasses import asdict
from functools import cache
from typing import Any

from sqlalchemy import Connection, select

from services.store import courses
from services.store.cohorts.reviews import load_groups, load_risks
from services.store.content.syllabus import concept_names
from services.store.tables.cohorts import reviews, risks
from services.store.tables.people import enrolments


def worded_reviews(db: Connection, person_ids: Collection[int]) -> dict[str, list[dict[str, Any]]]:
    """Read these people's `risks`, and their `reviews` with the group that they were in."""
    theirs = (
        select(risks, reviews.c.course_id, reviews.c.as_of)
        .join_from(risks, reviews)
        .join(enrolments, enrolments.c.id == risks.c.enrolment_id)
        .where(enrolments.c.person_id.in_(person_ids))
        .order_by(*risks.primary_key)
    )
    names_in = cache(lambda course_id: concept_names(db, courses.course_by_id(db, course_id)))
    risk_rows, review_rows = [], []
    for row in db.execute(theirs).all():
        names = names_in(row.course_id)
        (risk,) = load_risks(db, row.review_id, [row.enrolment_id], names=names)
        group = load_groups(db, row.review_id, names=names).get(row.group_number)
        risk_rows.append(
            {column.name: getattr(row, column.name) for column in risks.c}
            | {"reasons": risk.reasons, "plan": risk.plan and asdict(risk.plan.worded())}
            | {"personal_plan": risk.personal and asdict(risk.personal.worded())}
        )
        review_rows.append(
            {
                "id": row.review_id,
                "course_id": row.course_id,
                "as_of": row.as_of,
                "group_name": group and group.name,
                "group_plan": group and asdict(group.plan.worded()),
            }
        )
    return {"risks": risk_rows, "reviews": review_rows}
