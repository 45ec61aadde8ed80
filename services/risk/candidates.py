"""Monotone models: raising any column after the first, which is progress, never raises risk."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, Self

import lightgbm
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from services.risk.features import FAMILIES, columns_of

_KNOTS = (0.0, 0.15, 0.4, 1.0)  # shares of the course; what matters changes fastest early on


class Candidate(Protocol):
    def fit(self, features: np.ndarray, failed: np.ndarray) -> Self: ...

    def risk(self, features: np.ndarray) -> np.ndarray: ...


class Logistic:
    """Logistic regression whose weights cannot change sign, and vary smoothly over the course."""

    def __init__(self, penalty: float, ignored: tuple[str, ...] = ()) -> None:
        self.penalty = penalty
        self.ignored = ignored

    def fit(self, features: np.ndarray, failed: np.ndarray) -> Self:
        self.means_ = features.mean(axis=0)
        inputs, stages = self._design(features)
        shape = (inputs.shape[1], len(_KNOTS))
        penalties = np.r_[0.01, np.full(shape[0] - 1, self.penalty)][:, None]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(shape)
            logits = (inputs @ weights * stages).sum(axis=1)
            value = np.logaddexp(0, logits).sum() - failed @ logits + (penalties * weights**2).sum() / 2
            gradient = inputs.T @ (stages * (expit(logits) - failed)[:, None]) + penalties * weights
            return value, gradient.ravel()

        bounds = np.tile([0.0, np.inf], (*shape, 1))
        bounds[0] = (-np.inf, np.inf)
        bounds[columns_of(*self.ignored)] = 0
        start = np.zeros(shape).ravel()
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds.reshape(-1, 2), tol=1e-6)
        self.weights_ = fitted.x.reshape(shape)
        return self

    def risk(self, features: np.ndarray) -> np.ndarray:
        inputs, stages = self._design(features)
        return expit((inputs @ self.weights_ * stages).sum(axis=1))

    def _design(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = self.means_ - features
        inputs[:, 0] = 1
        return inputs, np.column_stack([np.interp(features[:, 0], _KNOTS, at) for at in np.eye(len(_KNOTS))])


class Boosted:
    def fit(self, features: np.ndarray, failed: np.ndarray) -> Self:
        settings = {
            "objective": "binary",
            "monotone_constraints": [0] + [-1] * (features.shape[1] - 1),
            "learning_rate": 0.1,
            "num_leaves": 6,
            "min_data_in_leaf": 100,
            "feature_fraction": 0.5,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": 0,
            "verbose": -1,
        }
        self.booster_ = lightgbm.train(settings, lightgbm.Dataset(features, failed), num_boost_round=80)
        return self

    def risk(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster_.predict(features, num_threads=1))


CANDIDATES: dict[str, Callable[[], Candidate]] = {
    "logistic": partial(Logistic, 3.0),
    "cautious_logistic": partial(Logistic, 15.0),
    "logistic_without_marks": partial(Logistic, 3.0, FAMILIES["marks"]),
    "boosted": Boosted,
}
