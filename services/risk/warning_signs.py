"""Plain warning signs, which never use rank. They choose the advice, and not who is at risk."""

import numpy as np

from services.core.reasons import WarningSign
from services.risk.standing import STOPPED_DAYS, Standing

_PASS_MARK = 0.5
_ENOUGH_ANSWERS = 5


def warning_signs(standing: Standing) -> dict[WarningSign, np.ndarray]:
    """Find who shows each sign, the gravest first. Idle days count only while the class is active."""
    return {
        "recency": standing.idle_days >= STOPPED_DAYS,
        "missing": standing.missing > 0,
        "marks": standing.mark < _PASS_MARK,
        "accuracy": (standing.accuracy < _PASS_MARK) & (standing.answered >= _ENOUGH_ANSWERS),
    }
