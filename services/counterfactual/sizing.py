"""Sizing a plan: how many correct answers on each step the model needs to see, appended to the real history."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any

from services.tracing.items import Item

MAX_STEPS = 5
MAX_ANSWERS = 15
LEAST_GAIN = 0.002  # of mastery; an answer that adds less is padding

Practice = tuple[tuple[str, Item], ...]
"""Correct answers to give, each as its step's concept and the item answered."""

Routine = Generator[list[Practice], Any, None]


class Sizing:
    """The search for one plan. It yields lists of practice, and is sent the mastery that each leads to.

    `pools` holds the items left to get right on the target and on each candidate step, and
    `diagnosed` the candidates that the counterfactual named.
    """

    def __init__(
        self,
        target: str,
        mastery: float,
        goal: float,
        pools: Mapping[str, Sequence[Item]],
        diagnosed: Sequence[str],
    ) -> None:
        self.pools = pools
        self._target, self._goal, self._diagnosed = target, goal, diagnosed
        self._mastery: dict[Practice, float] = {(): mastery}

    def run(self) -> Generator[list[Practice], Any, tuple[Practice, float]]:
        drills = {step: tuple((step, item) for item in pool) for step, pool in self.pools.items() if pool}
        yield from self._score(drill[:count] for drill in drills.values() for count in (1, len(drill)))
        useful = [
            step for step in drills if step != self._target and self._gain(drills[step][:1]) >= LEAST_GAIN
        ]
        useful.sort(key=lambda step: -self._gain(drills[step]))
        diagnosed = [step for step in useful if step in self._diagnosed][: MAX_STEPS - 1]
        best: Practice = ()
        # The counterfactual's own concepts get the first try, each with one answer to begin with.
        for steps, seeded in ((diagnosed, diagnosed), (useful[: MAX_STEPS - 1], [])):
            order = self._order(
                [drills[s] for s in (self._target, *steps) if s in drills], [self._target, *seeded]
            )
            prefixes = [order[:count] for count in range(1, len(order) + 1)]
            yield from self._score(prefixes)
            if reaching := [prefix for prefix in prefixes if self._mastery[prefix] >= self._goal]:
                best = reaching[0]
                break
            best = max(
                [best, *prefixes], key=lambda practice: self._gain(practice) - LEAST_GAIN * len(practice)
            )
        while True:
            options = self._with_one_fewer(best)
            yield from self._score(options)
            enough = min(self._goal, self._mastery[best] - LEAST_GAIN * (self._mastery[best] < self._goal))
            if not (spare := [option for option in options if self._mastery[option] >= enough]):
                return best, self._mastery[best]
            best = max(spare, key=self._gain)

    def _order(self, drills: list[Practice], first: Sequence[str]) -> Practice:
        """One answer on each step in `first`, then the rest by their estimated gain, with no question twice."""
        ranked = []
        for drill in drills:
            opening, later = self._gain(drill[:1]), len(drill) - 1
            average = (self._gain(drill) - opening) / max(later, 1)
            for number, pick in enumerate(drill):
                # Returns diminish: later answers share their gain along a falling line.
                gain = min(opening, average * 2 * (len(drill) - number) / len(drill)) if number else opening
                rank = first.index(pick[0]) if pick[0] in first and not number else len(first)
                ranked.append((rank, -gain, number, pick))
        order, used = [], set()
        for *_, (step, item) in sorted(ranked, key=lambda entry: entry[:3]):
            if item[0] is None or item[0] not in used:
                order.append((step, item))
                used.add(item[0])
        return tuple(order[:MAX_ANSWERS])

    def _with_one_fewer(self, practice: Practice) -> list[Practice]:
        """Each step without its last answer. The target keeps its first, which confirms the plan."""
        last = {step: number for number, (step, _) in enumerate(practice)}
        return [practice[:n] + practice[n + 1 :] for step, n in last.items() if n or step != self._target]

    def _gain(self, practice: Practice) -> float:
        return self._mastery[practice] - self._mastery[()]

    def _score(self, options: Iterable[Practice]) -> Routine:
        if new := [practice for practice in dict.fromkeys(options) if practice not in self._mastery]:
            self._mastery.update(zip(new, (yield new), strict=True))
