"""Weekly plans in notes to students."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from services.core.language import _
from services.core.records import Course
from services.core.weekly import PersonalPlan, WeeklyPlan
from services.flows.teaching.students import find_students
from services.store.cohorts import reviews
from services.store.teaching.student_lists import StudentFilter


@dataclass(frozen=True)
class WeeklyPlans:
    """What the review in use asks of some students."""

    reviewed_on: date | None
    by_student: dict[int, PersonalPlan]

    def given_by(self, text: str, enrolment_id: int) -> PersonalPlan | None:
        """Return a student's plan if a note's text passes any of it on."""
        personal = self.by_student.get(enrolment_id)
        tasks = [*_tasks(personal.plan), *_tasks(personal.first_step)] if personal else []
        return personal if any(task in text for task in tasks) else None


def load_weekly_plans(db: Connection, course: Course, enrolment_ids: Collection[int]) -> WeeklyPlans:
    if not (review := reviews.shown_review(db, course.id)):
        return WeeklyPlans(None, {})
    students = find_students(db, course, StudentFilter(ids=enrolment_ids))
    return WeeklyPlans(review.as_of, {each.id: plan for each in students if (plan := each.personal_plan)})


def word_weekly_plan(personal: PersonalPlan | None) -> str:
    """Word a student's first step and plan. With nothing to ask, ask how they are."""
    first, tasks = (_tasks(personal.first_step), _tasks(personal.plan)) if personal else ([], [])
    if not first or set(tasks) <= set(first):
        return _listed(_("Here is what I suggest:"), first or tasks) or _(
            "How are you getting on with the course?"
        )
    return "\n\n".join(
        [_listed(_("Here is a first step:"), first), _listed(_("And here is the whole plan:"), tasks)]
    )


def _listed(opening: str, tasks: list[str]) -> str:
    return "\n".join([f"{opening}\n", *(f"- {task}" for task in tasks)]) if tasks else ""


def _tasks(plan: WeeklyPlan | None) -> list[str]:
    if not plan:
        return []
    # Only a study plan knows which questions a student can open, so this note sends nobody to any.
    names = [plan.concept_name(concept) for concept in plan.concepts]
    return [*replace(plan, concepts=()).tasks, *(_("Go over %(concepts)s.", concepts=name) for name in names)]
