"""The levels that a plan may ask for: round numbers, of things that students on track really do."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from services.core.weekly import NAVIGATION

USUAL, HIGH = 0.5, 0.75  # quantiles of students on track
_ROUND_COUNTS = np.array(
    [1, *(step * 10**power for power in range(10) for step in (2, 3, 4, 5, 6, 8, 10, 12, 15))]
)
_LEAST_COUNT = 2  # one click a week is no habit
_MAX_TYPES = 4
_MARKS_BEHIND = 0.25  # a mark is harder to change at will than a pace
_ROUND_MARKS = np.arange(40, 95, 5) / 100


def open_types(on_track: pd.DataFrame, locked: Collection[str]) -> list[str]:
    """List the activity types that may be asked for: those that students on track use most."""
    used = on_track.quantile(HIGH).sort_values(ascending=False, kind="stable")
    used = used[[kind.casefold() not in {*locked, *NAVIGATION} for kind in used.index]]
    return list(used.index[used >= (_LEAST_COUNT if used.max() >= _LEAST_COUNT else 1)][:_MAX_TYPES])


def pace_levels(members: pd.Series, on_track: pd.Series, quantile: float) -> np.ndarray:
    """List round weekly counts, from the members' usual one to a quantile of students on track."""
    most = on_track.quantile(quantile)
    least = max(members.median(), min(_LEAST_COUNT, most // 1))
    return _ROUND_COUNTS[(least <= _ROUND_COUNTS) & (most >= _ROUND_COUNTS)].astype(float)


def mark_levels(members: pd.Series, on_track: pd.Series, quantile: float) -> np.ndarray:
    """List round marks, from the members' usual one to somewhat under a quantile of students on track."""
    most = on_track.quantile(quantile - _MARKS_BEHIND)
    return _ROUND_MARKS[(members.median() <= _ROUND_MARKS) & (most >= _ROUND_MARKS)]
