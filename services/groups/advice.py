"""Builds weekly plans from what they ask for, or from a warning sign."""

from collections.abc import Mapping

from services.core.reasons import WarningSign
from services.core.weekly import Coursework, Lever, WeeklyPlan


def out_of_reach(sign: WarningSign | None) -> WeeklyPlan:
    """Return a plan that says that nothing is expected to be enough, and what to try for the warning sign."""
    return WeeklyPlan(remedy=sign, within_reach=False)


def plan_asking(asks: Mapping[Lever, float], weeks: int, days: float, sign: WarningSign | None) -> WeeklyPlan:
    """Return the plan that asks for these levels.

    Students who keep such a pace spread it over `days` a week. `sign` is the students' gravest warning sign.
    """
    minimums = {kind: round(count) for kind, count in asks.items() if isinstance(kind, str)}
    most_actions = max(minimums.values(), default=1)
    return WeeklyPlan(
        minimums=minimums,
        weeks=weeks if minimums else 0,
        days=max(1, min(round(days), most_actions)),
        catch_up=Coursework.MISSED in asks,
        hand_in=Coursework.NEXT in asks,
        mark=asks.get(Coursework.MARK),
        share_right=asks.get(Coursework.RIGHT),
        get_in_touch=sign == "recency",
        go_over_feedback=sign == "marks",
    )
