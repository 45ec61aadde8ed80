"""Every plan that a teacher might send: few asks, in round numbers, of things that the class really does."""

from collections.abc import Collection
from itertools import combinations, product

import numpy as np
import pandas as pd

from services.core.weekly import NAVIGATION, Coursework, Lever

_ROUND_COUNTS = np.array([1, *(step * 10**power for power in range(10) for step in (2, 3, 5, 8, 10, 15))])
_QUANTILES = (0.1, 0.25, 0.5, 0.75)  # of the paces of students on track
_LEAST_COUNT = 2  # one click a week is no habit
_MAX_TYPES = 4
_MAX_MINIMUMS = 2
_ROUND_MARKS = np.arange(4, 10) / 10
_MARK_STEP = 0.1


def open_types(on_track: pd.DataFrame, locked: Collection[str]) -> list[str]:
    """List the activity types that may be asked for: those that students on track use most."""
    used = on_track.quantile(_QUANTILES[-1]).sort_values(ascending=False, kind="stable")
    used = used[[kind.casefold() not in {*locked, *NAVIGATION} for kind in used.index]]
    return list(used.index[used >= (_LEAST_COUNT if used.max() >= _LEAST_COUNT else 1)][:_MAX_TYPES])


def pace_levels(members: pd.DataFrame, on_track: pd.DataFrame) -> dict[str, np.ndarray]:
    """List round counts for each type, from the members' usual one to a high one for students on track."""
    levels = {}
    for kind, now in members.median().items():
        usual = on_track[kind].quantile(_QUANTILES).to_numpy()
        least = _ROUND_COUNTS[_ROUND_COUNTS.searchsorted(max(now, min(_LEAST_COUNT, usual[-1] // 1)))]
        if least <= usual[-1]:
            rounded = _ROUND_COUNTS[_ROUND_COUNTS.searchsorted(usual[usual > least], "right") - 1]
            levels[str(kind)] = np.unique([least, *rounded])
    return levels


def mark_to_aim_for(usual: float, on_track: float, *, higher: bool) -> float | None:
    """Round the usual mark down, or up if `higher`, to at most what students on track get."""
    if np.isnan(usual):
        return None
    mark = min(usual + higher * _MARK_STEP, on_track + _MARK_STEP / 2)
    return float(_ROUND_MARKS[max(int(_ROUND_MARKS.searchsorted(mark + 1e-9)) - 1, 0)])


def menu(
    paces: dict[str, np.ndarray], *, hand_in: bool, mark: float | None, catch_up: bool
) -> list[dict[Lever, float]]:
    """List every plan, the shortest first. Each sets a pace if there are any, and may ask for missed work."""
    minimums = [
        dict(zip(kinds, counts, strict=True))
        for size in range(bool(paces), _MAX_MINIMUMS + 1)
        for kinds in combinations(paces, size)
        for counts in product(*(paces[kind] for kind in kinds))
    ]
    plans: list[dict[Lever, float]] = [
        {
            lever: at
            for lever, at in [
                (Coursework.NEXT, hand_in),
                (Coursework.MARK, mark),
                (Coursework.MISSED, missed),
                *pace.items(),
            ]
            if at
        }
        for pace, missed in product(minimums, range(1 + catch_up))
    ]
    return sorted(filter(None, plans), key=len)
