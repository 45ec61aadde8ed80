"""Bringing what the weekly review said of a student's absence up to today."""

from dataclasses import replace
from datetime import date

from services.core.reasons import Reason, ReasonKind
from services.core.weekly import StudentRisk

_RECENT_DAYS = 2


def with_current_absence(
    risk: StudentRisk, last_active: date | None, *, reviewed_on: date, today: date
) -> StudentRisk:
    """Restate the reasons that are about absence. The risk itself waits for the next review."""
    if last_active is None:
        return risk
    days_away, came_back = (today - last_active).days, last_active >= reviewed_on
    reasons = (_restate(reason, days_away, came_back) for reason in risk.reason_facts)
    return replace(risk, reason_facts=tuple(filter(None, reasons)))


def _restate(reason: Reason, days_away: int, came_back: bool) -> Reason | None:
    is_recent = days_away <= _RECENT_DAYS
    if reason.kind is ReasonKind.RECENTLY_ACTIVE:
        return reason if is_recent else None
    if reason.kind not in (ReasonKind.ABSENT, ReasonKind.NEVER_ACTIVE):
        return reason
    if is_recent or came_back:
        return Reason(ReasonKind.CAME_BACK)
    # The review leaves out the days on which the class was idle. A teacher counts by the calendar.
    return replace(reason, kind=ReasonKind.ABSENT, value=days_away)
