"""Queueing the students whose plans a change has put out of date."""

from collections.abc import Collection, Mapping, Sequence
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, exists, select, text

from services.core.changes import CourseChange, Effect
from services.core.records import REFRESH, REWRITE, JobOptions, JobRequest, WorkKind
from services.store.bulk import insert_rows
from services.store.jobs import MAX_ATTEMPTS, enqueue_course, enqueue_students
from services.store.students import answer_counts
from services.store.tables.jobs import course_changes, jobs

# Only sizing looks at what can be set, so plans that have not got that far will see such a change anyway.
_YET_TO_BE_SIZED = f"""
    SELECT FROM jobs WHERE enrolment_id = e.id AND attempts < {MAX_ATTEMPTS}
        AND (kind <> '{WorkKind.SIZE}' OR ticket IS NULL)
"""
# The keys of a student's latest mastery are the concepts that they have answered, unless a worker is
# tracing them this moment. Someone with no answers and no mastery has no plan to redo.
_TOUCHED_STUDENTS = f"""
    SELECT id, rewritten FROM (
        SELECT id,
            cardinality(CAST(:everyone AS text[])) > 0
                AND (latest.concepts IS NOT NULL OR EXISTS (SELECT FROM answers WHERE enrolment_id = e.id))
            OR cardinality(CAST(:answers AS text[])) > 0 AND EXISTS (
                SELECT FROM answers WHERE enrolment_id = e.id
                    AND (question = ANY(:answers) OR question || part = ANY(:answers)))
            OR cardinality(CAST(:mastery AS text[])) > 0 AND (
                latest.concepts ?| CAST(:mastery AS text[]) OR EXISTS (
                    SELECT FROM jobs
                    WHERE enrolment_id = e.id AND kind = '{WorkKind.TRACE}' AND ticket IS NOT NULL)
            ) AS rewritten,
            cardinality(CAST(:every_plan AS text[])) > 0 AND latest.concepts IS NOT NULL
            OR latest.concepts ?| CAST(:practice AS text[]) AND (
                needs_help <> '{{}}'
                OR EXISTS (SELECT FROM plans WHERE enrolment_id = e.id AND state = 'open')
            ) AND NOT EXISTS ({_YET_TO_BE_SIZED}) AS refreshed
        FROM enrolments e LEFT JOIN LATERAL (
            SELECT concepts, needs_help FROM mastery WHERE enrolment_id = e.id ORDER BY day DESC LIMIT 1
        ) AS latest ON true
        WHERE course_id = :course OFFSET 0
    ) AS students WHERE rewritten OR refreshed
"""


def replan_students(
    db: Connection,
    enrolment_ids: Collection[int],
    options: JobOptions,
    events: Mapping[int, Sequence[int]] | None = None,
    *,
    refresh: Collection[int] = (),
) -> None:
    """Queue these students, each with the live events behind the request, and recount their answers.

    Those in `refresh` have the same answers as before. They are queued here so that all jobs lock in order.
    """
    requests = {key: JobRequest(options, events=(events or {}).get(key, ())) for key in enrolment_ids}
    enqueue_students(db, WorkKind.TRACE, dict.fromkeys(refresh, JobRequest(REFRESH)) | requests)
    # Whatever changes a student's answers comes here, and now holds the lock on their job.
    recount(db, enrolment_ids)


def recount(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Recount these students' answers. If they have moved on, the class may have too."""
    for course_id in sorted(answer_counts.recount_answers(db, enrolment_ids)):
        queue_class_check(db, course_id)


def queue_class_check(db: Connection, course_id: int) -> None:
    """Queue a look at how far the class has come. Do this last, as all writers do, so as not to deadlock."""
    enqueue_course(db, WorkKind.FOLLOW_CLASS, course_id, {"request": uuid4()})  # never taken for the last one


def record_changes(db: Connection, changes: Collection[CourseChange]) -> None:
    """Store changes to courses, and queue a job for each course to find the students whom they touch.

    The job runs after this commits. Looking for them now would miss one who is just arriving.
    """
    for course_id in sorted({change.course_id for change in changes}):
        bump = text("UPDATE courses SET revision = revision + 1 WHERE id = :id RETURNING revision")
        enqueue_course(db, WorkKind.REPLAN, course_id, {"revision": db.scalar(bump, {"id": course_id})})
    insert_rows(db, course_changes, "course_id, effect, key", changes, "")


def take_changes(db: Connection, course_id: int) -> dict[Effect, set[str]]:
    """Take a course's recorded changes: the keys of each effect."""
    taken = (
        delete(course_changes).filter_by(course_id=course_id).returning(*course_changes.c["effect", "key"])
    )
    keys: dict[Effect, set[str]] = {effect: set() for effect in Effect}
    for effect, key in db.execute(taken):
        keys[effect].add(key)
    return keys


def find_touched_students(
    db: Connection, course_id: int, keys: Mapping[Effect, Collection[str]]
) -> dict[int, JobOptions]:
    """Find the students whom changes touch, with the job that each one needs."""
    if not any(keys.values()):
        return {}
    values = {"course": course_id, **{effect.value: list(found) for effect, found in keys.items()}}
    return {
        row.id: REWRITE if row.rewritten else REFRESH for row in db.execute(text(_TOUCHED_STUDENTS), values)
    }


def awaiting_announcement(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Find the students who have a job, at any stage, whose plans are to be announced."""
    announcing = jobs.c.announce | jobs.c.owes_announce
    return set(
        db.scalars(select(jobs.c.enrolment_id).where(jobs.c.enrolment_id.in_(enrolment_ids), announcing))
    )


def is_being_planned(db: Connection, course_id: int, enrolment_id: int) -> bool:
    return _has_job(db, course_id, jobs.c.enrolment_id == enrolment_id)


def is_catching_up(db: Connection, course_id: int) -> bool:
    """Whether plans are being redone after an import, or a change of model or settings."""
    return _has_job(db, course_id, jobs.c.background | (jobs.c.kind == WorkKind.REPLAN))


def _has_job(db: Connection, course_id: int, condition: ColumnElement[bool]) -> bool:
    return bool(
        db.scalar(
            select(exists().where(jobs.c.course_id == course_id, jobs.c.attempts < MAX_ATTEMPTS, condition))
        )
    )
