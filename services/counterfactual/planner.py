"""From histories to study plans, in three batched stages."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import TypeVar

import numpy as np

from services.core.errors import InputError
from services.core.learning import Counterfactual, History, Need, Plan, Step, Syllabus, Trace
from services.counterfactual.graph import ConceptGraph
from services.counterfactual.lockstep import run_in_lockstep
from services.counterfactual.needs import find_needs
from services.counterfactual.paths import order_path
from services.counterfactual.problem import Case, probability
from services.counterfactual.sizing import MAX_ANSWERS, Practice, Sizing
from services.counterfactual.solvers import BATCH_SIZE, METHODS, SOLVERS, check_threshold, solve
from services.tracing import Probe, TracingModel
from services.tracing.devices import in_batches
from services.tracing.items import Item
from services.tracing.relations import find_neighbours, links_in_use

MARGIN = 0.05  # over the threshold
LEAST_RISE = 0.1  # over present mastery
HIGHEST_GOAL = 0.99
DECIMALS = 4
CANDIDATE_STEPS = 8
EVIDENCE_PER_STEP = 3
TRACE_BATCH_SIZE = 16  # each student brings a row for every concept

Result = TypeVar("Result")
Job = tuple[History, Counterfactual, Collection[str]]


class Planner:
    """A student's results depend on their history, the model, the syllabus and these settings alone."""

    def __init__(
        self, model: TracingModel, syllabus: Syllabus, *, threshold: float = 0.5, solver: str = "search"
    ) -> None:
        if solver not in SOLVERS:
            raise InputError(f"There is no solver {solver!r}. Choose from {', '.join(SOLVERS)}.")
        check_threshold(threshold)
        self._model = model.in_double_precision()
        self._threshold, self._solver = threshold, METHODS[solver]
        links, self._inferred = links_in_use(syllabus, model.inferred_links)
        self._graph = ConceptGraph.from_links(links)
        self._neighbours = find_neighbours(syllabus, model.inferred_links)
        self._questions: dict[str, list[Item]] = defaultdict(list)
        for question, concepts in sorted(syllabus.questions.items()):
            for concept in concepts:
                self._questions[concept].append((question, concepts))
        self._path = lru_cache(4096)(lambda steps, target: order_path(self._graph, sorted(steps), target))

    def trace(self, histories: Sequence[History]) -> list[Trace]:
        """Each student's mastery: the chance of getting a typical next question on a concept right."""
        return in_batches(self._trace, histories, TRACE_BATCH_SIZE)

    def explain(
        self, histories: Sequence[History], needs: Sequence[Sequence[Need]]
    ) -> list[list[Counterfactual]]:
        """For each need, the fewest wrong answers on related concepts that keep it from its goal."""
        wanted = [(history, need) for history, own in zip(histories, needs, strict=True) for need in own]
        cases = [self._case(history, need) for history, need in wanted]
        solutions = solve(self._model, cases, self._graph, self._neighbours, self._solver)
        found = (
            Counterfactual(
                need.concept, need.mastery, case.goal, result.flips, result.valid, result.timed_out
            )
            for (_, need), case, result in zip(wanted, cases, solutions, strict=True)
        )
        return _regrouped(found, needs)

    def plan(
        self,
        histories: Sequence[History],
        counterfactuals: Sequence[Sequence[Counterfactual]],
        excluded: Sequence[Collection[str]] | None = None,
    ) -> list[list[Plan]]:
        """For each counterfactual, the practice to do. `excluded` holds each student's unwanted steps."""
        students = zip(histories, counterfactuals, excluded or [()] * len(histories), strict=True)
        jobs = [(history, found, unwanted) for history, own, unwanted in students for found in own]
        return _regrouped(in_batches(self._plan, jobs, BATCH_SIZE), counterfactuals)

    def _trace(self, histories: Sequence[History]) -> list[Trace]:
        taught = [
            sorted({concept for answer in history for concept in answer.concepts}) for history in histories
        ]
        targets: list[Item] = [(None, (concept,)) for concepts in taught for concept in concepts]
        if not targets:
            return [Trace({}, ()) for _ in histories]
        probe = Probe(self._model, histories, targets[:1] * len(histories), self._neighbours, others=targets)
        rows = np.repeat(np.arange(len(histories)), [*map(len, taught)])
        levels = _regrouped(_mastery(probe.extended(rows, [()] * len(rows), targets)), taught)
        masteries = [dict(zip(*pair, strict=True)) for pair in zip(taught, levels, strict=True)]
        return [
            Trace(mastery, find_needs(history, mastery, self._threshold))
            for history, mastery in zip(histories, masteries, strict=True)
        ]

    def _case(self, history: History, need: Need) -> Case:
        goal = min(max(self._threshold + MARGIN, need.mastery + LEAST_RISE), HIGHEST_GOAL)
        related = {need.concept, *self._related(need.concept)}
        wrong = [position for position, answer in enumerate(history) if not answer.correct]
        unrelated = [position for position in wrong if related.isdisjoint(history[position].concepts)]
        # "Get it right" is no advice, so the latest wrong answer on the target stays.
        latest = [position for position in wrong if need.concept in history[position].concepts][-1:]
        return Case(history, need.concept, round(goal, DECIMALS), unrelated + latest)

    def _related(self, target: str) -> set[str]:
        """The concepts that may come before `target` in a plan."""
        return {
            other for other in self._neighbours.get(target, ()) if not self._graph.precedes(target, other)
        }

    def _plan(self, jobs: Sequence[Job]) -> list[Plan]:
        sizings = [self._sizing(*job) for job in jobs]
        targets = [found.target for _, found, _ in jobs]
        probe = Probe(
            self._model,
            [history for history, _, _ in jobs],
            [(None, (target,)) for target in targets],
            self._neighbours,
            practice=[item for sizing in sizings for pool in sizing.pools.values() for item in pool],
        )

        def in_study_order(practice: Practice, target: str) -> list[Item]:
            path = self._path(frozenset(step for step, _ in practice), target)
            return [item for concept in path for step, item in practice if step == concept]

        def answer(questions: dict[int, list[Practice]]) -> dict[int, list[float]]:
            rows = [row for row, options in questions.items() for _ in options]
            tails = [
                in_study_order(option, targets[row])
                for row, options in questions.items()
                for option in options
            ]
            levels = _mastery(probe.extended(np.array(rows), tails))
            return dict(zip(questions, _regrouped(levels, questions.values()), strict=True))

        results = run_in_lockstep([sizing.run() for sizing in sizings], answer)
        return [
            self._written(history, found, practice, after, len(sizing.pools[found.target]))
            for (history, found, _), sizing, (practice, after) in zip(jobs, sizings, results, strict=True)
        ]

    def _sizing(self, history: History, found: Counterfactual, excluded: Collection[str]) -> Sizing:
        """Candidate steps are the flipped answers' concepts, then other related ones with a wrong answer."""
        target, related = found.target, self._related(found.target).difference(excluded)
        taught = {concept for answer in history for concept in answer.concepts}
        solved = {answer.question for answer in history if answer.correct} - {None}
        missed = [
            answer for answer in reversed(history) if not answer.correct and answer.question not in solved
        ]
        recency = {answer.question: rank for rank, answer in reversed(list(enumerate(missed)))}
        weak = Counter(concept for answer in missed for concept in answer.concepts if concept in related)
        flipped = [history[position].concepts for position in found.flips]
        named = [related.intersection(concepts) for concepts in flipped if target not in concepts]
        diagnosed = [min(options, key=lambda c: (-weak[c], c)) for options in named if options]
        candidates = list(dict.fromkeys([*diagnosed, *sorted(weak, key=lambda c: (-weak[c], c))]))

        def pool(step: str) -> list[Item]:
            if step not in self._questions:
                return [(None, (step,))] * MAX_ANSWERS
            # Questions on the target count towards its own step. Missed ones come first, untaught ones last.
            left = [
                q
                for q in self._questions[step]
                if q[0] not in solved and (step == target or target not in q[1])
            ]
            left.sort(key=lambda item: (recency.get(item[0], len(missed)), not taught.issuperset(item[1])))
            return left[:MAX_ANSWERS]

        usable = islice(((step, items) for step in candidates if (items := pool(step))), CANDIDATE_STEPS)
        return Sizing(target, found.mastery, found.goal, {target: pool(target), **dict(usable)}, diagnosed)

    def _written(
        self, history: History, found: Counterfactual, practice: Practice, after: float, left: int
    ) -> Plan:
        counts, reaches = Counter(step for step, _ in practice), after >= found.goal
        path = self._path(frozenset(counts), found.target)
        steps = [Step(concept, counts[concept], review=False) for concept in path[:-1]]
        last = counts[found.target]
        steps.append(
            Step(found.target, last, review=not last or (not reaches and last == left < MAX_ANSWERS))
        )
        wrong = [position for position, answer in enumerate(history) if not answer.correct]
        evidence = set()
        for concept in path:
            positions = [position for position in wrong if concept in history[position].concepts]
            evidence.update(positions[-EVIDENCE_PER_STEP:], set(found.flips).intersection(positions))
        return Plan(
            found.target,
            found.mastery,
            after,
            found.goal,
            reaches,
            tuple(steps),
            tuple(sorted(evidence)),
            self._inferred,
        )


def _mastery(logits: np.ndarray) -> list[float]:
    return probability(logits).round(DECIMALS).tolist()


def _regrouped(flat: Iterable[Result], groups: Iterable[Collection[object]]) -> list[list[Result]]:
    results = iter(flat)
    return [list(islice(results, len(group))) for group in groups]
