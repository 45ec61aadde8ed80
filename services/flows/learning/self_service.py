"""Letting students take their own plans, without waiting for the teacher to send them."""

from sqlalchemy import Connection

from services.core.checklist import Checklist
from services.core.records import Course
from services.flows.students.assignments import PreviewedPlan, assign_plans
from services.flows.students.plan_lifecycle import follow_merges
from services.flows.students.reaches import load_reaches
from services.store.content import concepts
from services.store.learning import own_plans
from services.store.students import histories, plans


def take_plans(db: Connection, course: Course, enrolment_id: int) -> None:
    """Give a student their unsent plans, except for a target whose first plan they can still finish."""
    if on_offer := own_plans.list_on_offer(db, enrolment_id):
        in_hand = _targets_in_hand(db, course, enrolment_id)
        new = [plan for plan in on_offer if plan.target not in in_hand]
        assign_plans(
            db, course.id, [PreviewedPlan(enrolment_id, plan.id, plan.revision) for plan in new], sent=False
        )


def _targets_in_hand(db: Connection, course: Course, enrolment_id: int) -> set[str]:
    history = histories.load_histories(db, [enrolment_id])[enrolment_id]
    reach = load_reaches(db, course, [enrolment_id])[enrolment_id]
    given = plans.load_assigned_plans(db, [enrolment_id])[enrolment_id]
    given = follow_merges(given, concepts.load_successors(db, course.id), history)
    return {plan.advice.target for plan in given if Checklist.of(plan, history).can_be_finished(reach)}
