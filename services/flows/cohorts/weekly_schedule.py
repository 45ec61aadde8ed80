"""Queues the weekly job for the courses that need it. This imports no methods."""

import hashlib
from datetime import date, datetime, timedelta

import orjson
import structlog
from sqlalchemy import Connection

from services.core.records import Course, WorkKind
from services.flows.course_calendar import is_running, start_of, today_in, week_start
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
    for course in every_course:
        try:
            if is_running(course, today_in(course)):
                with transaction() as db:
                    schedule_course(db, course, counted)
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("Could not schedule the weekly job", course=course.id)


def schedule_course(db: Connection, course: Course, counted: Evidence | None = None) -> None:
    """Queue the job once a day, and again when the course's settings or files have changed."""
    today = today_in(course)
    if not is_running(course, today) or not (inputs := summarise_inputs(db, course, today, counted)):
        return
    review = reviews.review_before(db, course.id, today + timedelta(1))
    if not review or review.inputs != inputs or review.checked_at < start_of(course, today).cutoff:
        jobs.enqueue_course(db, WorkKind.WEEKLY, course.id, {"as_of": today, "inputs": inputs})


def summarise_inputs(db: Connection, course: Course, day: date, counted: Evidence | None = None) -> str:
    """Hash what a review is made from, cheaply. A course with no students gives an empty string.

    The hash changes with the week and with most imports, but not with live events.
    """
    week = start_of(course, week_start(course, day))
    if not reviews.has_students(db, course.id, start_of(course, day + timedelta(1)).cutoff):
        return ""
    finished = risk_models.finished_runs(db, course, week.date, week.cutoff)
    own_first = sorted(finished, key=lambda run: run.curriculum_id != course.curriculum_id)[:MAX_RUNS]
    runs = [course, *own_first]
    counted = {} if counted is None else counted
    for run in runs:
        if (run.id, week.cutoff) not in counted:
            counted[run.id, week.cutoff] = risk_models.count_evidence(db, run.id, week.cutoff)
    summary = [
        week.date,
        course.group_method,
        course.locked_levers,
        [(run.id, run.curriculum_id, run.starts_on, run.ends_on, run.timezone) for run in runs],
        [counted[run.id, week.cutoff] for run in runs],
    ]
    return hashlib.sha256(orjson.dumps(summary)).hexdigest()[:16]
