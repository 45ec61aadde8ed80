"""Sizing a plan: the correct answers that the model needs to see appended to the real history."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from services.core.learning import Counterfactual
from services.tracing.items import Item

MAX_STEPS = 5
MAX_ANSWERS = 15
REPAIRING_ANSWERS = 2  # on a failing prerequisite: enough that two of its last three are right
LEAST_GAIN = 0.002  # of mastery; an answer that adds less is padding
SPARE = 0.08  # over the goal where it can be had, so that the plan outlasts a retraining

Practice = tuple[tuple[str, Item], ...]
"""Correct answers to give, each as its step's concept and the item answered."""

ResultT = TypeVar("ResultT")
SizingRoutine = Generator[list[Practice], Any, ResultT]


class Sizing:
    """The search for one plan. It yields lists of practice, and is sent the mastery that each leads to.

    `pools` holds the items left to get right on the target and on each candidate step. `required` steps
    stay in any case. Others join only where the goal needs them, and the `diagnosed` get the first try.
    """

    def __init__(
        self,
        found: Counterfactual,
        pools: Mapping[str, Sequence[Item]],
        diagnosed: Sequence[str],
        required: Sequence[str],
    ) -> None:
        self._target, self._goal, self._aim = found.target, found.goal, found.goal + SPARE
        self._drills = {step: tuple((step, item) for item in pool) for step, pool in pools.items() if pool}
        self._diagnosed, self._required = diagnosed, required
        self._mastery: dict[Practice, float] = {(): found.mastery}

    def run(self) -> SizingRoutine[tuple[Practice, float]]:
        start: Practice = ()
        for step in self._required[: MAX_STEPS - 1]:
            unused = (pick for pick in self._drills[step] if _is_new(pick[1], start))
            longer = (*start, *islice(unused, REPAIRING_ANSWERS))
            yield from self._score([longer])
            start = longer if self._gain(longer) >= 0 else start
        kept = Counter([self._target, *(step for step, _ in start)])
        best = yield from self._drill_target(start)
        for steps in ([*sorted(kept), *self._diagnosed], self._drills):
            if self._mastery[best] < self._goal:
                best = yield from self._climb(best, [step for step in steps if step in self._drills], kept)
        best = yield from self._trim(best, kept)
        return best, self._mastery[best]

    def _drill_target(self, start: Practice) -> SizingRoutine[Practice]:
        """`start` with the fewest answers on the target that reach the aim, or else with the best number."""
        whole = (start + self._drills.get(self._target, ()))[:MAX_ANSWERS]
        options = [whole[:count] for count in range(min(len(start) + 1, len(whole)), len(whole) + 1)]
        yield from self._score(options)
        helping = [practice for practice in options if self._gain(practice) >= 0]
        return max(helping, key=lambda practice: min(self._mastery[practice], self._aim), default=())

    def _climb(self, best: Practice, steps: Sequence[str], kept: Counter[str]) -> SizingRoutine[Practice]:
        """Adds the answer that helps most, in place of another once the plan is full, while one helps."""
        while self._mastery[best] < self._aim:
            roomy = _with_one_fewer(best, kept) if len(best) == MAX_ANSWERS else [best]
            options = [longer for practice in roomy for longer in self._with_one_more(practice, steps)]
            yield from self._score(options)
            better = max(options, key=self._gain, default=best)
            if self._gain(better) < self._gain(best) + LEAST_GAIN:
                break
            best = better
        return best

    def _trim(self, best: Practice, kept: Counter[str]) -> SizingRoutine[Practice]:
        """Drops answers that the aim does not need, or that add almost nothing."""
        while True:
            options, level = _with_one_fewer(best, kept), self._mastery[best]
            yield from self._score(options)
            floor = self._goal if level >= self._goal else self._mastery[()]
            enough = self._aim if level >= self._aim else max(level - LEAST_GAIN, floor)
            if not (spare := [option for option in options if self._mastery[option] >= enough]):
                return best
            best = max(spare, key=self._gain)

    def _with_one_more(self, practice: Practice, steps: Sequence[str]) -> Iterator[Practice]:
        present = {self._target, *(step for step, _ in practice)}
        for step in steps:
            if step in present or len(present) < MAX_STEPS:
                unused = (pick for pick in self._drills[step] if _is_new(pick[1], practice))
                yield from ((*practice, pick) for pick in islice(unused, 1))

    def _gain(self, practice: Practice) -> float:
        return self._mastery[practice] - self._mastery[()]

    def _score(self, options: Iterable[Practice]) -> SizingRoutine[None]:
        if new := [practice for practice in dict.fromkeys(options) if practice not in self._mastery]:
            self._mastery.update(zip(new, (yield new), strict=True))


def _with_one_fewer(practice: Practice, kept: Counter[str]) -> list[Practice]:
    """Each step without its last answer, unless that leaves it fewer than must be `kept`."""
    last = {step: number for number, (step, _) in enumerate(practice)}
    counts = Counter(step for step, _ in practice)
    return [practice[:n] + practice[n + 1 :] for step, n in last.items() if counts[step] > kept[step]]


def _is_new(item: Item, practice: Practice) -> bool:
    return item[0] is None or all(item != used for _, used in practice)
