"""`search` under the service's DKT, on students whose cases its constants were not chosen on."""

import argparse
from typing import Any

import numpy as np

from benchmarks.ktcf.solvers import exact_minimum, mean, solved
from benchmarks.ktcf.suite import FULL_DATASETS, VALIDATION, experiment, print_table, split
from services.counterfactual.solvers import METHODS

ENUMERATION_LIMIT = 5_000  # sets of one size
BATCH = 16


def compare(name: str, count: int) -> dict[str, Any]:
    trial = experiment(name + VALIDATION, "dkt")
    cases, _ = trial.choose_cases(split(name + VALIDATION).test, count)
    ours, released, everything = (
        trial.run(cases, METHODS[method], BATCH) for method in ("search", "ktcf-rn", "flip-everything")
    )
    both = solved(ours, released)
    minima = np.array([exact_minimum(trial, case, ENUMERATION_LIMIT) for case in cases], dtype=float)
    known = ~np.isnan(minima)
    compared = known & solved(ours)
    return {
        "Data": name,
        "Cases": len(cases),
        "Validity": mean(ours, "validity"),
        "KTCF as released": mean(released, "validity"),
        "Flipping everything": mean(everything, "validity"),
        "Flips / as released": f"{mean(ours, 'sparsity', both):.2f} / {mean(released, 'sparsity', both):.2f}",
        "Over the minimum (cases, missed)": (
            f"{mean(ours, 'sparsity', compared) / minima[compared].mean() - 1:.1%} "
            f"({compared.sum()}, {known.sum() - compared.sum()})"
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100)
    count = parser.parse_args().cases
    print_table(compare(name, count) for name in FULL_DATASETS)


if __name__ == "__main__":
    main()
