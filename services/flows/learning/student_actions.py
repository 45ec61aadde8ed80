"""What a student can do about their own plans."""

from sqlalchemy import Connection, Row

from services.core.advice import PlanState
from services.core.errors import InputError, NotFoundError
from services.core.language import _
from services.core.records import LIVE, Visitor
from services.flows.transaction import transaction
from services.flows.waiting import wait_for_new_plans
from services.store.learning import learners, own_plans
from services.store.learning.learners import Learner
from services.store.students import replanning


def get_learner(db: Connection, visitor: Visitor) -> Learner:
    if (learner := learners.find_learner(db, visitor.course.id, visitor.person_id)) is None:
        raise NotFoundError(_("You are not a student of this course now, so nothing was changed."))
    return learner


def get_own_plan(db: Connection, visitor: Visitor, learner: Learner, plan_id: int) -> Row:
    if (plan := own_plans.find_given(db, visitor.course, learner.enrolment_id, plan_id)) is None:
        raise NotFoundError(_("That plan is not on your page, so nothing was changed."))
    return plan


def set_reviewed(visitor: Visitor, plan_id: int, concept: str, *, reviewed: bool) -> None:
    """Tick a step that asks for no right answers, or take the tick back."""
    with transaction() as db:
        learner = get_learner(db, visitor)
        replanning.replan_students(db, [learner.enrolment_id], LIVE)  # first, as a worker locks the job first
        plan = get_own_plan(db, visitor, learner, plan_id)
        if not any(s["concept"] == concept and not s["correct_answers"] for s in plan.advice["steps"]):
            raise InputError(_("That is not a step that you tick yourself."))
        if reviewed != (concept in plan.reviewed):
            if plan.state != PlanState.OPEN:
                raise InputError(_("That plan has ended, so its ticks no longer change."))
            own_plans.save_reviewed(db, plan.id, set(plan.reviewed) ^ {concept})
    wait_for_new_plans(visitor.course, learner.enrolment_id)
