"""Sizing a plan: the correct answers that the model needs to see appended to the real history."""

from collections import Counter
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from typing import Any

from services.core.learning import Counterfactual
from services.tracing.items import Item

MAX_STEPS = 5
MAX_ANSWERS = 15
LEAST_GAIN = 0.002  # of mastery; an answer that adds less is padding

Practice = tuple[tuple[str, Item], ...]
"""Correct answers to give, each as its step's concept and the item answered."""

Routine = Generator[list[Practice], Any, None]


class Sizing:
    """The search for one plan. It yields lists of practice, and is sent the mastery that each leads to.

    `pools` holds the items left to get right on the target and on each candidate step. `diagnosed`
    steps get the first try, and those of them that are `failing` themselves stay in any case.
    """

    def __init__(
        self,
        found: Counterfactual,
        pools: Mapping[str, Sequence[Item]],
        diagnosed: Sequence[str],
        failing: Collection[str],
    ) -> None:
        self._target, self._goal = found.target, found.goal
        self._drills = {step: tuple((step, item) for item in pool) for step, pool in pools.items() if pool}
        self._diagnosed, self._failing = diagnosed, failing
        self._mastery: dict[Practice, float] = {(): found.mastery}

    def run(self) -> Generator[list[Practice], Any, tuple[Practice, float]]:
        drills = self._drills
        yield from self._score(drill[:count] for drill in drills.values() for count in (1, len(drill)))
        kept = [s for s in self._diagnosed if s in self._failing and self._gain(drills[s][:1]) >= 0]
        kept = [*kept[: MAX_STEPS - 1], self._target]
        useful = [s for s in drills if s not in kept and self._gain(drills[s][:1]) >= LEAST_GAIN]
        useful.sort(key=lambda step: -self._gain(drills[step]))
        named = [step for step in useful if step in self._diagnosed][: MAX_STEPS - len(kept)]
        best: Practice = ()
        for extra, seeded in ((named, named), (useful[: MAX_STEPS - len(kept)], [])):
            order = self._order([drills[step] for step in kept + extra if step in drills], kept + seeded)
            least = len({step for step, _ in order}.intersection(kept))
            prefixes = [order[:count] for count in range(least, len(order) + 1)]
            yield from self._score(prefixes)
            if reaching := [prefix for prefix in prefixes if self._mastery[prefix] >= self._goal]:
                best = reaching[0]
                break
            helping = [practice for practice in (best, *prefixes) if practice and self._gain(practice) >= 0]
            best = max(helping, key=lambda p: self._gain(p) - LEAST_GAIN * len(p), default=())
        while True:
            options = _with_one_fewer(best, kept)
            yield from self._score(options)
            reached = self._mastery[best] >= self._goal
            enough = self._goal if reached else max(self._mastery[best] - LEAST_GAIN, self._mastery[()])
            if not (spare := [option for option in options if self._mastery[option] >= enough]):
                return best, self._mastery[best]
            best = max(spare, key=self._gain)

    def _order(self, drills: list[Practice], first: Sequence[str]) -> Practice:
        """One answer on each step in `first`, then the rest by estimated gain, with no question twice."""
        ranked = []
        for drill in drills:
            opening, later = self._gain(drill[:1]), len(drill) - 1
            average = (self._gain(drill) - opening) / max(later, 1)
            for number, pick in enumerate(drill):
                # Returns diminish: later answers share their gain along a falling line.
                falling = 2 * average * (len(drill) - number) / len(drill)
                gain = min(opening, falling) if number else opening
                rank = first.index(pick[0]) if pick[0] in first and not number else len(first)
                ranked.append((rank, -gain, number, pick))
        order, used = [], set()
        for *_, (step, item) in sorted(ranked, key=lambda entry: entry[:3]):
            if item[0] is None or item[0] not in used:
                order.append((step, item))
                used.add(item[0])
        return tuple(order[:MAX_ANSWERS])

    def _gain(self, practice: Practice) -> float:
        return self._mastery[practice] - self._mastery[()]

    def _score(self, options: Iterable[Practice]) -> Routine:
        if new := [practice for practice in dict.fromkeys(options) if practice not in self._mastery]:
            self._mastery.update(zip(new, (yield new), strict=True))


def _with_one_fewer(practice: Practice, kept: Collection[str]) -> list[Practice]:
    """Each step without its last answer, unless that is the only answer of a step that must stay."""
    last = {step: number for number, (step, _) in enumerate(practice)}
    counts = Counter(step for step, _ in practice)
    return [
        practice[:n] + practice[n + 1 :] for step, n in last.items() if counts[step] > 1 or step not in kept
    ]
