"""The search for one case: the fewest flips that reach the goal, and among those the nearest to the target.

Estimated gains only propose sets of flips; each set is then scored exactly. Counts of rounds bound
the work, so a case gets the same result in any batch.
"""

from collections.abc import Generator, Iterable
from functools import cache, partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from services.counterfactual.problem import Problem, Solution

Flips = frozenset[int]  # columns
NO_FLIPS: Flips = frozenset()

ROUNDS = 8  # at most, in each phase of the search
FEW, MANY = 3, 8  # flips in a small set, and in a large one
RECENT = 6  # the latest wrong answers, each tried alone
RUNS = ((2, 3, 5), (8, 14), (24, 40))  # lengths of the runs of latest wrong answers tried in each round
# Most flips are recent, so gains are estimated for this many answers, and this many more for each flip.
DEPTH, DEPTH_PER_FLIP = 16, 3
ESTIMATE_ERROR = 0.25  # how far an estimate may be out, as a share of the gains that it adds up
NEAR_MISS = 0.3  # a set is worth improving if it misses the goal by less than this share of a flip
WITHIN_REACH = 0.5  # logits; a set this near the goal is worth a full estimate before giving up
MAX_SYNERGY = 3  # flips together may gain up to this many times their sum


class GainsRequest(NamedTuple):
    """Asks what each of the last `depth` answers is estimated to add, at this set of flips."""

    flips: Flips
    depth: int


SearchRoutine = Generator[GainsRequest | list[Flips], Any, None]


class CaseSearch:
    """The search for one case, as a routine that asks for its model calls.

    `run` yields a `GainsRequest` and is sent the gains, or yields sets of flips and is sent their logits.
    """

    def __init__(self, problem: Problem, row: int, present: float) -> None:
        self._problem, self._row = problem, row
        self._goal = problem.goals[row]
        self._flippable = np.flatnonzero(problem.actionable[row])[::-1]  # latest first, which wins ties
        self._concept = cache(partial(problem.concept, row))
        self._width = problem.responses.shape[1]
        self._logits: dict[Flips, float] = {NO_FLIPS: present}
        self._best = NO_FLIPS  # the best valid set so far
        self._anchor = NO_FLIPS  # where the gains were estimated
        self._gains: list[float] = []  # of each column, at the anchor
        self._ranked: list[int] = []  # the flippable columns, by falling gain
        self._finished = False

    def run(self) -> SearchRoutine:
        if self._logits[NO_FLIPS] <= self._goal:
            if len(self._flippable) <= FEW:
                yield from self._try_all()
            else:
                yield from self._explore()
        self._finished = True

    def solution(self) -> Solution:
        logit = self._logits[self._best]
        return self._problem.solution(self._row, self._best, logit, timed_out=not self._finished)

    def _try_all(self) -> SearchRoutine:
        """Score every set of flips, where there are only a few."""
        columns = self._flippable.tolist()
        yield from self._score(frozenset(f) for size in range(FEW) for f in combinations(columns, size + 1))

    def _explore(self) -> SearchRoutine:
        """Find a valid set, and then make it smaller and nearer to the target."""
        yield from self._grow()
        if not self._best:
            yield from self._climb()
        if self._best:
            yield from self._drop_in_bulk()
            yield from self._shrink()
            yield from self._move_nearer()
            yield from self._prune()

    def _grow(self) -> SearchRoutine:
        """Seek a valid set by adding the flips of highest estimated gain.

        Runs of the latest wrong answers are tried too, since they can gain more than their sum.
        """
        anchor = NO_FLIPS
        latest = self._flippable.tolist()
        yield from self._score(frozenset([column]) for column in latest[:RECENT])
        if self._best and not self._concept_loss(self._best):
            return
        for runs in RUNS:
            yield from self._estimate_at(anchor, DEPTH + DEPTH_PER_FLIP * len(anchor))
            helpful = max(sum(self._gains[column] > 0 for column in self._ranked), 1)
            size = self._estimated_size(self._ranked) or helpful
            sizes = range(size - 1, size + 2) if size <= FEW else (size * 3 // 4, size, size * 4 // 3)
            sets = [frozenset(self._ranked[: min(max(count, 1), helpful)]) for count in sizes]
            sets += [frozenset(latest[:count]) for count in runs]
            if anchor:
                unflipped = [column for column in self._ranked if column not in anchor]
                sets += [anchor | {column} for column in unflipped[:2]]
            else:
                sets += [frozenset([column]) for column in self._ranked[:FEW]]
            yield from self._score(flips for flips in sets if not self._best or len(flips) == 1)
            anchor = self._highest_scoring()
            tried_whole_run, stalled = len(latest) <= runs[-1], anchor == self._anchor
            if self._best or tried_whole_run or stalled:
                return

    def _climb(self) -> SearchRoutine:
        """Seek the highest prediction at any cost in flips, giving up only after flipping everything."""
        everything = frozenset(self._flippable.tolist())
        anchor = everything - {column for column in self._ranked if self._gains[column] < 0}
        for _ in range(ROUNDS):
            yield from self._estimate_at(anchor, self._width)
            moves = [column for column in self._ranked if (self._gains[column] > 0) != (column in anchor)]
            moves.sort(key=lambda column: -abs(self._gains[column]))
            upper_bound = self._logits[anchor] + MAX_SYNERGY * sum(
                abs(self._gains[column]) for column in moves
            )
            for counts in ((len(moves) // 2, len(moves)), (1, len(moves) // 4)):
                if upper_bound > self._goal and not self._best:
                    yield from self._score(anchor.symmetric_difference(moves[:count]) for count in counts)
                if self._highest_scoring() != anchor:
                    break
            anchor = self._highest_scoring()
            out_of_reach = upper_bound < self._goal and self._logits[anchor] < self._goal - WITHIN_REACH
            if self._best or anchor == self._anchor or out_of_reach:
                break
        if not self._best:
            yield from self._score([everything])

    def _drop_in_bulk(self) -> SearchRoutine:
        """Drop many flips from a large set: first the oldest, then those estimated to add least."""
        best = self._best
        if len(best) > MANY:
            latest = sorted(best, reverse=True)
            yield from self._score(frozenset(latest[: len(best) // share]) for share in (8, 4, 2))
        for _ in range(ROUNDS):
            best = self._best
            if len(best) <= MANY:
                return
            yield from self._estimate_at(best, DEPTH)
            inside = [column for column in self._ranked if column in best]
            spare = len(best) - (self._estimated_size(inside) or len(best))
            yield from self._score(frozenset(inside[: len(best) - count]) for count in _drop_counts(spare))
            if self._best == best:
                return

    def _shrink(self) -> SearchRoutine:
        """Look for a smaller valid set, around the best one or around a near miss with a flip fewer."""
        for _ in range(ROUNDS):
            if not (count := len(self._best) - 1):
                return
            size = min(self._estimated_size(self._ranked) or count, count)
            sizes = sorted({size, (size + count) // 2, count})
            yield from self._score([*self._promising(sizes), *self._recombined(count)])
            anchor = [*self._ranked_of_size(len(self._best) - 1), self._best][0]
            per_flip = (self._goal - self._logits[NO_FLIPS]) / len(self._best)
            near_miss = self._goal - self._logits[anchor] <= NEAR_MISS * per_flip
            if near_miss and len(anchor) > 1 and anchor != self._anchor:
                yield from self._estimate_at(anchor, DEPTH + DEPTH_PER_FLIP * len(anchor))
            elif len(self._best) > count:
                return

    def _move_nearer(self) -> SearchRoutine:
        """Try to trade a flip for one that lies nearer the target."""
        for _ in range(2):
            best = self._best
            margin, distance = self._logits[best] - self._goal, self._concept_loss(best)
            off_target = [column for column in sorted(best) if self._concept_loss([column])]
            farthest = sorted(off_target, key=lambda column: -self._concept_loss([column]))
            trades = [
                best - {out} | {into}
                for out in farthest[:FEW]
                for into in self._ranked[: len(best) + 8]
                if into not in best and self._gains[out] - self._gains[into] < margin
            ]
            nearer = [trade for trade in trades if self._concept_loss(trade) < distance]
            yield from self._score(sorted(nearer, key=self._concept_loss)[:FEW])
            if self._best == best:
                return

    def _prune(self) -> SearchRoutine:
        """Drop flips until undoing any one of them has been seen to miss the goal."""
        while best := self._best:
            yield from self._score(best - {column} for column in sorted(best))
            if self._best == best:
                return
            spare = sorted(best, key=lambda column: (-self._logits[best - {column}], column))
            losses = np.cumsum([self._logits[best] - self._logits[best - {column}] for column in spare])
            count = int((losses < self._logits[best] - self._goal).sum())
            yield from self._score(best - set(spare[:number]) for number in _drop_counts(count))

    def _estimate_at(self, anchor: Flips, depth: int) -> SearchRoutine:
        """Estimate the gains of the last `depth` answers with `anchor` flipped, and rank them."""
        oldest = max(min([self._width - depth, *anchor]), self._flippable[-1])
        gains = yield GainsRequest(anchor, self._width - oldest)
        self._anchor, self._gains = anchor, gains.tolist()
        self._ranked = self._flippable[np.argsort(-gains[self._flippable], kind="stable")].tolist()
        yield from self._score([anchor])

    def _estimated_size(self, ranked: list[int]) -> int | None:
        """Count how many of `ranked` would reach the goal, if gains simply added up."""
        total = self._logits[self._anchor] - self._summed_gain(self._anchor)
        for size, column in enumerate(ranked, start=1):
            total += self._gains[column]
            if total > self._goal:
                return size
        return None

    def _promising(self, sizes: Iterable[int]) -> list[Flips]:
        """Propose sets that may be valid: the best by estimate, some nearer the anchor, and runners-up."""
        anchor, ranked = self._anchor, self._ranked
        inside, outside = [c for c in ranked if c in anchor], [c for c in ranked if c not in anchor]
        sets = []
        for size in sizes:
            fewest, most = len(anchor.intersection(ranked[:size])), min(size, len(inside))
            for kept in sorted({fewest, (fewest + most + 1) // 2, most}):
                sets.append(frozenset(inside[:kept] + outside[: size - kept]))
            if size <= FEW:
                sets += [frozenset([*ranked[: size - 1], other]) for other in ranked[size : size + FEW]]

        def upper_bound(flips: Flips) -> float:
            error_bound = ESTIMATE_ERROR * sum(abs(self._gains[column]) for column in sorted(flips ^ anchor))
            return self._logits[anchor] + self._summed_gain(flips) - self._summed_gain(anchor) + error_bound

        return [flips for flips in sets if upper_bound(flips) > self._goal]

    def _recombined(self, largest: int) -> list[Flips]:
        """Propose the best small sets seen, each joined with one of the best single flips."""
        present = self._logits[NO_FLIPS]
        return [
            flips | single
            for size in range(1, min(largest, FEW))
            for flips in self._ranked_of_size(size)[:2]
            for single in self._ranked_of_size(1)[: FEW + 1]
            if self._logits[flips] + MAX_SYNERGY * (self._logits[single] - present) > self._goal
        ]

    def _score(self, sets: Iterable[Flips]) -> SearchRoutine:
        """Get the logits of new sets, and keep the best valid one: smallest, then nearest, then highest."""
        if new := [flips for flips in dict.fromkeys(sets) if flips not in self._logits]:
            logits = yield new
            self._logits.update(zip(new, logits.tolist(), strict=True))
            valid = [flips for flips in (self._best, *new) if flips and self._logits[flips] > self._goal]
            fewest = min(map(len, valid), default=0)
            smallest = [flips for flips in valid if len(flips) == fewest]
            if len(smallest) > 1:
                smallest.sort(key=lambda flips: (self._concept_loss(flips), -self._logits[flips]))
            self._best = smallest[0] if smallest else NO_FLIPS

    def _highest_scoring(self) -> Flips:
        return max(self._logits, key=self._logits.__getitem__)

    def _ranked_of_size(self, size: int) -> list[Flips]:
        return sorted((flips for flips in self._logits if len(flips) == size), key=lambda f: -self._logits[f])

    def _summed_gain(self, flips: Flips) -> float:
        return sum(self._gains[column] for column in sorted(flips))

    def _concept_loss(self, flips: Iterable[int]) -> float:
        """Sum the changed concepts' distances from the target, as the paper does."""
        return sum(dict(map(self._concept, sorted(flips))).values())


def _drop_counts(most: int) -> list[int]:
    """Choose how many flips to try dropping at once, when `most` are expected to be spare."""
    return sorted({most, most * 3 // 4, most // 2, most // 4} - {0})
