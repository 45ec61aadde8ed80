"""Deciding which of a student's plans stay open, which close, and which are new.

A plan that the student has not been given follows their answers. One that they have been given keeps its
steps, and if the model comes to ask for something else, that is a second plan for the teacher to send.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from services.core.advice import MAX_OPEN_PLANS, Advice, PlanState, StoredPlan
from services.core.checklist import Checklist
from services.core.learning import History, Need
from services.core.reach import Reach

KEPT_WITHOUT_PROGRESS = timedelta(days=14)


@dataclass(frozen=True)
class PlanningResult:
    """What the model now says of one student."""

    history: History
    needs: Sequence[Need]  # those that get a plan come first
    advice: Sequence[Advice]
    reach: Reach
    excluded: Collection[str]  # concepts that are not taught yet

    def correct_on(self, concept: str) -> int:
        return sum(answer.correct and concept in answer.concepts for answer in self.history)

    def needs_help_with(self, concept: str) -> bool:
        return any(need.concept == concept for need in self.needs)


@dataclass(frozen=True)
class Proposal:
    """An open plan that the student has not been given."""

    advice: Advice
    earlier: StoredPlan | None  # the open plan that it brings up to date


@dataclass
class PlanDecisions:
    open: list[StoredPlan | Proposal] = field(default_factory=list)  # the most pressing first
    closed: dict[int, PlanState] = field(default_factory=dict)  # by plan id


def follow_merges(
    stored: Sequence[StoredPlan], successors: Mapping[str, str | None], history: History
) -> list[StoredPlan]:
    """Read assigned plans as being about the concepts that theirs were merged into. The stored steps stay."""

    def present(concept: str) -> str:
        return successors.get(concept) or concept

    def followed(plan: StoredPlan) -> StoredPlan:
        target, made_at = present(plan.advice.target), plan.inputs.last_answer_at.timestamp()
        steps = tuple(
            step.model_copy(update={"concept": present(step.concept)}) for step in plan.advice.steps
        )
        return replace(
            plan,
            advice=plan.advice.model_copy(update={"target": target, "steps": steps}),
            reviewed=[present(concept) for concept in plan.reviewed],
            correct_at_opening=sum(a.correct and target in a.concepts for a in history if a.time <= made_at),
        )

    return [
        followed(plan)
        if plan.assigned_at and any(successors.get(step.concept) for step in plan.advice.steps)
        else plan
        for plan in stored
    ]


def put_assigned_first(needs: Sequence[Need], assigned: Sequence[StoredPlan], history: History) -> list[Need]:
    """Reorder needs so that newer mistakes do not push out a plan that the student may be working on."""
    held = {plan.advice.target for plan in assigned if _holds_its_place(plan, history)}
    chosen = sorted(needs, key=lambda need: need.concept not in held)[:MAX_OPEN_PLANS]
    return sorted(needs, key=lambda need: need not in chosen)


def decide(
    result: PlanningResult, stored: Sequence[StoredPlan], last_closed: Sequence[StoredPlan]
) -> PlanDecisions:
    """Work out a student's open plans from the model's advice and the plans that are open now."""
    decisions = PlanDecisions()
    assigned: dict[str, list[StoredPlan]] = {}  # a target has several after a merge
    unassigned: dict[str, StoredPlan] = {}
    for plan in stored:
        if ending := _ending(plan, result):
            decisions.closed[plan.id] = ending
        elif plan.assigned_at:
            assigned.setdefault(plan.advice.target, []).append(plan)
        else:
            unassigned[plan.advice.target] = plan
    finished = [plan for plan in stored if decisions.closed.get(plan.id) is PlanState.ACHIEVED]
    finished += [plan for plan in last_closed if plan.state is PlanState.ACHIEVED]
    advice_for = {advice.target: advice for advice in result.advice if not _repeats(advice, finished)}

    targets = list(dict.fromkeys([*advice_for, *assigned]))
    chosen = sorted(targets, key=lambda target: target not in assigned)[:MAX_OPEN_PLANS]
    for target in targets:
        given, advice = assigned.get(target, []), advice_for.get(target)
        decisions.open += given
        if advice and target in chosen and all(_asks_for_something_else(advice, it, result) for it in given):
            decisions.open.append(Proposal(advice, unassigned.pop(target, None)))
    decisions.closed |= {plan.id: _state_when_unfinished(plan, result) for plan in unassigned.values()}
    return decisions


def _ending(plan: StoredPlan, result: PlanningResult) -> PlanState | None:
    """Say how a plan ends, whatever the model now asks for. None if it may go on."""
    checklist, target = Checklist.of(plan, result.history), plan.advice.target
    if not plan.assigned_at:
        return PlanState.ACHIEVED if checklist.finished and not checklist.slipped else None
    if checklist.finished:
        return PlanState.ACHIEVED
    if any(step.concept in result.excluded for step in plan.advice.steps):
        return PlanState.WITHDRAWN
    if any(advice.target == target for advice in result.advice):
        return None
    return None if is_in_hand(plan, result.history, result.reach) else _state_when_unfinished(plan, result)


def is_in_hand(plan: StoredPlan, history: History, reach: Reach) -> bool:
    """Say whether an assigned plan goes on even if the model no longer asks for its target."""
    # A flag that came after the plan was given is only a suspicion, and may go again.
    can_be_finished = Checklist.of(plan, history).can_be_finished(reach.with_withheld())
    return can_be_finished and _holds_its_place(plan, history)


def _holds_its_place(plan: StoredPlan, history: History) -> bool:
    """Say whether an assigned plan is unfinished, and was given or worked on lately.

    The clock is the student's own latest answer, so a plan waits for a student who is away.
    """
    checklist = Checklist.of(plan, history)
    if checklist.finished or not history or not plan.assigned_at:
        return False
    last_touched = max(plan.assigned_at.timestamp(), checklist.last_tick or 0)
    return history[-1].time < last_touched + KEPT_WITHOUT_PROGRESS.total_seconds()


def _state_when_unfinished(plan: StoredPlan, result: PlanningResult) -> PlanState:
    """Close a plan as achieved only after right answers on its target, as a prediction can rise by itself."""
    target = plan.advice.target
    recovered = not result.needs_help_with(target) and target not in result.excluded
    return (
        PlanState.ACHIEVED
        if recovered and result.correct_on(target) > plan.correct_at_opening
        else PlanState.LAPSED
    )


def _asks_for_something_else(advice: Advice, given: StoredPlan, result: PlanningResult) -> bool:
    """Say whether the teacher should be offered a new plan. A student who is on course is left to finish."""
    checklist = Checklist.of(given, result.history)
    if not checklist.can_be_finished(result.reach):
        return True
    on_course = checklist.last_tick is not None and not checklist.slipped
    return not on_course and not checklist.covers(advice.steps)


def _repeats(advice: Advice, finished: Sequence[StoredPlan]) -> bool:
    """Say whether the student has just ticked off this very plan. A review changes no answer."""
    return any(
        (plan.advice.steps, plan.advice.evidence) == (advice.steps, advice.evidence) and plan.reviewed
        for plan in finished
    )
