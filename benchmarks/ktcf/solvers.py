"""Every solver on the same models and cases: the paper's tables, the targets, and its ablation."""

import argparse
import sys
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import combinations, islice
from math import comb
from typing import Any

import numpy as np

from benchmarks.ktcf.suite import (
    FULL_DATASETS,
    NETWORKS,
    experiment,
    in_processes,
    print_table,
    remembered,
    split,
)
from services.counterfactual.gradient import INITIALISATIONS, Relaxation
from services.counterfactual.problem import Case
from services.counterfactual.solvers import METHODS, Solver
from services.papers.ktcf import CaseMetrics, Experiment, summarise

RUNS = [(name, kind) for kind in NETWORKS for name in FULL_DATASETS] + [("xes3g5m", "dkt")]
SPARSITY_WEIGHTS = (0.1, 0.03, 0.01, 0.003)
REPAIRED = {f"repaired-rn λ={weight}": Relaxation("repaired", "rn", weight) for weight in SPARSITY_WEIGHTS}
PAPER = {name: METHODS[name] for name in ("wachter", "dice", *(f"ktcf-{s}" for s in INITIALISATIONS))}
PLAIN = {name: METHODS[name] for name in ("random-half", "flip-everything")}
OTHER_STARTS = {f"repaired-{s} λ=0.01": Relaxation("repaired", s, 0.01) for s in INITIALISATIONS[1:]}
ENUMERATION_LIMIT = 50_000  # sets of one size


@cache
def cases_of(name: str, kind: str, everyone: bool) -> tuple[list[Case], float]:
    """The paper's 200 cases and the wrong share that chose them, or a case from each test student."""
    data, trial = split(name), experiment(name, kind)
    # The XES3G5M sample has 24 students, too few to take cases from the held-out ones alone.
    students = data.training | data.test if name == "xes3g5m" else data.test
    return (trial.one_case_each(students), 0) if everyone else trial.choose_cases(students)


def key(name: str, kind: str, cases: Sequence[Case], what: object) -> str:
    chosen = [(case.target, len(case.history), case.history[-1].time) for case in cases]
    return f"solver.{name}.{kind}.{zlib.crc32(repr((chosen, what)).encode()):08x}"


def outcomes(name: str, kind: str, solver: Solver, everyone: bool = False) -> list[CaseMetrics]:
    """Only Adam's results are remembered. Every other solver is run afresh."""
    cases, _ = cases_of(name, kind, everyone)
    if not isinstance(solver, Relaxation):
        return experiment(name, kind).run(cases, solver)

    def run() -> list[dict[str, Any]]:
        trial = experiment(name, kind)
        return [
            *map(asdict, trial.run(cases, solver, len(cases) if trial.model.device.type == "cuda" else 16))
        ]

    return [CaseMetrics(**fields) for fields in remembered(key(name, kind, cases, solver), run)]


def exact_minimum(trial: Experiment, case: Case, limit: int = ENUMERATION_LIMIT) -> int | None:
    """Find a case's fewest flips by trying every set of each size, while a size has at most `limit` sets."""
    problem = trial.problem([case])
    columns = np.flatnonzero(problem.actionable[0]).tolist()
    for size in range(1, len(columns) + 1):
        if comb(len(columns), size) > limit:
            break
        sets = combinations(columns[::-1], size)
        while chunk := list(islice(sets, 8192)):
            responses = problem.responses.repeat(len(chunk), axis=0)
            np.put_along_axis(responses, np.array(chunk), True, axis=1)
            if problem.probe.exact(np.zeros(len(chunk), dtype=int), responses).max() > problem.goals[0]:
                return size
    return None


def exact_minima(name: str, kind: str) -> list[int | None]:
    trial, (cases, _) = experiment(name, kind), cases_of(name, kind, False)
    return remembered(
        key(name, kind, cases, ENUMERATION_LIMIT), lambda: [exact_minimum(trial, case) for case in cases]
    )


def baselines(kind: str) -> dict[str, Solver]:
    return PAPER | REPAIRED | (OTHER_STARTS if kind == "dkt" else {}) | PLAIN


def ablations() -> dict[tuple[str, str, float], Relaxation]:
    """Figure 3's settings, by panel, line and value."""
    settings = {}
    for family in ("ktcf", "wachter", "dice"):
        for noise in (0.01, 0.05, 0.1, 0.5, 1.0):
            settings["noise", f"{family}-rn", noise] = Relaxation(family, "rn", noise=noise)
        for temperature in (0.1, 0.3, 0.5, 1.0, 2.0):
            settings["temperature", f"{family}-gs", temperature] = Relaxation(
                family, "gs", temperature=temperature
            )
    for start in ("rn", "gs"):
        for solver in (Relaxation("ktcf", start), Relaxation("repaired", start, 0.01)):
            for weight in (1e-5, 1e-4, 1e-3, 1e-2, 1e-1):
                settings["concept weight", f"{solver.family}-{start}", weight] = replace(
                    solver, concept_weight=weight
                )
    return settings


def prepare(part: str, name: str, kind: str) -> None:
    """Fills the cache with one share of the slow results."""
    if part == "exact":
        exact_minima(name, kind)
    else:
        solvers = {"cases": baselines(kind), "everyone": PAPER, "ablation": ablations()}[part]
        for solver in solvers.values():
            if isinstance(solver, Relaxation):
                outcomes(name, kind, solver, part == "everyone")
    print(f"{name} {kind}: {part} done", file=sys.stderr)


def mean(found: Sequence[CaseMetrics], measure: str, where: np.ndarray | None = None) -> float:
    values = np.array([getattr(outcome, measure) for outcome in found], dtype=float)
    return float(values.mean() if where is None else values[where].mean())


def solved(*results: Sequence[CaseMetrics]) -> np.ndarray:
    return np.all([[outcome.validity for outcome in found] for found in results], axis=0)


def targets_row(name: str, kind: str) -> dict[str, Any]:
    ours = outcomes(name, kind, METHODS["search"])
    rivals = {label: outcomes(name, kind, solver) for label, solver in baselines(kind).items()}
    masked = [found for label, found in rivals.items() if label not in ("wachter", "dice")]
    best_validity = max(mean(found, "validity") for found in masked)
    released = rivals["ktcf-rn"]
    # Its best setting is the one least favourable to us.
    repaired = max(
        (
            found
            for label, found in rivals.items()
            if label.startswith("repaired") and solved(ours, found).any()
        ),
        key=lambda found: (
            mean(ours, "sparsity", solved(ours, found)) / mean(found, "sparsity", solved(ours, found))
        ),
    )
    minima = np.array(exact_minima(name, kind), dtype=float)
    known = ~np.isnan(minima)
    missed = int((known & ~solved(ours)).sum())
    known &= solved(ours)

    def beside(rival: Sequence[CaseMetrics], measure: str, theirs: str) -> str:
        both = solved(ours, rival)
        return f"{mean(ours, measure, both):.2f} / {mean(rival, theirs, both):.2f}"

    return {
        "Data": name,
        "Model": kind,
        "Wrong share": f"{cases_of(name, kind, False)[1]:.0%}",
        "Validity / best other": f"{mean(ours, 'validity'):.3f} / {best_validity:.3f}",
        "Flips / as released": beside(released, "sparsity", "sparsity"),
        "Flips / repaired": beside(repaired, "sparsity", "sparsity"),
        "Over the minimum (cases, missed)": (
            f"{mean(ours, 'sparsity', known) / minima[known].mean() - 1:.1%} ({known.sum()}, {missed})"
        ),
        "Path / as released": beside(released, "path_shortest", "path_greedy"),
        "Unactionable": sum(outcome.actionability for outcome in ours),
    }


def print_methods(name: str, kind: str, *, everyone: bool) -> None:
    solvers = (PAPER | PLAIN if everyone else baselines(kind)) | {"search": METHODS["search"]}
    print(
        f"{name}, {kind}, {len(cases_of(name, kind, everyone)[0])} cases{' from all students' * everyone}\n"
    )
    summaries = {
        label: summarise(outcomes(name, kind, solver, everyone)) for label, solver in solvers.items()
    }
    print_table(
        [
            {"Method": label}
            | {measure: value for measure, (value, _) in summary.items() if measure != "seconds"}
            for label, summary in summaries.items()
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--all-tables", action="store_true", help="every method for every data set and model")
    arguments = parser.parse_args()
    jobs = [(part, *run) for part in ("cases", "exact") for run in RUNS]
    jobs += [("ablation", *RUNS[0]), *(("everyone", name, "dkt") for name in FULL_DATASETS)]
    in_processes(prepare, jobs, arguments.processes)
    print_table(in_processes(targets_row, RUNS, arguments.processes))
    for name, kind in RUNS if arguments.all_tables else RUNS[:1]:
        print_methods(name, kind, everyone=False)
    for name in FULL_DATASETS:
        print_methods(name, "dkt", everyone=True)


if __name__ == "__main__":
    main()
