"""Finished runs as examples: to fit a ranking model's weights to, and to judge any model by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from services.core.runs import Run
from services.risk.features import Features
from services.risk.ranking import knot_shares
from services.risk.scoring import Model, Scorer
from services.risk.standing import Standing, standing_on

_STAGES = (0.04, 0.08, 0.14, 0.22, 0.33, 0.45, 0.6, 0.8)  # shares of the course


@dataclass(frozen=True)
class Example:
    """A finished run's class as it stood at one stage."""

    standing: Standing
    known: np.ndarray  # the rows of students with a result
    failed: np.ndarray  # for each of those, 1 if they failed or withdrew

    def shortfalls(self) -> np.ndarray:
        """Return how far each known student's features are under their mean."""
        features = Features(self.standing)(self.standing)[self.known, 1:]
        return features.mean(axis=0) - features


def examples_from(run: Run, stages: Iterable[float] = _STAGES) -> list[Example]:
    """Look at a run at each stage at which it had logs, and students of both outcomes."""
    examples = []
    for stage in stages:
        standing = standing_on(run, max(1, round(stage * run.length)))
        failed = run.students["failed"].to_numpy()[standing.students]
        if standing.active_days.any() and (failed == 0).any() and (failed == 1).any():
            known = np.flatnonzero(~np.isnan(failed))
            examples.append(Example(standing, known, failed[known]))
    return examples


def mean_auc(model: Model, examples: Iterable[Example]) -> float:
    aucs = [roc_auc_score(each.failed, Scorer(model, each.standing).scores[each.known]) for each in examples]
    return float(np.mean(aucs))


def fit_weights(examples: Sequence[Example], prior: np.ndarray, penalty: float) -> np.ndarray:
    """Fit weights by logistic regression, with a penalty on their squared distance from `prior`.

    Each class's own rate of failing stands in for an intercept, so only differences within a class teach.
    """
    classes = [(each.shortfalls(), knot_shares(each.standing.progress), each.failed) for each in examples]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(prior.shape)
        value, gradient = penalty * ((weights - prior) ** 2).sum() / 2, penalty * (weights - prior)
        for shortfalls, shares, failed in classes:
            log_odds = shortfalls @ (weights @ shares) + logit(failed.mean())
            value += np.logaddexp(0, log_odds).sum() - failed @ log_odds
            gradient += np.outer((expit(log_odds) - failed) @ shortfalls, shares)
        return value, gradient.ravel()

    with threadpool_limits(1):  # sums then come out the same on any number of cores
        fitted = minimize(loss, prior.ravel(), jac=True, method="L-BFGS-B", bounds=[(0, None)] * prior.size)
    return fitted.x.reshape(prior.shape)
