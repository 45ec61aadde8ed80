"""Fit the preset risk model on OULAD, and write its file: `python -m benchmarks.fit_risk_preset`."""

from collections.abc import Callable, Collection
from functools import cache

import numpy as np

from benchmarks.degraded_runs import answers_alone, shortened, thinned, with_quizzes, without_marks
from benchmarks.weekly_runs import RUNS, run_of
from services.core.runs import Run
from services.risk.examples import Example, examples_from, fit_weights
from services.risk.preset import PRESET_FILE
from services.risk.ranking import FEATURES, KNOTS, Evidence, RankingModel

# Each set of weights learns from three versions of every run, so as not to lean on OULAD's own traffic.
VERSIONS: dict[Evidence, list[Callable[[Run], Run]]] = {
    "activity": [
        without_marks,
        lambda run: thinned(without_marks(run)),
        lambda run: shortened(without_marks(run)),
    ],
    "answers": [with_quizzes, answers_alone, lambda run: shortened(with_quizzes(run))],
    "work": [lambda run: run, lambda run: with_quizzes(run, every=2), shortened],
}
PENALTY = 30.0
HEADER = f"""\
# The preset risk model. `python -m benchmarks.fit_risk_preset` writes this file; docs/risk.md explains it.
#
# Fitted on modules {", ".join(RUNS)} of the Open University Learning Analytics Dataset (OULAD):
# Kuzilek, Hlosta and Zdrahal, 2017, CC BY 4.0.
#
# There is a table for each kind of evidence that a class can have. A feature's four weights hold at
# {", ".join(f"{knot:.0%}" for knot in KNOTS)} of the course. Each is the log odds of not passing that a
# student gains for being one unit under the class's mean.
"""


@cache
def examples_of(module: str, evidence: Evidence) -> list[Example]:
    runs = (version(run_of(module, name)) for name in RUNS[module] for version in VERSIONS[evidence])
    return [each for run in runs for each in examples_from(run)]


def fit_preset(modules: Collection[str]) -> RankingModel:
    zeros = np.zeros((len(FEATURES), len(KNOTS)))
    weights = {}
    for evidence in VERSIONS:
        examples = [each for module in modules for each in examples_of(module, evidence)]
        weights[evidence] = fit_weights(examples, zeros, PENALTY).round(2)
    return RankingModel(weights)


def as_toml(model: RankingModel) -> str:
    lines = [HEADER]
    for evidence, weights in model.weights.items():
        rows = [f"{name} = {row.tolist()}" for name, row in zip(FEATURES, weights, strict=True) if row.any()]
        lines += [f"[{evidence}]", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PRESET_FILE.write_text(as_toml(fit_preset(RUNS)), encoding="utf-8")
    print(f"Wrote {PRESET_FILE}")
