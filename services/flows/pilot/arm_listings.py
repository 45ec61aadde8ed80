"""Who is in which arm, for the API and for the teacher."""

from datetime import datetime

from pydantic import BaseModel, Field

from services.core.pilots import Arm
from services.core.records import Course
from services.flows.course_settings import get_course
from services.flows.listings import Listing, StudentQuery, next_page, student_keys
from services.flows.pilot import running
from services.store.database import snapshot
from services.store.pilot import arms
from services.store.pilot.arms import DrawnStudent


class ArmItem(BaseModel):
    student: str
    arm: Arm
    drawn: datetime
    waiting: bool = Field(description="They are to get no advice now.")
    helped: datetime | None = Field(description="When a teacher first wrote to or referred them in the wait.")


class ArmList(Listing):
    items: list[ArmItem]


def list_arms(query: StudentQuery, path: str) -> ArmList:
    course = get_course(query.source, query.course)
    running.catch_up(course)
    with snapshot() as db:
        only = student_keys(db, course, query.student) if query.student else None
        rows = arms.list_drawn(db, course.id, only=only, after=query.after, limit=query.limit)
    items = [
        ArmItem(
            student=row.key, arm=row.arm, drawn=row.drawn_at, waiting=row.is_waiting, helped=row.helped_at
        )
        for row in rows
    ]
    return ArmList(items=items, next=next_page(query, path, [row.key for row in rows]))


def list_later_arm(course: Course) -> list[DrawnStudent]:
    with snapshot() as db:
        return arms.list_later_arm(db, course)
