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
MIN_GAIN = 0.002  # of mastery; an answer that adds less is padding
HEADROOM = 0.08  # over the goal where it can be had, so that the plan outlasts a retraining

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
        self._target, self._goal, self._aim = found.target, found.goal, found.goal + HEADROOM
        self._drills = {step: tuple((step, item) for item in pool) for step, pool in pools.items() if pool}
        self._diagnosed, self._required = diagnosed, required
        self._mastery: dict[Practice, float] = {(): found.mastery}

    def run(self) -> SizingRoutine[tuple[Practice, float]]:
        """Find the plan's practice, and the mastery that it leads to."""
        start = yield from self._repair_prerequisites()
        kept = Counter([self._target, *(step for step, _ in start)])  # the fewest answers on each step
        best = yield from self._drill_target(start)
        first_choice, any_step = [*sorted(kept), *self._diagnosed], self._drills
        for steps in (first_choice, any_step):
            if self._mastery[best] < self._goal:
                best = yield from self._climb(best, [step for step in steps if step in self._drills], kept)
        best = yield from self._trim(best, kept)
        return best, self._mastery[best]

    def _repair_prerequisites(self) -> SizingRoutine[Practice]:
        """Set a few answers on each required step, unless they would lower the prediction."""
        practice: Practice = ()
        for step in self._required[: MAX_STEPS - 1]:
            unused = (pick for pick in self._drills[step] if _is_new(pick[1], practice))
            longer = (*practice, *islice(unused, REPAIRING_ANSWERS))
            yield from self._score([longer])
            if self._gain(longer) >= 0:
                practice = longer
        return practice

    def _drill_target(self, start: Practice) -> SizingRoutine[Practice]:
        """Add the fewest answers on the target that reach the aim, or else the number that helps most."""
        whole = (start + self._drills.get(self._target, ()))[:MAX_ANSWERS]
        options = [whole[:count] for count in range(min(len(start) + 1, len(whole)), len(whole) + 1)]
        yield from self._score(options)
        helping = [practice for practice in options if self._gain(practice) >= 0]
        return max(helping, key=lambda practice: min(self._mastery[practice], self._aim), default=())

    def _climb(self, best: Practice, steps: Sequence[str], kept: Counter[str]) -> SizingRoutine[Practice]:
        """Keep adding the answer that helps most. Once the plan is full, it replaces another."""
        while self._mastery[best] < self._aim:
            with_room = _with_one_fewer(best, kept) if len(best) == MAX_ANSWERS else [best]
            options = [longer for practice in with_room for longer in self._with_one_more(practice, steps)]
            yield from self._score(options)
            better = max(options, key=self._gain, default=best)
            if self._gain(better) < self._gain(best) + MIN_GAIN:
                break
            best = better
        return best

    def _trim(self, best: Practice, kept: Counter[str]) -> SizingRoutine[Practice]:
        """Drop answers that the aim does not need, or that add almost nothing."""
        while True:
            options, level = _with_one_fewer(best, kept), self._mastery[best]
            yield from self._score(options)
            floor = self._goal if level >= self._goal else self._mastery[()]
            enough = self._aim if level >= self._aim else max(level - MIN_GAIN, floor)
            if not (spare := [option for option in options if self._mastery[option] >= enough]):
                return best
            best = max(spare, key=self._gain)

    def _with_one_more(self, practice: Practice, steps: Sequence[str]) -> Iterator[Practice]:
        """Yield the practice with the next unused question of each step that has room in the plan."""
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
    """List the practice without each step's last answer, unless that leaves fewer than `kept`."""
    last = {step: number for number, (step, _) in enumerate(practice)}
    counts = Counter(step for step, _ in practice)
    return [practice[:n] + practice[n + 1 :] for step, n in last.items() if counts[step] > kept[step]]


def _is_new(item: Item, practice: Practice) -> bool:
    return item[0] is None or all(item != used for _, used in practice)
