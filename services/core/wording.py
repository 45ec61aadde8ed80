"""Names for the levers of weekly plans."""

from services.core.activities import actions_name
from services.core.language import N_, _
from services.core.weekly import AS_KEPT, Coursework

_STEPS = {
    AS_KEPT: N_("the other habits that go with it"),
    Coursework.NEXT.value: N_("the next assessment handed in"),
    Coursework.MARK.value: N_("the mark asked for"),
    Coursework.MISSED.value: N_("missed work handed in"),
}


def amount(value: float, noun: str) -> str:
    """As in "1 day", "2.5 days" and "40 days"."""
    number = f"{round(value, 1):g}" if value < 10 else f"{value:,.0f}"
    return f"{number} {noun}{'' if number == '1' else 's'}"


def lever_name(kind: str) -> str:
    """Name an activity type or a step of a plan's chart, in the present language."""
    return _(_STEPS[kind]) if kind in _STEPS else actions_name(kind)
