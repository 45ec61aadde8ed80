"""The paper's greedy chart: a plan's changes, each time the one that lowers risk most."""

import numpy as np

from services.core.weekly import ChartStep
from services.groups.problem import Problem


def greedy_steps(problem: Problem, plan: np.ndarray, *, overwrite: bool = False) -> list[ChartStep]:
    everyone = np.arange(len(problem.members))
    taken = np.full_like(plan, -np.inf)
    steps = [ChartStep(None, None, None, float(problem.risk_under(taken[None], everyone).mean()))]
    left = np.flatnonzero(np.isfinite(plan)).tolist()
    while left:
        options = np.array([np.where(np.arange(len(plan)) == lever, plan, taken) for lever in left])
        risks = problem.risk_under(options, everyone, overwrite=overwrite).mean(axis=1)
        taken, lever = options[risks.argmin()], left.pop(risks.argmin())
        before = float(np.median(problem.values[:, lever]))
        steps.append(ChartStep(str(problem.levers[lever]), before, float(plan[lever]), float(risks.min())))
    return steps
