"""The paper's method: Warren's group counterfactual, built from a selection of the group's members."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from services.groups.problem import GroupProblem

Selection = Literal["closest", "farthest", "random", "full"]

COUNTERFACTUALS_EACH = 5
_SAMPLES = 200


def paper_plan(problem: GroupProblem, seed: int = 0) -> np.ndarray:
    """The paper's setting: the quarter of the members closest to the centroid."""
    from services.groups.dice import Dice

    random = np.random.default_rng(seed)
    rows = select_members(problem, "closest", 0.25, random)
    dice = Dice(problem)
    individual = [dice.counterfactuals(row, COUNTERFACTUALS_EACH, seed + row) for row in rows]
    return best_substitution(problem, rows, key_features(problem, rows, individual), random)


def select_members(
    problem: GroupProblem, how: Selection, share: float, random: np.random.Generator
) -> np.ndarray:
    size = len(problem.members)
    count = math.ceil(share * size)
    distance = np.linalg.norm(problem.values - problem.values.mean(axis=0), axis=1)
    match how:
        case "closest":
            return np.argsort(distance, kind="stable")[:count]
        case "farthest":
            return np.argsort(-distance, kind="stable")[:count]
        case "random":
            return random.choice(size, count, replace=False)
        case "full":
            return np.arange(size)


def key_features(problem: GroupProblem, rows: np.ndarray, individual: Sequence[np.ndarray]) -> np.ndarray:
    """The levers that the members' individual counterfactuals change most often."""
    changes = np.zeros(len(problem.levers))
    for row, found in zip(rows, individual, strict=True):
        # DiCE rounds what it returns to the precision of its data.
        changes += (~np.isclose(found, problem.values[row], atol=0.5 / 10.0**problem.decimals)).sum(axis=0)
    return np.argsort(-changes, kind="stable")[: problem.max_changes]


def best_substitution(
    problem: GroupProblem, rows: np.ndarray, keys: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Of the key values of sampled passing students, those that move the most of `rows` when substituted."""
    passing = problem.passing[list(problem.levers)].to_numpy(float)
    sampled = passing[random.choice(len(passing), min(_SAMPLES, len(passing)), replace=False)]
    plans = np.where(np.isin(np.arange(len(problem.levers)), keys), sampled, -np.inf)
    coverage = (problem.risk_under(plans, rows, overwrite=True) < problem.threshold).sum(axis=1)
    return plans[coverage.argmax()]
