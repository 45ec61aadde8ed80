"""KTCF's problem, for a batch of students: which answers to change so that a prediction crosses a goal."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from services.core.learning import History
from services.counterfactual.graph import ConceptGraph
from services.tracing import Probe, TracingModel
from services.tracing.devices import one_thread
from services.tracing.items import Neighbours, typical


@dataclass(frozen=True)
class Case:
    history: History
    target: str
    goal: float = 0.5  # the prediction must exceed this
    locked: Collection[int] = ()  # positions that must not change


@dataclass(frozen=True)
class Solution:
    valid: bool  # judged on the binary history
    flips: tuple[int, ...]  # positions in the history
    probability: float  # the prediction with those flips
    timed_out: bool = False  # the deadline passed, so a smaller or a valid solution may exist


class Problem:
    """A batch of cases, ready for a solver.

    Arrays are [cases, columns], with each case's latest answer in the last column.
    """

    @one_thread()
    def __init__(
        self, model: TracingModel, cases: Sequence[Case], graph: ConceptGraph, neighbours: Neighbours
    ) -> None:
        self.cases, self.graph = cases, graph
        targets = [typical(case.target) for case in cases]
        self.probe = Probe(model, [case.history for case in cases], targets, neighbours)
        self.responses = self.probe.responses
        self.rows = np.arange(len(cases))
        goals = np.array([case.goal for case in cases])
        self.goals = np.log(goals / (1 - goals))
        self.offsets = [len(case.history) - self.responses.shape[1] for case in cases]
        self.unlocked = self.probe.answered.copy()
        for row, (case, offset) in enumerate(zip(cases, self.offsets, strict=True)):
            self.unlocked[row, [position - offset for position in case.locked if position >= offset]] = False
        self.actionable = self.unlocked & ~self.responses

    def concept(self, row: int, column: int) -> tuple[str, float]:
        """Find which of an answer's concepts is nearest to the target, and its distance."""
        case = self.cases[row]
        concept = nearest_concept(self.graph, case.history[column + self.offsets[row]].concepts, case.target)
        return concept, self.graph.distance(concept, case.target)

    def solution(
        self, row: int, columns: Collection[int], logit: float, *, timed_out: bool = False
    ) -> Solution:
        flips = tuple(sorted(int(column) + self.offsets[row] for column in columns))
        return Solution(bool(logit > self.goals[row]), flips, float(probability(logit)), timed_out)

    @one_thread()
    def judge(self, responses: np.ndarray) -> list[Solution]:
        """Score a binary history for each case, and describe it as a solution."""
        logits = self.probe.exact(self.rows, responses)
        changed = responses != self.responses
        return [self.solution(row, np.flatnonzero(changed[row]), logits[row]) for row in range(len(changed))]


def nearest_concept(graph: ConceptGraph, concepts: Sequence[str], target: str) -> str:
    if len(concepts) == 1:
        return concepts[0]
    return min(concepts, key=lambda concept: graph.distance(concept, target))


def probability(logits: np.ndarray | float) -> np.ndarray:
    """Apply the sigmoid, in a form that cannot overflow."""
    return (1 + np.tanh(np.asarray(logits) / 2)) / 2
