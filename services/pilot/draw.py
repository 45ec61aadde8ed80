"""Drawing who waits, evenly by section and risk."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class DrawnSoFar(NamedTuple):
    students: int = 0
    waiting: int = 0


def draw_waiting(
    sections: Sequence[str],
    risks: np.ndarray,
    share: float,
    random: np.random.Generator,
    earlier: Mapping[str, DrawnSoFar] | None = None,
) -> np.ndarray:
    """Say for each student whether they wait. Each has the same chance, which is `share`.

    It goes through a section in order of risk, and keeps the number who wait within one of the share at every
    step (Chromy's sequential selection). Late joiners carry on from their section's `earlier` counts.
    """
    so_far, exact_share = dict(earlier or {}), Fraction(str(share))
    waits = np.zeros(len(risks), bool)
    for student in np.lexsort((random.random(len(risks)), -risks)):
        drawn = so_far.get(sections[student], DrawnSoFar())
        waits[student] = random.random() < _chance_of_waiting(drawn, exact_share)
        so_far[sections[student]] = DrawnSoFar(drawn.students + 1, drawn.waiting + int(waits[student]))
    return waits


def _chance_of_waiting(drawn: DrawnSoFar, share: Fraction) -> float:
    whole = share.denominator
    due_before, rest_before = divmod(share.numerator * drawn.students, whole)
    due_after, rest_after = divmod(share.numerator * (drawn.students + 1), whole)
    is_ahead = drawn.waiting > due_before
    if due_after > due_before:
        return rest_after / rest_before if is_ahead else 1
    return 0 if is_ahead else (rest_after - rest_before) / (whole - rest_before)
