"""Which course an xAPI statement belongs to. The standard has no place for one, so senders differ."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from services.events import moodle, openedx
from services.events.statement import Statement, Thing, thing
from services.events.values import dig, listed

WHOLE_SOURCE = ""  # in place of an activity's id
COURSE_TYPES = frozenset({"course", "coursearea"})
JISC_COURSE = "http://xapi.jisc.ac.uk/courseArea"  # a context extension that Blackboard also uses


class CourseDirectory(Protocol):
    """What is known of one source's courses."""

    @property
    def named(self) -> Mapping[str, str]:
        """The course that the operator has named for each activity."""

    @property
    def known(self) -> Collection[str]:
        """The courses that the source has."""


class NoDirectory:
    named: Mapping[str, str] = {}
    known: Collection[str] = ()


class FoundCourse(NamedTuple):
    activity: Thing
    key: str | None


def find_course(statement: Statement, directory: CourseDirectory) -> FoundCourse:
    """Find the course by the surest sign that the statement has."""
    activities = [each for each in (*statement.context, statement.object) if each.id]
    for each in activities:
        if found := moodle.COURSE.search(each.id) or openedx.COURSE.search(each.id):
            return FoundCourse(each, found[1])
    course = (
        _named_for_activity(activities, directory.named)
        or _stated(statement, activities)
        or directory.named.get(WHOLE_SOURCE)
        or _plain_grouping(statement)
        or next((each.id for each in activities if each.id in directory.known), None)
    )
    return FoundCourse(
        next((each for each in activities if each.id == course), Thing(course or "", None)), course
    )


def _named_for_activity(activities: list[Thing], named: Mapping[str, str]) -> str | None:
    """Find the longest named id that is one of these, or that one of these lies under."""
    matches = [name for name in named if name and any(_is_within(each.id, name) for each in activities)]
    return named[max(matches, key=len)] if matches else None


def _is_within(activity: str, outer: str) -> bool:
    """Say whether an id is another or lies under it. "…/unit1" holds "…/unit1/q2", and not "…/unit10"."""
    if not activity.startswith(outer):
        return False
    return not (outer[-1].isalnum() and activity[len(outer) :][:1].isalnum())


def _stated(statement: Statement, activities: list[Thing]) -> str | None:
    typed = (each.id for each in activities if each.type in COURSE_TYPES)
    return next(typed, None) or thing(dig(statement.body, "context", "extensions", JISC_COURSE)).id


def _plain_grouping(statement: Statement) -> str | None:
    groupings = map(thing, listed(dig(statement.body, "context", "contextActivities", "grouping")))
    return next((each.id for each in groupings if not each.type), None)
