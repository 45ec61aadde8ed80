"""Storing a student's plans, and announcing the new ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from services.core.advice import Advice, PlanInputs, PlanState, StoredPlan, WrongAnswer
from services.core.checklist import Checklist, describe_progress
from services.core.learning import Answer, History, Plan
from services.core.records import Course
from services.flows.outbound.announcements import announce_plans
from services.flows.students.plan_lifecycle import PlanningResult, Proposal, decide, follow_merges
from services.flows.students.study_plans import read_plans
from services.store.content import concepts
from services.store.outbound import channels, digests
from services.store.pilot.waiting import find_waiting
from services.store.students import plans


def store_plans(
    db: Connection,
    course: Course,
    model_id: int | None,
    results: Mapping[int, PlanningResult],
    *,
    announce: Collection[int],
) -> None:
    """Bring each enrolment's plans into line with its result."""
    stored, last_closed = plans.load_open_plans(db, results, lock=True), plans.load_last_closed(db, results)
    successors = concepts.load_successors(db, course.id)
    closed: dict[int, PlanState] = {}
    progress, proposed = [], []
    for enrolment_id, result in results.items():
        own = follow_merges(stored[enrolment_id], successors, result.history)
        decisions = decide(result, own, last_closed[enrolment_id])
        closed |= decisions.closed
        progress += [_progress_row(plan, plan.rank, result) for plan in own if plan.id in closed]
        for rank, plan in enumerate(decisions.open, 1):
            if isinstance(plan, Proposal):
                row = {"enrolment_id": enrolment_id, "rank": rank, "model_id": model_id}
                proposed.append(row | _proposal_row(plan, course, result, last_closed[enrolment_id]))
            else:
                progress.append(_progress_row(plan, rank, result))
    plans.save_progress(db, progress)
    plans.close_plans(db, closed)
    plans.save_plans(db, proposed, announced=announce)
    _announce(db, course, announce)


def _progress_row(plan: StoredPlan, rank: int, result: PlanningResult) -> dict[str, Any]:
    ticks = Checklist.of(plan, result.history).ticks
    progress = describe_progress(plan.advice.steps, ticks, result.history, result.reach)
    return {"id": plan.id, "rank": rank, "progress": progress.model_dump()}


def _proposal_row(
    proposal: Proposal, course: Course, result: PlanningResult, last_closed: Sequence[StoredPlan]
) -> dict[str, Any]:
    advice, earlier = proposal.advice, proposal.earlier
    progress = describe_progress(advice.steps, [()] * len(advice.steps), result.history, result.reach)
    # A plan that lapsed while it was set aside comes back set aside.
    lapsed = (
        plan for plan in last_closed if plan.state is PlanState.LAPSED and plan.advice.target == advice.target
    )
    set_aside = next(
        (plan for plan in lapsed if plan.set_aside_until and plan.set_aside_until > result.reach.now), None
    )
    return {
        "target": advice.target,
        "revision": earlier.revision + (earlier.advice.steps != advice.steps) if earlier else 1,
        "advice": advice.model_dump(mode="json"),
        "inputs": _inputs(course, result.history).model_dump(mode="json"),
        "progress": progress.model_dump(),
        "correct_at_opening": result.correct_on(advice.target),
        "verdict": set_aside and set_aside.verdict,
        "earlier_verdict": set_aside and set_aside.earlier_verdict,
        "set_aside_until": set_aside and set_aside.set_aside_until,
    }


def _announce(db: Connection, course: Course, enrolment_ids: Collection[int]) -> None:
    """Tell the source's receivers of the plans that this transaction has opened or revised."""
    if not enrolment_ids or not channels.webhooks(db, course.source_id):
        return
    advised = set(enrolment_ids) - find_waiting(db, enrolment_ids)
    if made := {row.id: row for row in digests.plans_just_made(db, advised)}:
        found = read_plans(db, course, keys={row.student for row in made.values()})
        announce_plans(db, course, [(made[plan.id].person_id, plan) for plan in found if plan.id in made])


def as_advice(plan: Plan, history: History) -> Advice:
    """Put the planner's result in the form that is stored, with its evidence spelt out."""
    wrong = [history[position] for position in plan.evidence]
    evidence = [
        WrongAnswer(question=answer.question, concepts=answer.concepts, time=_when(answer))
        for answer in wrong
    ]
    return Advice.model_validate(asdict(plan) | {"evidence": evidence})


def _inputs(course: Course, history: History) -> PlanInputs:
    return PlanInputs(
        answers=len(history),
        last_answer_at=_when(history[-1]),
        course_revision=course.revision,
        threshold=course.threshold,
        solver=course.solver,
    )


def _when(answer: Answer) -> datetime:
    return datetime.fromtimestamp(answer.time, UTC)
