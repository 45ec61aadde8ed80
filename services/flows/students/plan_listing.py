"""The API's list of open study plans."""

from pydantic import Field

from services.core.advice import StudyPlan
from services.flows.listings import Listing, StudentQuery, next_page, student_keys
from services.flows.students.study_plans import name_plans
from services.store import courses
from services.store.database import snapshot
from services.store.pilot.waiting import find_waiting
from services.store.students import plans


class PlanItem(StudyPlan):
    waiting: bool = Field(description="Its student waits in a pilot. Do not pass it on to them.")


class PlanList(Listing):
    items: list[PlanItem]


def list_plans(query: StudentQuery, path: str) -> PlanList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        keys = list(student_keys(db, course, query.student).values()) if query.student else None
        rows = plans.list_open_plans(db, course.id, keys=keys, after=query.after, limit=query.limit)
        waiting = find_waiting(db, {row.enrolment_id for row in rows})
        items = [
            PlanItem(**dict(plan), waiting=row.enrolment_id in waiting)
            for row, plan in zip(rows, name_plans(db, course, rows), strict=True)
        ]
    return PlanList(items=items, next=next_page(query, path, [plan.student for plan in items]))
