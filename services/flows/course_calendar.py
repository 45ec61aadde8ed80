"""A course's days and weeks, in its own time zone."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from services.core.errors import InputError
from services.core.records import Course
from services.core.weekly import AsOf


def today_in(course: Course) -> date:
    return datetime.now(ZoneInfo(course.timezone)).date()


def latest_day(course: Course) -> date:
    """Return today, or the course's last day if it is over."""
    return min(today_in(course), course.ends_on or date.max)


def is_running(course: Course, day: date) -> bool:
    dates = course.review_dates
    return bool(dates and dates[0] < day <= dates[1])


def dates_of(course: Course) -> tuple[date, date]:
    if not course.review_dates:
        raise InputError(
            f"Course {course.key!r} has no dates. Import a `course` file with its start and end."
        )
    return course.review_dates


def week_start(course: Course, day: date) -> date:
    """The day on which the week's review is due. The first week's waits for a day of data."""
    start, _ = dates_of(course)
    return start + timedelta(max(1, (day - start).days // 7 * 7))


def in_first_week(course: Course, day: date) -> bool:
    return (day - dates_of(course)[0]).days < 7


def start_of(course: Course, day: date) -> AsOf:
    midnight = datetime.combine(day, time(), ZoneInfo(course.timezone))
    return AsOf(day, midnight.astimezone(UTC), (day - dates_of(course)[0]).days)


def so_far(course: Course, day: date) -> AsOf:
    """Return the point of the course that includes all that is known of `day`."""
    next_day = start_of(course, day + timedelta(1))
    return AsOf(day, min(next_day.cutoff, datetime.now(UTC)), next_day.days)


def checked_as_of(course: Course, day: date | None) -> AsOf:
    """The start of `day`, or else now."""
    start, end = dates_of(course)
    today = today_in(course)
    if day and day > today:
        raise InputError(f"{day} is in the future.")
    as_of = start_of(course, day) if day else so_far(course, today)
    if as_of.days < 1 or as_of.date > end:
        raise InputError(
            f"Course {course.key!r} runs from {start} to {end}, so it has no review on {as_of.date}. "
            "Give --as-of a later day of the course than its first."
        )
    return as_of
