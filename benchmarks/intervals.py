"""The benchmarks' statistics: intervals from resampling students, and differences within strata."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

RESAMPLES = 2000


def estimate(rows: pd.DataFrame, statistic: Callable[[Any], Any], form: str = ".2f") -> str:
    """Write a statistic of the columns' sums, with its 95% interval from resampling the `student` column."""
    sums = rows.groupby("student").sum().astype(float)
    draws = np.random.default_rng(0).multinomial(len(sums), [1 / len(sums)] * len(sums), RESAMPLES)
    low, high = np.nanpercentile(statistic(pd.DataFrame(draws, columns=sums.index) @ sums), [2.5, 97.5])
    return f"{statistic(sums.sum()):{form}} ({low:{form}} to {high:{form}})"


def stratified_gain(
    rows: pd.DataFrame, rule: str, *, outcome: str, strata: Sequence[str], less: str | None = None
) -> str:
    """Estimate how many points better a rule's followers did than the rest of their stratum.

    This is the Mantel-Haenszel risk difference. `rule` and `outcome` name columns of 0 and 1. With `less`,
    the result is the lead of `rule` over that other rule.
    """
    rules = [rule] if less is None else [rule, less]
    columns = [*rules, outcome]
    centred = rows[columns] - rows.groupby(list(strata))[columns].transform("mean")
    terms = pd.DataFrame({"student": rows["student"]})
    for name in rules:
        terms[f"{name} covariance"] = centred[name] * centred[outcome]
        terms[f"{name} variance"] = centred[name] ** 2

    def gain(sums: Any, name: str) -> Any:
        return 100 * sums[f"{name} covariance"] / sums[f"{name} variance"]

    return estimate(terms, lambda sums: gain(sums, rule) - (gain(sums, less) if less else 0), "+.1f")
