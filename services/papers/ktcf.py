"""The KTCF paper's experiment: its choice of cases, and its measures."""

import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from services.core.errors import NotEnoughDataError
from services.core.learning import History, Syllabus
from services.core.progress import Progress
from services.counterfactual.graph import ConceptGraph
from services.counterfactual.paths import order_path
from services.counterfactual.problem import Case, Problem, Solution, nearest_concept
from services.counterfactual.solvers import Solver, solve
from services.tracing import TracingModel
from services.tracing.relations import find_neighbours, links_in_use

CASES = 200
WRONG_PERCENT = 45
MIN_STUDENTS = 20
LONGEST_HISTORY = 199  # with the target, one of pyKT's windows
SCREENING_SIZE = 16
TABLE_METHODS = ("wachter", "dice", "ktcf-rn", "ktcf-rand", "ktcf-sr", "ktcf-cc", "ktcf-gs", "search")

HistoryPosition = tuple[History, int]


@dataclass(frozen=True)
class CaseMetrics:
    """One case under one solver. The paper's six metrics are the means of the first six fields."""

    validity: bool
    sparsity: int
    sparsity_rate: float
    actionability: int
    actionability_rate: float
    seconds: float
    path_unordered: float  # through the changed answers as they came
    path_greedy: float  # Algorithm 2
    path_shortest: float


class Experiment:
    def __init__(self, model: TracingModel, syllabus: Syllabus) -> None:
        self.model = model
        self.graph = ConceptGraph.from_links(links_in_use(syllabus, model.inferred_links)[0])
        self.neighbours = find_neighbours(syllabus, model.inferred_links)

    def choose_cases(self, histories: Mapping[str, History], count: int = CASES) -> tuple[list[Case], float]:
        """Choose wrong answers that the model expects to be wrong, from students with over 45% wrong.

        That share is lowered until twenty students and `count` cases qualify, and is returned.
        """
        students = [histories[key] for key in sorted(histories) if histories[key]]
        shares = [1 - np.mean([answer.correct for answer in history]) for history in students]
        for percent in range(WRONG_PERCENT, -1, -5):
            chosen = [
                history for history, share in zip(students, shares, strict=True) if share > percent / 100
            ]
            if len(chosen) >= MIN_STUDENTS or not percent:
                in_turn = chain.from_iterable(zip_longest(*map(_wrong_answers, chosen)))
                places = sorted(filter(None, in_turn), key=lambda place: -_fullness(place[1]))
                cases = list(islice(self._expected_failures(places), count))
                if len(cases) == count or (cases and not percent):
                    return cases, percent / 100
        raise NotEnoughDataError("No test student has a wrong answer that the model expects to be wrong.")

    def one_case_each(self, histories: Mapping[str, History]) -> list[Case]:
        """Choose a case from every student who has one, however well they do: the paper's Table 6."""
        found = (
            next(self._expected_failures(_wrong_answers(histories[key])), None) for key in sorted(histories)
        )
        return [case for case in found if case]

    def problem(self, cases: Sequence[Case]) -> Problem:
        return Problem(self.model, cases, self.graph, self.neighbours)

    def run(self, cases: Sequence[Case], solver: Solver, batch_size: int | None = None) -> list[CaseMetrics]:
        """Solve and measure the cases.

        They are timed singly if `batch_size` is 1, and otherwise share their total time equally.
        """
        outcomes = []
        for group in [[case] for case in cases] if batch_size == 1 else [list(cases)]:
            began = time.perf_counter()
            solutions = solve(self.model, group, self.graph, self.neighbours, solver, batch_size)
            seconds = (time.perf_counter() - began) / len(group)
            outcomes += [self._measure(*pair, seconds) for pair in zip(group, solutions, strict=True)]
        return outcomes

    def _expected_failures(self, places: Sequence[HistoryPosition]) -> Iterator[Case]:
        """Yield a case for each of these answers that the model expects to be wrong."""
        for start in range(0, len(places), SCREENING_SIZE):
            batch = [
                Case(history[max(at - LONGEST_HISTORY, 0) : at], history[at].concepts[0])
                for history, at in places[start : start + SCREENING_SIZE]
            ]
            problem = self.problem(batch)
            yield from (
                case
                for case, now in zip(batch, problem.judge(problem.responses), strict=True)
                if not now.valid
            )

    def _measure(self, case: Case, solution: Solution, seconds: float) -> CaseMetrics:
        changed = [case.history[position] for position in solution.flips]
        unactionable = sum(answer.correct for answer in changed)
        concepts = [nearest_concept(self.graph, answer.concepts, case.target) for answer in changed]
        return CaseMetrics(
            solution.valid,
            len(changed),
            len(changed) / len(case.history),
            unactionable,
            unactionable / max(len(changed), 1),
            seconds,
            self.graph.length([*concepts, case.target]),
            self.graph.length(order_path(self.graph, concepts, case.target, method="greedy")),
            self.graph.length(order_path(self.graph, concepts, case.target)),
        )


def compare_methods(
    experiment: Experiment,
    students: Mapping[str, History],
    solvers: Mapping[str, Solver],
    count: int,
    progress: Progress,
) -> dict[str, Any]:
    """Measure each solver on `count` cases from these students: the paper's Table 1."""
    cases, wrong_share = experiment.choose_cases(students, count)
    table = {}
    for done, (method, solver) in enumerate(solvers.items()):
        progress("methods", done, len(solvers))
        summary = summarise(experiment.run(cases, solver))
        table[method] = {
            name: {"mean": mean, "deviation": spread} for name, (mean, spread) in summary.items()
        }
    progress("methods", len(solvers), len(solvers))
    return {"cases": len(cases), "wrong_share": wrong_share, "methods": table}


def summarise(outcomes: Sequence[CaseMetrics]) -> dict[str, tuple[float, float]]:
    """Take the mean and standard deviation of each measure."""
    columns = {name: [getattr(outcome, name) for outcome in outcomes] for name in CaseMetrics.__annotations__}
    return {name: (float(np.mean(values)), float(np.std(values))) for name, values in columns.items()}


def _wrong_answers(history: History) -> list[HistoryPosition]:
    """List a history's wrong answers, those with the fullest window first and otherwise at random.

    The paper's cases all have a full window.
    """
    shuffled = np.random.default_rng(len(history)).permutation(len(history)).tolist()
    return [
        (history, at)
        for at in sorted(shuffled, key=lambda at: -_fullness(at))
        if at and not history[at].correct
    ]


def _fullness(position: int) -> int:
    """Grade how much of a window lies before a position, from 0 to 3."""
    return bisect_right((10, LONGEST_HISTORY // 2, LONGEST_HISTORY), position)
