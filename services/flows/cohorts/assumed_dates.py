"""Dates for the weekly review of a course that has none, worked out from its students' activity."""

from datetime import timedelta

from services.core.records import Course
from services.flows.course_calendar import today_in
from services.flows.transaction import transaction
from services.store import courses
from services.store.cohorts import active_days

_WEEK = timedelta(7)
_USUAL_WEEKS = 16
_AFTER_LAST_ACTIVITY = 4 * _WEEK
_STARTED_SHARE = 0.1  # so that a few early visitors do not start the course


def assume_dates(course: Course) -> Course:
    """Bring a course's assumed dates up to date, unless it has real ones, and return the course."""
    if course.starts_on:
        return course
    with transaction() as db:
        if not (last_active := active_days.last_active_day(db, course)):
            return course
        earliest_end = last_active + _AFTER_LAST_ACTIVITY
        if course.assumed_end and earliest_end <= course.assumed_end < today_in(course):
            return course  # it is over, and nobody has come back
        start = active_days.day_when_started(db, course, _STARTED_SHARE) or last_active
        if course.assumed_start and abs(start - course.assumed_start) < _WEEK:
            start = course.assumed_start  # a small shift would only move the day of the weekly review
        # The end moves by whole weeks, since each move has the week reviewed again.
        weeks = max(_USUAL_WEEKS, (earliest_end - start) // _WEEK + 1)
        end = start + weeks * _WEEK - timedelta(1)
        if (start, end) != (course.assumed_start, course.assumed_end):
            courses.update_course(db, course.id, assumed_start=start, assumed_end=end)
        return courses.course_by_id(db, course.id)
