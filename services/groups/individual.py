"""Each member's own cheapest minimums, found for all of them in a few batches."""

from itertools import product

import numpy as np

from services.groups.problem import Problem, spread

_LEVELS = 4
_BATCH_MEMBERS = 500


def individual_plans(problem: Problem, levels: list[np.ndarray]) -> list[np.ndarray | None]:
    """A plan for each member, or None where none is found. The model must be monotone in the levers."""
    ladders = np.full((len(levels), _LEVELS + 1), -np.inf)
    for ladder, own in zip(ladders, levels, strict=True):
        steps = own[spread(len(own), _LEVELS)]
        ladder[len(ladder) - len(steps) :] = steps
    everyone = np.arange(len(problem.members))
    return [
        plan
        for first in everyone[::_BATCH_MEMBERS]
        for plan in _plan_batch(problem, ladders, everyone[first : first + _BATCH_MEMBERS])
    ]


def _plan_batch(problem: Problem, ladders: np.ndarray, rows: np.ndarray) -> list[np.ndarray | None]:
    width = len(ladders)
    changes = min(problem.max_changes, width)
    alone_at_the_top = np.where(np.eye(width, dtype=bool), ladders[:, -1], -np.inf)
    strongest = np.argsort(problem.risk_under(alone_at_the_top, rows).T, axis=1, kind="stable")[:, :changes]
    rungs = np.array(list(product(range(_LEVELS + 1), repeat=changes)), dtype=int)
    plans = np.full((len(rows), len(rungs), width), -np.inf)
    np.put_along_axis(plans, strongest[:, None], ladders[strongest[:, None], rungs], axis=2)
    own = problem.values[rows][:, None]
    plans[plans <= own] = -np.inf
    raised = np.maximum(plans, own)

    reachable = np.flatnonzero(problem.risk(rows, raised[:, -1]) < problem.threshold)
    tried = raised[reachable].reshape(len(reachable) * len(rungs), width)
    risks = problem.risk(rows[reachable].repeat(len(rungs)), tried).reshape(len(reachable), len(rungs))
    costs = ((raised - own) / problem.scale).sum(axis=2)[reachable]
    cheapest = np.where(risks < problem.threshold, costs, np.inf).argmin(axis=1)
    found = dict(zip(reachable.tolist(), plans[reachable, cheapest], strict=True))
    return [found.get(place) for place in range(len(rows))]
