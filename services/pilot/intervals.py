"""Intervals that hold together 95% of the time, over all three outcomes and however often someone looks."""

from collections.abc import Sequence
from math import log, sqrt

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from services.core.pilots import MIN_STUDENTS_IN_ARM, ArmDifference, Look, PilotOutcome

Interval = tuple[float, float]

# A course has five comparisons: answers and work at each look, and passing. These add up to 5%, so it does
# not matter how the comparisons depend on each other.
_ERROR_RATES = {Look.HALFWAY: 0.004, Look.FINAL: 0.014}
_POOLED_ERROR_RATE = 0.05 / len(PilotOutcome)
_MIXTURE_STUDENTS = 100  # makes the pooled interval tightest at about ten times as many
_POWER = 0.8
# The standard deviation that adjusting leaves, rounded from the classes of `benchmarks.pilot`.
_USUAL_SPREAD = {PilotOutcome.ANSWERS: 0.25, PilotOutcome.WORK: 0.3, PilotOutcome.PASSING: 0.4}


def interval_at(look: Look, difference: ArmDifference) -> Interval | None:
    """Give one course's interval at one of its looks. None if an arm is too small."""
    return _interval(difference, _ERROR_RATES[look])


def pool(differences: Sequence[ArmDifference]) -> ArmDifference:
    """Average the courses' differences by their numbers of students. Arms meet only within a course."""
    weights = np.array([each.students for each in differences], float)
    weights /= weights.sum()
    variances = weights**2 * [each.variance for each in differences]
    freedoms = [each.degrees_of_freedom for each in differences]
    return ArmDifference(
        effect=float(weights @ [each.effect for each in differences]),
        variance=float(variances.sum()),
        degrees_of_freedom=float(variances.sum() ** 2 / (variances**2 / freedoms).sum()),
        students_now=sum(each.students_now for each in differences),
        students_later=sum(each.students_later for each in differences),
        mean_later=float(weights @ [each.mean_later for each in differences]),
    )


def pooled_interval(pooled: ArmDifference) -> Interval | None:
    """Give an interval that stays valid as courses are added: a normal-mixture confidence sequence."""
    size = pooled.students / _MIXTURE_STUDENTS
    standard_errors = sqrt((1 + 1 / size) * log((1 + size) / _POOLED_ERROR_RATE**2))
    return _interval(pooled, 2 * float(ndtr(-standard_errors)))


def detectable_effect(outcome: PilotOutcome, students: int, share: float) -> float | None:
    """Estimate the least effect that the final look shows four times in five. None if an arm is too small."""
    later = round(students * share)
    smaller_arm = min(later, students - later)
    if smaller_arm < MIN_STUDENTS_IN_ARM:
        return None
    standard_error = _USUAL_SPREAD[outcome] * sqrt(1 / later + 1 / (students - later))
    needed = stdtrit(students - 2, 1 - _ERROR_RATES[Look.FINAL] / 2) + ndtri(_POWER)
    return float(needed * standard_error)


def _interval(difference: ArmDifference, error_rate: float) -> Interval | None:
    if min(difference.students_now, difference.students_later) < MIN_STUDENTS_IN_ARM:
        return None
    margin = float(stdtrit(difference.degrees_of_freedom, 1 - error_rate / 2)) * sqrt(difference.variance)
    return max(difference.effect - margin, -1), min(difference.effect + margin, 1)
