"""The API's list of open study plans."""

from services.core.advice import StudyPlan
from services.flows.listings import Listing, StudentQuery, next_page, student_keys
from services.flows.students.study_plans import read_plans
from services.store import courses
from services.store.database import snapshot


class PlanList(Listing):
    items: list[StudyPlan]


def list_plans(query: StudentQuery, path: str) -> PlanList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        keys = list(student_keys(db, course, query.student).values()) if query.student else None
        items = read_plans(db, course, keys=keys, after=query.after, limit=query.limit)
    return PlanList(items=items, next=next_page(query, path, [plan.student for plan in items]))
