"""The cheapest few minimums that move a group under the threshold.

A beam search on a few members finds the promising sets of levers. Every mix of levels for those sets then
races, cheapest first, against the members who are hardest to move, so few plans are scored on everyone.
"""

import math
from itertools import product

import numpy as np

from services.groups.problem import GroupProblem, spread

_COVERAGE = 0.995
_PROBE_MEMBERS = 16
_MAX_MEMBERS = 600
_BEAM_LEVELS = 4
_THRIFT = (0.0, 0.03, 0.1, 0.3)  # the beam keeps the best plans at each of these prices for cost
_BEAM_PER_PRICE = 2
_MARGIN = 0.1  # a probe just under the threshold stands for members who are still over it
_GRID_SIZE = 2200
_FRONT_RUNNERS = 3
_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.875, 0.925, 0.975)


def levels_reached(problem: GroupProblem) -> list[np.ndarray]:
    """For each lever, values that passing students have and that some member lacks, ascending."""
    passing = problem.passing[list(problem.levers)].to_numpy(float)
    levels = np.quantile(passing, _QUANTILES, axis=0, method="nearest").T
    return [
        np.unique(own[own > least]) for own, least in zip(levels, problem.values.min(axis=0), strict=True)
    ]


def search(problem: GroupProblem, levels: list[np.ndarray] | None = None, enough: float = 1.0) -> np.ndarray:
    """Find the cheapest plan that reaches `enough` of the members, or nearly as many as the strongest plan.

    `levels` are the values that each lever may take, ascending: by default, those that passing students have.
    """
    levels = levels_reached(problem) if levels is None else levels
    nothing = np.full((1, len(levels)), -np.inf)
    by_risk = np.argsort(problem.risk_under(nothing, np.arange(len(problem.members)))[0], kind="stable")
    rows = by_risk[spread(len(by_risk), _MAX_MEMBERS)]
    finalists = np.vstack([nothing, _beam(problem, levels, rows[spread(len(rows), _PROBE_MEMBERS)])])
    risks = problem.risk_under(finalists, rows)
    reached = (risks < problem.threshold).sum(axis=1)
    needed = math.ceil(min(_COVERAGE * reached.max(), enough * len(rows)))

    plans = np.unique(np.vstack([finalists, *(_grid(plan, levels) for plan in finalists)]), axis=0)
    costs = _costs(problem, plans, rows)
    order = np.lexsort([np.isfinite(plans).sum(axis=1), costs])
    finalist_costs = np.where(reached >= needed, _costs(problem, finalists, rows), np.inf)
    hardest_first = rows[np.argsort(-risks.mean(axis=0), kind="stable")]
    cheaper = plans[order[costs[order] < finalist_costs.min()]]
    winner = _race(problem, cheaper, hardest_first, len(rows) - needed)
    return finalists[finalist_costs.argmin()] if winner is None else winner


def _costs(problem: GroupProblem, plans: np.ndarray, rows: np.ndarray) -> np.ndarray:
    costs = np.zeros(len(plans))
    for asked, own, scale in zip(plans.T, problem.values[rows].T, problem.scale, strict=True):
        levels, level_of = np.unique(asked, return_inverse=True)
        costs += np.maximum(levels[:, None] - own, 0).mean(axis=1)[level_of] / scale
    return costs


def _beam(problem: GroupProblem, levels: list[np.ndarray], probe: np.ndarray) -> np.ndarray:
    width = len(levels)
    steps = [
        np.where(np.arange(width) == lever, level, -np.inf)
        for lever, own in enumerate(levels)
        for level in own[spread(len(own), _BEAM_LEVELS + 1)][-_BEAM_LEVELS:]
    ]
    beam = np.full((1, width), -np.inf)
    if not steps:
        return beam
    usual_cost = max(np.median(_costs(problem, np.array(steps), probe)), 1e-9)
    for _ in range(min(problem.max_changes, width)):
        plans = np.unique([*beam, *(np.maximum(plan, step) for plan in beam for step in steps)], axis=0)
        excess = np.maximum(problem.risk_under(plans, probe) - problem.threshold + _MARGIN, 0).mean(axis=1)
        costs = _costs(problem, plans, probe) / usual_cost
        sets = np.unique(np.isfinite(plans), axis=0, return_inverse=True)[1]
        kept: list[int] = []
        for price in _THRIFT:
            order = np.argsort(excess + price * costs * max(excess.max(), 1e-9), kind="stable")
            best_of_each_set = np.sort(np.unique(sets[order], return_index=True)[1])
            kept.extend(order[best_of_each_set[:_BEAM_PER_PRICE]])
        beam = plans[np.unique(kept)]
    return beam


def _grid(plan: np.ndarray, levels: list[np.ndarray]) -> np.ndarray:
    """Every mix of levels for the plan's levers, thinned when there are many levers."""
    used = np.isfinite(plan)
    count = int(_GRID_SIZE ** (1 / max(used.sum(), 1))) - 1
    choices = [
        [-np.inf, *(own[spread(len(own), count)] if use else ())]
        for own, use in zip(levels, used, strict=True)
    ]
    return np.array(list(product(*choices)))


def _race(problem: GroupProblem, plans: np.ndarray, rows: np.ndarray, allowed: int) -> np.ndarray | None:
    """The first plan that misses at most `allowed` of the rows."""
    misses = np.zeros(len(plans), dtype=int)
    heat = allowed + 1
    while len(rows) and len(plans):
        rivals, rows = rows[:heat], rows[heat:]
        misses += (problem.risk_under(plans, rivals) >= problem.threshold).sum(axis=1)
        plans, misses = plans[misses <= allowed], misses[misses <= allowed]
        if not len(rows) or not len(plans):
            break
        risks = problem.risk_under(plans[:_FRONT_RUNNERS], rows)
        good = misses[:_FRONT_RUNNERS] + (risks >= problem.threshold).sum(axis=1) <= allowed
        if good.any():
            return plans[good.argmax()]
        plans, misses = plans[_FRONT_RUNNERS:], misses[_FRONT_RUNNERS:]
        rows = rows[np.argsort(-risks.mean(axis=0), kind="stable")]
        heat = max(heat, _GRID_SIZE // max(len(plans), 1), 2)
    return plans[0] if len(plans) else None
