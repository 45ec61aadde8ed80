"""Queueing the students whose plans a change has put out of date."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, exists, select, text

from services.core.records import WorkKind
from services.store.jobs import MAX_ATTEMPTS, EventsOf, enqueue_course, enqueue_students
from services.store.students import answer_counts
from services.store.tables.jobs import jobs


def replan_students(
    db: Connection, enrolment_ids: Collection[int], *, backfill: bool, events: EventsOf | None = None
) -> None:
    enqueue_students(db, WorkKind.TRACE, dict.fromkeys(enrolment_ids), backfill=backfill, events=events)
    if enrolment_ids:  # whatever changes a student's answers comes here, and now holds the lock on their job
        answer_counts.recount_answers(db, enrolment_ids)


def replan_courses(db: Connection, course_ids: Collection[int]) -> None:
    """Note that the inputs which a course's plans share have changed, and queue all of its students."""
    # A job lists the students after this commits; listing them now would miss one who is just arriving.
    for course_id in sorted(course_ids):
        bump = text("UPDATE courses SET revision = revision + 1 WHERE id = :id RETURNING revision")
        enqueue_course(db, WorkKind.REPLAN, course_id, {"revision": db.scalar(bump, {"id": course_id})})


def is_being_planned(db: Connection, course_id: int, enrolment_id: int) -> bool:
    return _has_job(db, course_id, jobs.c.enrolment_id == enrolment_id)


def is_catching_up(db: Connection, course_id: int) -> bool:
    """Whether plans are being redone after an import, or a change of model or settings."""
    return _has_job(db, course_id, jobs.c.backfill | (jobs.c.kind == WorkKind.REPLAN))


def _has_job(db: Connection, course_id: int, condition: ColumnElement[bool]) -> bool:
    return bool(
        db.scalar(
            select(exists().where(jobs.c.course_id == course_id, jobs.c.attempts < MAX_ATTEMPTS, condition))
        )
    )
