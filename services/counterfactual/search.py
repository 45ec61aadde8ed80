"""The default solver: a search over binary histories for the fewest flips, nearest the target.

Estimated gains only propose sets of flips. Each set is then scored exactly. The work is bounded by
counts of rounds, so a case gets the same result in any batch and on any machine.
"""

import time
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from services.counterfactual.lockstep import run_in_lockstep
from services.counterfactual.problem import Problem, Solution

Flips = frozenset[int]  # columns

DEADLINE = 10.0  # seconds a case; a safety net, hundreds of times the usual need
GROWING_ROUNDS = 8
SHRINKING_ROUNDS = 8


class Gains(NamedTuple):
    """Asks what each answer is estimated to add, at this set of flips."""

    flips: Flips


Routine = Generator[Gains | list[Flips], Any, None]


class DeadlinePassedError(Exception):
    pass


def search(problem: Problem, deadline: float = DEADLINE) -> list[Solution]:
    """With no valid set a solution has no flips. Past the deadline it has the best set so far."""
    expiry = time.monotonic() + deadline * len(problem.cases)

    def responses(rows: list[int], sets: list[Flips]) -> np.ndarray:
        flipped = problem.responses[rows]
        flipped[
            np.repeat(np.arange(len(sets)), [*map(len, sets)]), [column for s in sets for column in s]
        ] = True
        return flipped

    def answer(questions: dict[int, Any]) -> dict[int, np.ndarray]:
        if time.monotonic() > expiry:
            raise DeadlinePassedError
        if rows := [row for row, question in questions.items() if isinstance(question, Gains)]:
            gains = problem.probe.gains(
                np.array(rows), responses(rows, [questions[row].flips for row in rows])
            )
            return dict(zip(rows, gains, strict=True))
        rows = [row for row, sets in questions.items() for _ in sets]
        sets = [flips for sets in questions.values() for flips in sets]
        logits = problem.probe.exact(np.array(rows), responses(rows, sets))
        ends = np.cumsum([*map(len, questions.values())])
        return dict(zip(questions, np.split(logits, ends[:-1]), strict=True))

    present = problem.probe.exact(problem.rows, problem.responses)
    searches = [CaseSearch(problem, row, logit) for row, logit in enumerate(present)]
    with suppress(DeadlinePassedError):
        run_in_lockstep([case.run() for case in searches], answer)
    return [case.solution() for case in searches]


class CaseSearch:
    def __init__(self, problem: Problem, row: int, present: float) -> None:
        self._problem, self._row = problem, row
        self._goal = problem.goals[row]
        self._columns = np.flatnonzero(problem.actionable[row])[::-1]  # latest first, which wins ties
        self._logits: dict[Flips, float] = {frozenset(): present}
        self._best: Flips | None = frozenset() if present > self._goal else None
        self._gains = np.zeros(0)
        self._finished = False

    def run(self) -> Routine:
        if self._best is None and len(self._columns):
            yield from self._grow()
        if self._best:
            yield from self._shrink()
            yield from self._move_nearer()
            yield from self._prune()
        self._finished = True

    def solution(self) -> Solution:
        flips = self._best or frozenset()
        return self._problem.solution(self._row, flips, self._logits[flips], timed_out=not self._finished)

    def _grow(self) -> Routine:
        """Climbs until some set is valid. Flipping everything is tried before giving up."""
        anchor: Flips = frozenset()
        for round_ in range(GROWING_ROUNDS):
            self._gains = yield Gains(anchor)
            helpful = int((self._gains[self._columns] > 0).sum())
            size = min(self._estimated_size(anchor), helpful)
            sizes = {min(max(round(size * factor), 1), helpful) for factor in (0.7, 1, 1.4, 2)} | {
                min(size + 1, helpful)
            }
            proposals = [flips for count in sorted(sizes) for flips in self._proposals(anchor, count)]
            if round_ or size == helpful:
                proposals.append(frozenset(self._columns.tolist()))
            yield from self._score(proposals)
            highest = max(self._logits, key=self._logits.__getitem__)
            if self._best or (round_ and self._logits[highest] < self._logits[anchor] + 0.003):
                return
            anchor = highest

    def _shrink(self) -> Routine:
        anchors: set[Flips] = set()
        for _ in range(SHRINKING_ROUNDS):
            assert self._best
            count = len(self._best) - 1
            if not count:
                return
            smaller = [flips for flips in self._logits if len(flips) == count]
            anchor = max(smaller, key=self._logits.__getitem__) if smaller else self._best
            if anchor in anchors:
                return
            anchors.add(anchor)
            self._gains = yield Gains(anchor)
            size = min(self._estimated_size(anchor), count)
            sizes = sorted({size, min(size + 1, count), (size + count) // 2, count})
            yield from self._score(flips for size in sizes for flips in self._proposals(anchor, size))

    def _move_nearer(self) -> Routine:
        """Tries to trade flips for as many that lie nearer the target."""
        for _ in range(2):
            best = self._best
            assert best
            slack = self._logits[best] - self._goal
            farthest = sorted(
                (c for c in sorted(best) if self._distance([c])), key=lambda c: -self._distance([c])
            )
            trades = [
                best - {out} | {into}
                for out in farthest[:3]
                for into in self._ranked()[: len(best) + 8]
                if into not in best and self._gains[out] - self._gains[into] < 1.2 * slack
            ]
            distance = self._distance(best)
            yield from self._score(
                sorted((t for t in trades if self._distance(t) < distance), key=self._distance)[:4]
            )
            if self._best == best:
                return

    def _prune(self) -> Routine:
        """Ends only when undoing any one flip has been seen to miss the goal."""
        while best := self._best:
            yield from self._score(best - {column} for column in sorted(best))
            if self._best == best:
                return
            spare = sorted(best, key=lambda column: (-self._logits[best - {column}], column))
            losses = np.cumsum([self._logits[best] - self._logits[best - {column}] for column in spare])
            count = int((losses < self._logits[best] - self._goal).sum())
            yield from self._score(best - set(spare[:number]) for number in range(2, count + 1))

    def _ranked(self) -> list[int]:
        return self._columns[np.argsort(-self._gains[self._columns], kind="stable")].tolist()

    def _estimated_size(self, anchor: Flips) -> int:
        """How many of the best flips would reach the goal, if gains simply added up."""
        totals = (
            self._gains[self._ranked()].cumsum() + self._logits[anchor] - self._gains[sorted(anchor)].sum()
        )
        return int(np.argmax(totals > self._goal)) + 1 if totals.max() > self._goal else len(totals)

    def _proposals(self, anchor: Flips, size: int) -> list[Flips]:
        """Sets of this size, from the best by estimate back towards the anchor, where estimates are sound."""
        ranked = self._ranked()
        inside, outside = [c for c in ranked if c in anchor], [c for c in ranked if c not in anchor]
        fewest, most = sum(column in anchor for column in ranked[:size]), min(size, len(inside))
        kept = sorted({fewest, (fewest + most) // 2, max(most - 1, fewest), most})
        sets = [frozenset(inside[:count] + outside[: size - count]) for count in kept]
        if 0 < size <= 3:
            sets += [frozenset([*ranked[: size - 1], other]) for other in ranked[size : size + 3]]
        return sets

    def _score(self, sets: Iterable[Flips]) -> Routine:
        if new := [flips for flips in dict.fromkeys(sets) if flips not in self._logits]:
            logits = yield new
            self._logits.update(zip(new, logits.tolist(), strict=True))
            valid = [
                flips
                for flips in (self._best, *new)
                if flips is not None and self._logits[flips] > self._goal
            ]
            fewest = min(map(len, valid), default=0)
            rivals = [flips for flips in valid if len(flips) == fewest]
            self._best = min(rivals, key=lambda f: (self._distance(f), -self._logits[f]), default=None)

    def _distance(self, flips: Iterable[int]) -> float:
        """The paper's concept loss: the distance of each changed concept from the target."""
        return sum(dict(self._problem.concept(self._row, column) for column in flips).values())
