"""Giving plans to their students, after which their steps stay as they are."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from services.core.advice import PlanState
from services.core.records import LIVE
from services.store.content import concepts
from services.store.students import plans, replanning


class PreviewedPlan(NamedTuple):
    enrolment_id: int
    plan_id: int
    revision: int


def assign_plans(
    db: Connection, course_id: int, previewed: Sequence[PreviewedPlan], *, sent: bool
) -> list[PreviewedPlan]:
    """Give each student the revision that was previewed, in place of any earlier plan for its target.

    Returns those that were given. A plan that has closed meanwhile is left out.
    """
    if not (students := {each.enrolment_id for each in previewed}):
        return []
    replanning.replan_students(db, students, LIVE)  # first, as a worker also locks the job first
    open_plans = plans.load_open_plans(db, students, lock=True)
    successors = concepts.load_successors(db, course_id)
    given = []
    replaced: dict[int, PlanState] = {}
    for asked in previewed:
        stored = open_plans[asked.enrolment_id]
        if (plan := next((each for each in stored if each.id == asked.plan_id), None)) is None:
            continue
        if not plan.assigned_at and asked.revision != plan.revision:
            plans.restore_revision(db, plan.id, asked.revision)
        target_of = {each.id: successors.get(each.advice.target) or each.advice.target for each in stored}
        same_target = (
            each for each in stored if target_of[each.id] == target_of[plan.id] and each is not plan
        )
        replaced |= {each.id: PlanState.REPLACED for each in same_target if each.assigned_at}
        given.append(asked)
    plans.close_plans(db, replaced)
    plans.mark_assigned(db, [each.plan_id for each in given], sent=sent)
    return given
