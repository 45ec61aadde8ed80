"""A group counterfactual problem, and the paper's measures of an answer to it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

_BATCH_ROWS = 100_000


class Classifier(Protocol):
    def predict_proba(self, frame: pd.DataFrame, /) -> Any: ...


@dataclass(frozen=True)
class GroupExplanation:
    minimums: dict[Any, float]  # column -> value
    validity: float  # the share of members under the threshold afterwards
    cost: float  # the paper's proximity without its sign: the mean of |change| / MAD
    sparsity: float  # the share of values left as they were
    lowered: float  # the share of members told to do less of something


@dataclass(frozen=True)
class GroupProblem:
    model: Classifier
    members: pd.DataFrame
    passing: pd.DataFrame
    levers: Sequence[Hashable]
    threshold: float = 0.5
    max_changes: int = 3

    @cached_property
    def values(self) -> np.ndarray:
        """The members' levers. A plan is a row like these, with minus infinity where it asks for nothing."""
        return self.members[list(self.levers)].to_numpy(float)

    @cached_property
    def everyone(self) -> np.ndarray:
        """The members' levers, then those of the passing students."""
        return np.vstack([self.values, self.passing[list(self.levers)].to_numpy(float)])

    @cached_property
    def scale(self) -> np.ndarray:
        return median_deviation(self.everyone)

    @cached_property
    def decimals(self) -> np.ndarray:
        """For each lever, 0 if it is a count, or else the decimal places that give it a hundred steps."""
        whole, ranges = (self.everyone % 1 == 0).all(axis=0), np.ptp(self.everyone, axis=0)
        needed = np.maximum(2 - np.floor(np.log10(np.where(ranges > 0, ranges, 1))), 1)
        return np.where(whole, 0, needed).astype(int)

    def risk(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The risk of the members at `rows` if their levers had these values."""
        risks = [np.empty(0)]
        for first in range(0, len(rows), _BATCH_ROWS):
            batch = slice(first, first + _BATCH_ROWS)
            frame = self.members.iloc[rows[batch]].reset_index(drop=True)
            frame[list(self.levers)] = values[batch]
            risks.append(np.asarray(self.model.predict_proba(frame))[:, 1])
        return np.concatenate(risks)

    def risk_under(self, plans: np.ndarray, rows: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        """A row for each plan, and a column for each member in `rows`."""
        after = apply_plan(plans[:, None], self.values[rows], overwrite).reshape(
            len(plans) * len(rows), len(self.levers)
        )
        return self.risk(np.tile(rows, len(plans)), after).reshape(len(plans), len(rows))

    def plan_of(self, minimums: Mapping[Any, float]) -> np.ndarray:
        return np.array([minimums.get(lever, -np.inf) for lever in self.levers], dtype=float)

    def minimums_of(self, plan: np.ndarray) -> dict[Any, float]:
        return {lever: float(at) for lever, at in zip(self.levers, plan, strict=True) if np.isfinite(at)}

    def measure(self, plan: np.ndarray, *, overwrite: bool = False) -> GroupExplanation:
        after = apply_plan(plan, self.values, overwrite)
        change = after - self.values
        cells = self.members.size
        return GroupExplanation(
            minimums=self.minimums_of(plan),
            validity=float(np.mean(self.risk(np.arange(len(after)), after) < self.threshold)),
            cost=float((np.abs(change) / self.scale).sum() / cells),
            sparsity=float(1 - np.count_nonzero(change) / cells),
            lowered=float((change < 0).any(axis=1).mean()),
        )


def apply_plan(plan: np.ndarray, values: np.ndarray, overwrite: bool) -> np.ndarray:
    """A plan is a set of minimums, except in the paper's method."""
    return np.where(np.isfinite(plan), plan, values) if overwrite else np.maximum(plan, values)


def median_deviation(values: np.ndarray) -> np.ndarray:
    """Each column's MAD, with zero taken as one."""
    deviation = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    return np.where(deviation > 0, deviation, 1.0)


def spread(size: int, count: int) -> np.ndarray:
    """At most `count` evenly spaced positions under `size`, ending at the last."""
    return np.unique(np.linspace(size - 1, 0, min(size, count)).round().astype(int))
