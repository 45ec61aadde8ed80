"""The paper's greedy chart: a plan's changes, each time the one that lowers risk most."""

from collections.abc import Hashable

import numpy as np

from services.core.weekly import ChartStep, Coursework
from services.groups.problem import GroupProblem


def greedy_steps(
    problem: GroupProblem, plan: np.ndarray, *, overwrite: bool = False, first: Hashable = None
) -> list[ChartStep]:
    """Order a plan's changes by their effect on risk, starting with `first`, on which others depend."""
    everyone = np.arange(len(problem.members))
    taken = np.full_like(plan, -np.inf)
    steps = [ChartStep(None, None, None, float(problem.risk_under(taken[None], everyone).mean()))]
    left = np.flatnonzero(np.isfinite(plan)).tolist()
    while left:
        allowed = [lever for lever in left if problem.levers[lever] == first] or left
        options = np.array([np.where(np.arange(len(plan)) == lever, plan, taken) for lever in allowed])
        risks = problem.risk_under(options, everyone, overwrite=overwrite).mean(axis=1)
        taken, lever = options[risks.argmin()], allowed[risks.argmin()]
        left.remove(lever)
        name, before = problem.levers[lever], float(np.median(problem.values[:, lever]))
        name = name.value if isinstance(name, Coursework) else name
        steps.append(ChartStep(str(name), before, float(plan[lever]), float(risks.min())))
    return steps
