"""Features that carry over between runs. Apart from progress, a higher value is never worse."""

from collections.abc import Sequence

import numpy as np

from services.risk.standing import LATE_DAYS, Standing

FAMILIES = {
    "recency": ("recency",),
    "missing": ("share_handed_in", "nothing_missing", "handed_in"),
    "delay": ("promptness", "promptness_floor", "punctuality"),
    "marks": ("mark", "mark_floor", "last_mark", "last_mark_floor", "pass_mark"),
    "accuracy": ("accuracy",),
    "days": ("days_pace", "days_pace_floor"),
    "pace": ("pace", "pace_floor", "last_week"),
    "total": ("total", "active_days", "active_days_floor"),
}
COMMON = ("progress", *(name for names in FAMILIES.values() for name in names))
"""The first columns. After them comes the rank of the recent pace in each of a model's activity types."""

IDLE_LIMIT = 28  # days, past which a longer absence says nothing more
_MIDDLE = 0.5
_FLOOR = 0.25  # a second slope for the bottom quarter, where risk climbs fastest
_SAFE_MARK = 0.6


class Ranking:
    """Ranks values from 0 to 1 among a class's. Ties share a rank, and an unknown value is in the middle."""

    def __init__(self, values: np.ndarray) -> None:
        self._sorted = np.sort(values[~np.isnan(values)])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        below = self._sorted.searchsorted(values, "left") + self._sorted.searchsorted(values, "right")
        known = ~np.isnan(values) & (len(self._sorted) > 0)
        return np.where(known, below / max(2 * len(self._sorted), 1), _MIDDLE)


class Features:
    """Describes any standing by its place in one class."""

    def __init__(self, classmates: Standing, types: Sequence[str] = ()) -> None:
        self._types = types
        self._rankings = [Ranking(values) for values in self._measures(classmates).values()]

    def __call__(self, standing: Standing) -> np.ndarray:
        measures = self._measures(standing)
        columns = {name: rank(measures[name]) for name, rank in zip(measures, self._rankings, strict=True)}
        columns |= {
            "progress": np.full(len(standing.students), standing.progress),
            "recency": 1 - np.minimum(standing.idle_days, IDLE_LIMIT) / IDLE_LIMIT,
            "share_handed_in": 1 - standing.missing / max(len(standing.expected), 1),
            "nothing_missing": standing.missing == 0,
            "punctuality": 1 - np.fmax(standing.delay, 0) / LATE_DAYS,
            "pass_mark": np.fmin(standing.mark, _SAFE_MARK),
        }
        for name in ("mark", "last_mark", "days_pace", "pace", "active_days", "promptness"):
            columns[f"{name}_floor"] = 2 * np.minimum(columns[name], _FLOOR)
        return np.array([columns[name] for name in (*COMMON, *(f"pace {t}" for t in self._types))]).T

    def _measures(self, standing: Standing) -> dict[str, np.ndarray]:
        return {
            "mark": standing.mark,
            "last_mark": standing.last_mark,
            "handed_in": standing.handed_in.astype(float),
            "promptness": -standing.delay,
            "accuracy": standing.accuracy,
            "days_pace": standing.days_pace,
            "pace": standing.pace.sum(axis=1),
            "last_week": standing.last_week,
            "total": standing.totals.sum(axis=1),
            "active_days": standing.active_days,
            **{f"pace {name}": standing.pace_in(name) for name in self._types},
        }


def columns_of(*names: str) -> list[int]:
    return [COMMON.index(name) for name in names]
