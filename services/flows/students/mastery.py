"""Each student's mastery now and over time.

A live answer adds to the timeline. After an import or a new model it is redrawn from a few earlier days,
since points from different models would show progress that never happened.
"""

from collections.abc import Collection, Mapping
from datetime import date, datetime
from statistics import fmean
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.advice import MAX_OPEN_PLANS, THRESHOLD_CHOICES
from services.core.learning import History, Trace
from services.core.records import Course
from services.counterfactual import Planner
from services.counterfactual.needs import Mistakes, find_needs
from services.store.students.timelines import save_mastery

_REDRAWN_DAYS = 6


class Point(NamedTuple):
    day: date
    history: History  # up to the end of that day
    trace: Trace  # its needs leave out what is not taught yet
    taught: Mapping[str, float]  # mastery of the rest


def trace_timelines(
    planner: Planner,
    course: Course,
    histories: Mapping[int, History],
    excluded: Mapping[int, Collection[str]],
    redrawn: Collection[int],
) -> dict[int, list[Point]]:
    """Trace each enrolment's new points, oldest first. The last covers the whole history."""
    zone = ZoneInfo(course.timezone)
    wanted = [
        (key, *cut)
        for key, history in histories.items()
        for cut in _day_ends(history, zone, _REDRAWN_DAYS if key in redrawn else 1)
    ]
    timelines: dict[int, list[Point]] = {key: [] for key in histories}
    for (key, day, history), trace in zip(wanted, planner.trace([each[2] for each in wanted]), strict=True):
        taught = {concept: level for concept, level in trace.mastery.items() if concept not in excluded[key]}
        needs = find_needs(history, taught, course.threshold) if excluded[key] else trace.needs
        timelines[key].append(Point(day, history, Trace(trace.mastery, needs), taught))
    return timelines


def record_timelines(db: Connection, timelines: Mapping[int, list[Point]], redrawn: Collection[int]) -> None:
    rows = [
        {
            "enrolment_id": key,
            "day": point.day,
            "concepts": dict(point.trace.mastery),
            "average": fmean(point.trace.mastery.values()) if point.trace.mastery else None,
            "answers": len(point.history),
            "needs_help": [need.concept for need in point.trace.needs],
            "plans_by_threshold": _plans_by_threshold(point) if point is points[-1] else [],
        }
        for key, points in timelines.items()
        for point in points
    ]
    # Days after the last answer exist when an answer has been withdrawn.
    stale_after = {
        key: points[-1].day if points and key not in redrawn else date.min
        for key, points in timelines.items()
    }
    save_mastery(db, rows, stale_after)


def _day_ends(history: History, zone: ZoneInfo, count: int) -> list[tuple[date, History]]:
    """The history at the end of up to `count` days, spread evenly back from its last."""
    now = datetime.now(zone).timestamp()  # an answer dated ahead must not swallow the days until then
    days = (datetime.fromtimestamp(min(answer.time, now), zone).date() for answer in history)
    ends = list({day: n for n, day in enumerate(days, 1)}.items())
    stride = -(-len(ends) // count) or 1
    return [(day, history[:end]) for day, end in reversed(ends[::-stride])]


def _plans_by_threshold(point: Point) -> list[int]:
    mistakes = Mistakes(point.history)
    return [min(len(mistakes.needs(point.taught, choice)), MAX_OPEN_PLANS) for choice in THRESHOLD_CHOICES]
