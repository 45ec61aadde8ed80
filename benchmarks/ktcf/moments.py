"""Students just after a wrong answer, their plans, and intervals over them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.intervals import estimate
from benchmarks.ktcf.suite import split
from services.core.advice import MAX_OPEN_PLANS
from services.core.learning import History, Need, Plan, Trace
from services.counterfactual import Planner


class Moment(NamedTuple):
    student: str
    past: History
    future: History


def moments(name: str, each: int = 1) -> list[Moment]:
    """Each test student just after up to `each` of their wrong answers, taken at random."""
    random, found = np.random.default_rng(0), []
    for student, history in split(name).test.items():
        if wrong := [at + 1 for at, answer in enumerate(history) if not answer.correct]:
            cuts = sorted({random.choice(wrong) for _ in range(each)})
            found += [Moment(student, history[:cut], history[cut:]) for cut in cuts]
    return found


def opened(_: Moment, trace: Trace) -> Sequence[Need]:
    return trace.needs[:MAX_OPEN_PLANS]


def planned(
    planner: Planner, when: Sequence[Moment], wanted: Callable[[Moment, Trace], Sequence[Need]] = opened
) -> list[tuple[Moment, Trace, Plan]]:
    histories = [moment.past for moment in when]
    traces = planner.trace(histories)
    plans = planner.plan(histories, planner.explain(histories, [*map(wanted, when, traces)]))
    return [
        (moment, trace, plan) for moment, trace, own in zip(when, traces, plans, strict=True) for plan in own
    ]


def mean(when: Sequence[Moment], values: Sequence[float]) -> str:
    rows = pd.DataFrame({"student": [moment.student for moment in when], "value": values, "one": 1})
    return estimate(rows, lambda sums: sums["value"] / sums["one"])
