"""From histories to study plans, in three batched stages."""

from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from services.core.errors import InputError
from services.core.hand_ins import NeutralHistory
from services.core.learning import Counterfactual, History, Need, Plan, Syllabus, Trace
from services.core.thresholds import check_threshold
from services.counterfactual.graph import ConceptGraph
from services.counterfactual.lockstep import run_in_lockstep
from services.counterfactual.needs import Mistakes, find_needs
from services.counterfactual.paths import order_path
from services.counterfactual.problem import Case, probability
from services.counterfactual.sizing import Practice, Sizing
from services.counterfactual.solvers import METHODS, SOLVERS, solve
from services.counterfactual.steps import (
    Candidates,
    find_candidates,
    find_evidence,
    questions_by_concept,
    write_steps,
)
from services.tracing import Probe, TracingModel
from services.tracing.devices import in_batches, one_thread
from services.tracing.items import Item, typical
from services.tracing.relations import find_neighbours, links_in_use

MARGIN = 0.05  # over the threshold
MIN_RISE = 0.1  # over present mastery
HIGHEST_GOAL = 0.99
DECIMALS = 4
TRACE_COST = 2  # in cases, since a student brings a row for every concept
TRACED_CONCEPTS = 500  # at a time, since memory grows with their square
GPU_STUDENTS = 32  # with fewer, a GPU spends longer starting its many small steps than a CPU does on them

ResultT = TypeVar("ResultT")


class SizingTask(NamedTuple):
    history: History
    found: Counterfactual
    excluded: Collection[str]
    reachable: Container[str] | None
    preferred: Container[str]


class Planner:
    """Traces mastery, explains each need with a counterfactual, and sizes its plan.

    A student's results depend on their history, the model, the syllabus and these settings alone.
    """

    def __init__(
        self, model: TracingModel, syllabus: Syllabus, *, threshold: float = 0.5, solver: str = "search"
    ) -> None:
        if solver not in SOLVERS:
            raise InputError(f"There is no solver {solver!r}. Choose from {', '.join(SOLVERS)}.")
        check_threshold(threshold)
        self._model = model.in_double_precision()
        self._on_cpu = self._model if model.device.type == "cpu" else model.in_double_precision().cpu()
        self._threshold, self._solver = threshold, METHODS[solver]
        links, self._inferred = links_in_use(syllabus, model.inferred_links)
        self._graph = ConceptGraph.from_links(links)
        self._neighbours = find_neighbours(syllabus, model.inferred_links)
        self._questions = questions_by_concept(syllabus)
        self._ordered = lru_cache(4096)(partial(order_path, self._graph))

    def trace(self, histories: Sequence[History]) -> list[Trace]:
        """Estimate each student's mastery, and find the concepts that need help.

        Mastery is the chance of getting a typical new question on a concept right.
        """
        model = self._model_for(histories)
        neutral = [NeutralHistory(history).answers for history in histories]
        return in_batches(partial(self._trace, model), neutral, max(model.batch_size // TRACE_COST, 1))

    def explain(
        self, histories: Sequence[History], needs: Sequence[Sequence[Need]]
    ) -> list[list[Counterfactual]]:
        """Find, for each need, the fewest wrong answers on related concepts that keep it from its goal."""
        students = zip(map(NeutralHistory, histories), needs, strict=True)
        wanted = [(neutral, need) for neutral, own in students for need in own]
        cases = [self._case(neutral.answers, need) for neutral, need in wanted]
        solutions = solve(self._model_for(histories), cases, self._graph, self._neighbours, self._solver)
        found = (
            Counterfactual(
                need.concept,
                need.mastery,
                case.goal,
                neutral.to_given(result.flips),
                result.valid,
                result.timed_out,
            )
            for (neutral, need), case, result in zip(wanted, cases, solutions, strict=True)
        )
        return _regrouped(found, needs)

    def plan(
        self,
        histories: Sequence[History],
        counterfactuals: Sequence[Sequence[Counterfactual]],
        excluded: Sequence[Collection[str]] | None = None,
        reachable: Sequence[Container[str]] | None = None,
        preferred: Sequence[Container[str]] | None = None,
    ) -> list[list[Plan]]:
        """Turn each counterfactual into practice to do.

        `excluded` holds the concepts that each student is not to practise, and `reachable` the questions
        that they can open. Without it, every question of the syllabus may be set. The `preferred` ones go
        before others that are as good.
        """
        neutrals, jobs = [NeutralHistory(history) for history in histories], []
        for row, (neutral, own) in enumerate(zip(neutrals, counterfactuals, strict=True)):
            unwanted, can_open = excluded[row] if excluded else (), reachable[row] if reachable else None
            handiest = preferred[row] if preferred else ()
            for found in own:
                reordered = replace(found, flips=neutral.from_given(found.flips))
                jobs.append(SizingTask(neutral.answers, reordered, unwanted, can_open, handiest))
        model = self._model_for(histories)
        plans = _regrouped(in_batches(partial(self._plan, model), jobs, model.batch_size), counterfactuals)
        return [
            [replace(plan, evidence=neutral.to_given(plan.evidence)) for plan in own]
            for neutral, own in zip(neutrals, plans, strict=True)
        ]

    def _model_for(self, histories: Sequence[History]) -> TracingModel:
        return self._model if len(histories) >= GPU_STUDENTS else self._on_cpu

    @one_thread()
    def _trace(self, model: TracingModel, histories: Sequence[History]) -> list[Trace]:
        taught = [
            sorted({concept for answer in history for concept in answer.concepts}) for history in histories
        ]
        return [
            Trace(mastery, find_needs(history, mastery, self._threshold))
            for history, mastery in zip(histories, self._mastery_of(model, histories, taught), strict=True)
        ]

    def _mastery_of(
        self, model: TracingModel, histories: Sequence[History], concepts: Sequence[Sequence[str]]
    ) -> list[dict[str, float]]:
        """Find each student's mastery of their concepts, in parts where the concepts are many."""
        if not (targets := [*map(typical, dict.fromkeys(chain(*concepts)))]):
            return [{} for _ in histories]
        if len(targets) <= TRACED_CONCEPTS:
            probe = Probe(model, histories, targets[:1] * len(histories), self._neighbours, others=targets)
            return _present_mastery(probe, concepts)
        if half := len(histories) // 2:
            halves = slice(half), slice(half, None)
            return [
                own for part in halves for own in self._mastery_of(model, histories[part], concepts[part])
            ]
        mastery: dict[str, float] = {}
        for start in range(0, len(targets), TRACED_CONCEPTS):
            mastery |= self._mastery_of(model, histories, [concepts[0][start : start + TRACED_CONCEPTS]])[0]
        return [mastery]

    def _case(self, history: History, need: Need) -> Case:
        """Set a need's goal, and lock the answers that its counterfactual may not flip."""
        goal = min(max(self._threshold + MARGIN, need.mastery + MIN_RISE), HIGHEST_GOAL)
        related = {need.concept, *self._related(need.concept)}
        wrong = [position for position, answer in enumerate(history) if not answer.correct]
        unrelated = [position for position in wrong if related.isdisjoint(history[position].concepts)]
        # "Get it right" is no advice, so the latest wrong answer on the target stays.
        latest = [position for position in wrong if need.concept in history[position].concepts][-1:]
        return Case(history, need.concept, round(goal, DECIMALS), unrelated + latest)

    def _related(self, target: str) -> set[str]:
        """Find the concepts that may come before `target` in a plan."""
        return {
            other for other in self._neighbours.get(target, ()) if not self._graph.precedes(target, other)
        }

    @one_thread()
    def _plan(self, model: TracingModel, jobs: Sequence[SizingTask]) -> list[Plan]:
        histories, targets = [job.history for job in jobs], [job.found.target for job in jobs]
        options = [self._candidates(job) for job in jobs]
        probe = Probe(
            model,
            histories,
            [*map(typical, targets)],
            self._neighbours,
            others=[typical(step) for candidates in options for step in candidates.prerequisites],
            practice=[item for candidates in options for pool in candidates.pools.values() for item in pool],
        )
        levels = _present_mastery(probe, [candidates.prerequisites for candidates in options])
        sizings = [
            Sizing(
                found,
                candidates.pools,
                candidates.diagnosed,
                [*Mistakes(history).failures(level, self._threshold)] if level else [],
            )
            for (history, found, *_), candidates, level in zip(jobs, options, levels, strict=True)
        ]

        def in_study_order(practice: Practice, target: str) -> list[Item]:
            return [
                item for concept in self._path(practice, target) for step, item in practice if step == concept
            ]

        def respond(requests: dict[int, list[Practice]]) -> dict[int, list[float]]:
            asked = [(row, practice) for row, own in requests.items() for practice in own]
            tails = [in_study_order(practice, targets[row]) for row, practice in asked]
            levels = _mastery(probe.extended(np.array([row for row, _ in asked]), tails))
            return dict(zip(requests, _regrouped(levels, requests.values()), strict=True))

        plans = []
        sized = run_in_lockstep([sizing.run() for sizing in sizings], respond)
        for (history, found, *_), candidates, (practice, after) in zip(jobs, options, sized, strict=True):
            path, reaches = self._path(practice, found.target), after >= found.goal
            steps = write_steps(path, practice, len(candidates.pools[found.target]), reaches_goal=reaches)
            evidence = find_evidence(history, path, found.flips)
            plans.append(
                Plan(found.target, found.mastery, after, found.goal, reaches, steps, evidence, self._inferred)
            )
        return plans

    def _candidates(self, job: SizingTask) -> Candidates:
        history, found, excluded, reachable, preferred = job
        related = self._related(found.target).difference(excluded)
        prerequisites = {concept for concept in related if self._graph.precedes(concept, found.target)}

        def can_be_set(item: Item) -> bool:
            question, concepts = item
            return (reachable is None or question in reachable) and not any(c in excluded for c in concepts)

        return find_candidates(history, found, related, prerequisites, self._questions, can_be_set, preferred)

    def _path(self, practice: Practice, target: str) -> list[str]:
        return self._ordered(tuple(sorted({step for step, _ in practice})), target)


def _present_mastery(probe: Probe, concepts: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    rows = np.repeat(np.arange(len(concepts)), [*map(len, concepts)])
    targets = [typical(concept) for own in concepts for concept in own]
    levels = _regrouped(
        _mastery(probe.extended(rows, [()] * len(rows), targets)) if targets else [], concepts
    )
    return [dict(zip(*pair, strict=True)) for pair in zip(concepts, levels, strict=True)]


def _mastery(logits: np.ndarray) -> list[float]:
    return probability(logits).round(DECIMALS).tolist()


def _regrouped(flat: Iterable[ResultT], groups: Iterable[Collection[object]]) -> list[list[ResultT]]:
    """Cut a flat sequence into lists as long as each of `groups`."""
    results = iter(flat)
    return [list(islice(results, len(group))) for group in groups]
