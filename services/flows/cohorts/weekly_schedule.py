"""Queues the weekly job for the courses that need it. This imports no methods."""

import hashlib
from datetime import date, datetime, timedelta
from uuid import uuid4

import orjson
import structlog
from sqlalchemy import Connection

from services.core.records import Course, WorkKind
from services.flows.cohorts.assumed_dates import assume_dates
from services.flows.course_calendar import dates_of, in_first_week, is_running, start_of, today_in, week_start
from services.flows.transaction import transaction
from services.store import courses, jobs
from services.store.cohorts import reviews, risk_models
from services.store.database import is_outage, snapshot

MAX_RUNS = 10  # that a model learns from

Evidence = dict[tuple[int, datetime], list[int]]  # by course and cutoff

log = structlog.get_logger()


def schedule() -> None:
    """Queue the job for each running course that needs it. One course's failure stops no other."""
    with snapshot() as db:
        every_course = courses.list_courses(db)
    counted: Evidence = {}  # courses learn from the same finished runs
    for stored in every_course:
        try:
            course = assume_dates(stored)
            if is_running(course, today_in(course)):
                with transaction() as db:
                    schedule_course(db, course, counted)
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("Could not schedule the weekly job", course=stored.id)


def schedule_course(db: Connection, course: Course, counted: Evidence | None = None) -> None:
    """Queue the job once a day, and again when the course's settings or files have changed."""
    today = today_in(course)
    if not is_running(course, today) or not (inputs := summarise_inputs(db, course, today, counted)):
        return
    review = reviews.review_before(db, course.id, today + timedelta(1))
    is_current = review and review.inputs == inputs and review.checked_at >= start_of(course, today).cutoff
    if not is_current or not reviews.shown_review(db, course.id):
        jobs.enqueue_course(db, WorkKind.WEEKLY, course.id, {"as_of": today, "inputs": inputs})


def redo_review(db: Connection, course: Course) -> None:
    """Queue the review again, as something under it has gone. One that cannot be redone is hidden."""
    today = today_in(course)
    if is_running(course, today) and summarise_inputs(db, course, today):
        jobs.enqueue_course(db, WorkKind.WEEKLY, course.id, {"as_of": today, "request": uuid4()})
    else:
        reviews.hide_review(db, course.id)


def summarise_inputs(db: Connection, course: Course, day: date, counted: Evidence | None = None) -> str:
    """Hash what a review is made from, cheaply. A course with no students gives an empty string.

    The hash changes with the week and with imports, but not with live events or concepts' names.
    """
    week = start_of(course, week_start(course, day))
    if not reviews.has_students(db, course.id, start_of(course, day + timedelta(1)).cutoff):
        return ""
    finished = risk_models.finished_runs(db, course, week.date, week.cutoff)
    own_first = sorted(finished, key=lambda run: run.curriculum_id != course.curriculum_id)[:MAX_RUNS]
    runs = [course, *own_first]
    counted = {} if counted is None else counted
    # Nothing comes before the first week, so there each student's first sign of life is news.
    first_week_end = start_of(course, dates_of(course)[0] + timedelta(7))
    cutoff = first_week_end.cutoff if in_first_week(course, day) else week.cutoff
    for run in runs:
        if (run.id, cutoff) not in counted:
            counted[run.id, cutoff] = risk_models.count_evidence(db, run.id, cutoff)
    summary = [
        week.date,
        course.group_method,
        course.locked_levers,
        [(run.id, run.curriculum_id, *dates_of(run), run.timezone) for run in runs],
        [counted[run.id, cutoff] for run in runs],
    ]
    return hashlib.sha256(orjson.dumps(summary)).hexdigest()[:16]
