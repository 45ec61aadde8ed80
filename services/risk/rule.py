"""Who is at risk with no finished run to learn from. It gives no probability, and never uses rank."""

import numpy as np

from services.core.reasons import Reason, WarningSign
from services.risk.reasons import ClassMeasures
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


def rule_reasons(standing: Standing) -> list[tuple[Reason, ...]]:
    """State each student's warning signs as reasons. A student with none is not at risk."""
    measures, signs = ClassMeasures(standing), warning_signs(standing)
    return [
        tuple(measures.reason_for_student(sign, row) for sign, shown in signs.items() if shown[row])[:3]
        for row in range(len(standing.students))
    ]
