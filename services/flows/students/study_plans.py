"""Reading open study plans, with the names that people know."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, Row

from services.core.advice import StudyPlan
from services.core.records import Course
from services.store.content import syllabus
from services.store.students import plans

Details = Mapping[str, tuple[str | None, str | None]]


def read_plans(
    db: Connection,
    course: Course,
    *,
    keys: Collection[str] | None = None,
    after: str = "",
    limit: int | None = None,
) -> list[StudyPlan]:
    details = syllabus.concept_details(db, course)
    return [
        _named(row, details)
        for row in plans.list_open_plans(db, course.id, keys=keys, after=after, limit=limit)
    ]


def _named(row: Row, details: Details) -> StudyPlan:
    def describe(concept: str) -> dict[str, str | None]:
        name, url = details.get(concept, (None, None))
        return {"name": name or concept, "url": url}

    names = {
        "target_name": describe(row.target)["name"],
        "steps": [step | describe(step["concept"]) for step in row.advice["steps"]],
        "model": row.model_id,
    }
    return StudyPlan.model_validate({**row._mapping, **row.advice, **names})
