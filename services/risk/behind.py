"""Who is behind the class by an amount that matters. Ranks alone would blow up the smallest difference."""

import numpy as np

from services.risk.standing import STOPPED_DAYS, Standing

_DAYS_TO_START = 5
_MARK_GAP = 0.2
_ENOUGH_ANSWERS = 5


def has_started(standing: Standing) -> np.ndarray:
    return (standing.active_days > 0) | (standing.handed_in > 0)


def clearly_behind(classmates: Standing) -> np.ndarray:
    """Find who is well short, on any one measure, of a classmate who is doing well."""
    started = has_started(classmates)
    most_have_started = 2 * started.sum() > len(started)
    # The days on which someone is active vary by chance, by about the square root of their number.
    usual_days = _doing_well(classmates.active_days)
    accuracy = np.where(classmates.answered >= _ENOUGH_ANSWERS, classmates.accuracy, np.nan)
    return np.any(
        [
            ~started & most_have_started & (classmates.idle_days >= _DAYS_TO_START),
            _shortfall(-classmates.idle_days) >= STOPPED_DAYS,
            _shortfall(classmates.active_days) > 2 * np.sqrt(max(usual_days, 1)),
            _shortfall(-classmates.missing) >= 1,
            _shortfall(classmates.mark) > _MARK_GAP,
            _shortfall(accuracy) > _MARK_GAP,
        ],
        axis=0,
    )


def _doing_well(values: np.ndarray) -> float:
    """Return the upper quartile of the known values, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(np.quantile(known, 0.75, method="higher")) if len(known) else np.nan


def _shortfall(values: np.ndarray) -> np.ndarray:
    return np.round(_doing_well(values) - values, 6)  # so that 90% less 70% is not over a fifth
