"""Names for the levers of weekly plans."""

from services.core.activities import actions_name
from services.core.language import N_, _
from services.core.weekly import AS_KEPT, Coursework

_STEPS = {
    AS_KEPT: N_("the other habits that go with it"),
    Coursework.NEXT.value: N_("coming work handed in"),
    Coursework.MARK.value: N_("the mark asked for"),
    Coursework.MISSED.value: N_("missed work handed in"),
    Coursework.RIGHT.value: N_("the share of right answers asked for"),
}


def lever_name(kind: str) -> str:
    """Name an activity type or a step of a plan's chart, in the present language."""
    return _(_STEPS[kind]) if kind in _STEPS else actions_name(kind)
