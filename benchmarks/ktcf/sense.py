"""On DBE-KT22: how far plans go beyond their target, and the load on a teacher in the busiest week."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from benchmarks.ktcf.moments import mean, moments, planned
from benchmarks.ktcf.suite import print_table, split, trained
from services.core.advice import MAX_OPEN_PLANS
from services.core.learning import History
from services.counterfactual import Planner

DATA = "dbe-kt22"
DAY = 24 * 3600
CLASSES = {28: 8, 470: 2}  # students, and how many such classes


def beyond_the_target(planner: Planner) -> dict[str, Any]:
    syllabus = split(DATA).syllabus
    graph = nx.Graph(link[:2] for link in syllabus.links)
    links_apart = dict(nx.all_pairs_shortest_path_length(graph))
    when, _, plans = zip(*planned(planner, moments(DATA)), strict=True)
    steps = [(step.concept, plan.target) for plan in plans for step in plan.steps[:-1]]
    apart = Counter(min(links_apart.get(step, {}).get(target, 3), 3) for step, target in steps)
    return {
        "Plans": len(plans),
        "Go beyond the target": mean(when, [len(plan.steps) > 1 for plan in plans]),
        "Such steps": len(steps),
        "One link away": apart[1] / len(steps),
        "Two": apart[2] / len(steps),
        "Farther, but sharing a question": apart[3] / len(steps),
    }


def busiest_week(planner: Planner, histories: Mapping[str, History]) -> dict[str, float]:
    """What a teacher finds who looks once a day, in the seven days with the most wrong answers."""
    days = np.array([a.time // DAY for history in histories.values() for a in history if not a.correct])
    first = max(np.unique(days), key=lambda day: ((day <= days) & (days < day + 7)).sum())

    def open_on(day: float) -> set[tuple[str, str]]:
        known = [h[: bisect_left(h, day * DAY, key=lambda a: a.time)] for h in histories.values()]
        traces = zip(histories, planner.trace(known), strict=True)
        return {(student, need.concept) for student, t in traces for need in t.needs[:MAX_OPEN_PLANS]}

    before, *mornings = map(open_on, first + np.arange(8))
    new = set().union(*mornings) - before
    students = {student for student, _ in new}
    commonest = dict(Counter(sorted(concept for _, concept in new)).most_common(5))
    return {
        "Wrong answers": ((first <= days) & (days < first + 7)).sum(),
        "New plans": len(new),
        "Students with one": len(students),
        "Of those, per cent with one of the five commonest targets": 100
        * len({student for student, concept in new if concept in commonest})
        / len(students),
        "Open at once": max(map(len, mornings)),
    }


def load(planner: Planner, size: int, count: int) -> dict[str, Any]:
    """A class is students who began one after another. Each figure is a median, then the range."""
    everyone = sorted((split(DATA).training | split(DATA).test).items(), key=lambda pair: pair[1][0].time)
    starts = np.linspace(0, len(everyone) - size, count).astype(int)
    weeks = [busiest_week(planner, dict(everyone[start : start + size])) for start in starts]
    spread = {name: np.percentile([week[name] for week in weeks], [50, 0, 100]) for name in weeks[0]}
    return {"Classes": f"{count} of {size}"} | {
        name: "{:,.0f} ({:,.0f} to {:,.0f})".format(*values) for name, values in spread.items()
    }


def main() -> None:
    planner = Planner(trained(DATA, "dkt", paper=False), split(DATA).syllabus)
    print_table([beyond_the_target(planner)])
    print_table(load(planner, *classes) for classes in CLASSES.items())


if __name__ == "__main__":
    main()
