"""A linear model that orders one class's students by risk, and gives no probability.

Its features are measured from the class's mean, so it holds nothing about any course's pass rate or traffic.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from services.risk.features import COMMON, FAMILIES, Features, columns_of
from services.risk.standing import Standing

Evidence = Literal["activity", "answers", "work"]
"""The most that is known of a class. Each has its own weights, since marks change what activity adds."""

FEATURES = COMMON[1:]  # without progress, and without any activity type
KNOTS = (0.0, 0.15, 0.4, 1.0)  # the shares of the course at which weights are given

_ENOUGH_OF_THE_CLASS = 0.2  # with work or answers, for those to count as known
_LEAST_FACTOR = 0.1  # above zero, so that doing more than a class of equals still lowers a score


def evidence_in(classmates: Standing) -> Evidence:
    enough = _ENOUGH_OF_THE_CLASS * len(classmates.students)
    if np.count_nonzero(classmates.handed_in) >= enough:
        return "work"
    return "answers" if np.count_nonzero(classmates.answered) >= enough else "activity"


@dataclass(frozen=True)
class ClassRanking:
    """A ranking model's weights for one class on one day. An average classmate scores a half."""

    weights: np.ndarray
    means: np.ndarray
    types: tuple[str, ...] = ()

    def risk(self, features: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose rounding can differ between equal rows and so break ties.
        return expit(((self.means - features[:, 1:]) * self.weights).sum(axis=1))


@dataclass(frozen=True)
class RankingModel:
    weights: dict[
        Evidence, np.ndarray
    ]  # a row for each of FEATURES and a column for each knot; none negative

    def for_class(self, classmates: Standing) -> ClassRanking:
        features = Features(classmates)(classmates)[:, 1:]
        weights = self.weights[evidence_in(classmates)] @ knot_shares(classmates.progress)
        return ClassRanking(weights * _discounts(classmates), features.sum(axis=0) / max(len(features), 1))


def _discounts(classmates: Standing) -> np.ndarray:
    """Give each feature a factor up to 1, which is lower if the class hardly differs in what it ranks.

    Otherwise 14 clicks against 16 would count for as much as 40% against 100%.
    """
    # Beside each measure is the standard deviation from which it counts in full.
    spreads = {
        "marks": (classmates.mark, 0.08),
        "accuracy": (classmates.accuracy, 0.08),
        "days": (np.log1p(classmates.days_pace), 0.2),
        "pace": (np.log1p(classmates.pace.sum(axis=1)), 0.5),
        "total": (np.log1p(classmates.totals.sum(axis=1)), 0.5),
    }
    factors = np.ones(len(COMMON))
    for family, (values, full) in spreads.items():
        if len(known := values[~np.isnan(values)]):
            factors[columns_of(*FAMILIES[family])] = np.clip(known.std() / full, _LEAST_FACTOR, 1)
    return factors[1:]


def knot_shares(progress: float) -> np.ndarray:
    """Return how much each knot's weights count at a point of the course."""
    return np.array([np.interp(progress, KNOTS, at) for at in np.eye(len(KNOTS))])
