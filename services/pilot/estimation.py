"""The difference between the arms, adjusted for what was known before the draw."""

import numpy as np

from services.core.pilots import ArmDifference

# A ridge on standardised covariates, worth this many students. It keeps a small class from being overfitted.
_RIDGE = 10.0
_LEAST_DEVIATION = 0.25


def compare_arms(outcome: np.ndarray, waits: np.ndarray, covariates: np.ndarray) -> ArmDifference | None:
    """Regress the outcome on the arm and the covariates. None if an arm has fewer than two students.

    The variance is the sandwich estimate with HC2's correction, and its degrees of freedom are Welch's.
    """
    arms = np.column_stack([~waits, waits]).astype(float)
    sizes = arms.sum(axis=0)
    if sizes.min() < 2:
        return None
    design = np.column_stack([arms, covariates])
    penalty = np.diag([0, 0] + [_RIDGE] * covariates.shape[1])
    solution = np.linalg.solve(design.T @ design + penalty, design.T)
    weights = solution[0] - solution[1]
    residuals = outcome - design @ (solution @ outcome)
    leverage = np.einsum("ij,ji->i", design, solution)
    variances = (weights**2 * residuals**2 / (1 - leverage)) @ arms + _unseen_variance(
        outcome @ arms / sizes, sizes
    )
    return ArmDifference(
        effect=float(weights @ outcome),
        variance=float(variances.sum()),
        degrees_of_freedom=float(variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()),
        students_now=int(sizes[0]),
        students_later=int(sizes[1]),
        mean_later=float(outcome[waits].mean()),
    )


def _unseen_variance(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Allow for one more student in each arm who is far from its mean.

    Where nearly all hand their work in, a small arm can miss the few who do not, and look too certain.
    """
    return (np.maximum(abs(2 * means - 1), _LEAST_DEVIATION) / sizes) ** 2
