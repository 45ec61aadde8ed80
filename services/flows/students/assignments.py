"""Giving a plan to its student, after which its steps stay as they are."""

from sqlalchemy import Connection

from services.core.advice import PlanState
from services.core.records import LIVE
from services.store.students import plans, replanning


def assign_plan(db: Connection, enrolment_id: int, plan_id: int, revision: int, *, sent: bool) -> int | None:
    """Give the student the revision that was previewed, in place of any earlier plan for its target.

    Returns the revision that they now have, or None if the plan has closed meanwhile.
    """
    replanning.replan_students(db, [enrolment_id], LIVE)  # first, as a worker also locks the job first
    stored = plans.load_open_plans(db, [enrolment_id], lock=True)[enrolment_id]
    if (plan := next((each for each in stored if each.id == plan_id), None)) is None:
        return None
    restored = (
        not plan.assigned_at and revision != plan.revision and plans.restore_revision(db, plan.id, revision)
    )
    same_target = (each for each in stored if each.advice.target == plan.advice.target and each is not plan)
    plans.close_plans(db, {each.id: PlanState.REPLACED for each in same_target if each.assigned_at})
    plans.mark_assigned(db, plan.id, sent=sent)
    return plan.revision + restored
