"""What a teacher can do about a plan."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from services.core.advice import PAUSES, PlanState, StudyPlan, Verdict
from services.core.changes import CourseChange, Effect
from services.core.errors import InputError, NotFoundError
from services.core.language import _
from services.core.records import LIVE, Course, Visitor
from services.flows.teaching.students import load_student
from services.flows.transaction import transaction
from services.flows.waiting import wait_for_new_plans
from services.store.content import syllabus
from services.store.students import plans, replanning
from services.store.teaching import plan_actions

# How long a verdict keeps a plan off the Today page. The plan itself goes on following the student's answers.
_SET_ASIDE = {
    Verdict.SNOOZED: timedelta(days=7),
    Verdict.DONE: timedelta(days=14),
    Verdict.NOT_USEFUL: timedelta(days=365),
    Verdict.WRONG: timedelta(days=365),
}


def get_open_plan(db: Connection, course: Course, enrolment_id: int, plan_id: int) -> StudyPlan:
    for plan in load_student(db, course, enrolment_id).plans:
        if plan.id == plan_id:
            return plan
    raise NotFoundError(
        _("That plan is no longer open. The student may have answered more since the page loaded.")
    )


def record_verdict(visitor: Visitor, enrolment_id: int, plan_id: int, verdict: Verdict) -> None:
    """Record a verdict. "Useful" holds beside "Done" or "Snooze"; otherwise it replaces the last."""
    with transaction() as db:
        plan = get_open_plan(db, visitor.course, enrolment_id, plan_id)
        kept = [earlier for earlier in plan.verdicts if _hold_together(verdict, earlier)]
        if verdict in _SET_ASIDE:
            until: datetime | None = datetime.now(UTC) + _SET_ASIDE[verdict]
        else:
            until = plan.set_aside_until if kept else None
        plan_actions.set_verdicts(db, plan.id, [verdict, *kept], until)
        plan_actions.log_action(db, plan.id, plan.revision, verdict, visitor.person_id)


def undo_verdict(visitor: Visitor, enrolment_id: int, plan_id: int, verdict: Verdict | None) -> None:
    """Take one verdict back, or with None all of them."""
    with transaction() as db:
        plan = get_open_plan(db, visitor.course, enrolment_id, plan_id)
        kept = [each for each in plan.verdicts if each is not verdict] if verdict else []
        until = plan.set_aside_until if any(each in _SET_ASIDE for each in kept) else None
        plan_actions.set_verdicts(db, plan.id, kept, until)
        plan_actions.log_action(db, plan.id, plan.revision, "undone", visitor.person_id)


def _hold_together(one: Verdict, other: Verdict) -> bool:
    return Verdict.USEFUL in (one, other) and (one in PAUSES or other in PAUSES)


def drop_step(visitor: Visitor, enrolment_id: int, plan_id: int, concept: str) -> None:
    """Keep a concept out of this student's plans, as a step and as a target."""
    with transaction() as db:
        plan = get_open_plan(db, visitor.course, enrolment_id, plan_id)
        if concept not in {step.concept for step in plan.steps}:
            raise InputError(_("That is not one of this plan's steps."))
        plan_actions.drop_step(db, enrolment_id, concept)
        plan_actions.log_action(db, plan.id, plan.revision, "dropped_step", visitor.person_id)
        replanning.replan_students(db, [enrolment_id], LIVE)
    wait_for_new_plans(visitor.course, enrolment_id)


def restore_step(visitor: Visitor, enrolment_id: int, concept: str) -> None:
    with transaction() as db:
        plan_actions.restore_step(db, load_student(db, visitor.course, enrolment_id).id, concept)
        replanning.replan_students(db, [enrolment_id], LIVE)
    wait_for_new_plans(visitor.course, enrolment_id)


def set_taught(course: Course, concept: str, *, taught: bool) -> None:
    """Keep a concept out of the whole class's plans, or allow it again."""
    with transaction() as db:
        if not taught and concept not in syllabus.concept_details(db, course):
            raise NotFoundError(_("This course has no such concept."))
        mark = plan_actions.mark_taught if taught else plan_actions.mark_untaught
        if mark(db, course.id, concept):
            replanning.record_changes(db, [CourseChange(course.id, Effect.EVERY_PLAN)])


def take_back(visitor: Visitor, enrolment_id: int, plan_id: int) -> None:
    """Take a plan off its student's page. If they still need help, a new one waits to be sent."""
    with transaction() as db:
        plan = get_open_plan(db, visitor.course, enrolment_id, plan_id)
        if not plan.assigned:
            raise InputError(_("The student does not have this plan."))
        replanning.replan_students(db, [enrolment_id], LIVE)
        plans.close_plans(db, {plan.id: PlanState.WITHDRAWN})
        plan_actions.log_action(db, plan.id, plan.revision, "taken_back", visitor.person_id)
    wait_for_new_plans(visitor.course, enrolment_id)
