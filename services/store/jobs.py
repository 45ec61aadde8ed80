"""The queue of pending work: one row per kind and subject, claimed under a lease.

Only the holder of a row's lease can store its result, and a row that is queued again while it runs stays for
another turn. So each subject's results are stored in order, and the last one has seen every change.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import orjson
from sqlalchemy import Connection, text

from services.core.records import Job, JobOptions, JobRequest, WorkKind

MAX_ATTEMPTS = 5
_FREE = "(leased_until IS NULL OR leased_until < now())"
CLAIMABLE = f"attempts < {MAX_ATTEMPTS} AND due_at <= now() AND {_FREE}"
FAILED = f"attempts >= {MAX_ATTEMPTS} AND {_FREE}"
_OR_REQUEUE = """
    ON CONFLICT (kind, course_id, coalesce(enrolment_id, 0)) DO UPDATE
    SET payload = excluded.payload, background = jobs.background AND excluded.background,
        announce = jobs.announce OR excluded.announce, redraw = jobs.redraw OR excluded.redraw,
        due_at = least(jobs.due_at, now()), requeued = true, attempts = 0,
        events = (CASE WHEN jobs.requeued OR jobs.attempts = 0 THEN jobs.events END || excluded.events)[1:200]
"""
# Every writer locks rows in this order, so that none deadlocks with another.
_HELD = "SELECT id FROM jobs WHERE ticket = :ticket ORDER BY enrolment_id FOR UPDATE"


@dataclass(frozen=True)
class FailedJob:
    id: int
    kind: str
    source: str
    course: str
    error: str | None


def kinds_to_wake(db: Connection) -> set[WorkKind]:
    """Return the kinds queued on this connection, for the caller to wake once it has committed."""
    return db.info.setdefault("kinds_to_wake", set())


def enqueue_students(db: Connection, kind: WorkKind, requests: Mapping[int, JobRequest]) -> None:
    """Queue a job for each enrolment, replacing the payload of one that is already waiting."""
    if not requests:
        return
    statement = f"""
        INSERT INTO jobs (kind, course_id, enrolment_id, background, announce, redraw, payload, events)
        SELECT :kind, course_id, id, background, announce, redraw, payload, events
        FROM jsonb_to_recordset(CAST(:rows AS jsonb)) AS asked (
            id bigint, background boolean, announce boolean, redraw boolean, payload jsonb, events bigint[]
        ) JOIN enrolments USING (id)
        ORDER BY id {_OR_REQUEUE}
    """
    rows = [
        {"id": enrolment_id, **vars(options), "payload": payload, "events": events}
        for enrolment_id, (options, payload, events) in requests.items()
    ]
    encoded = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    db.execute(text(statement), {"kind": kind, "rows": encoded})
    kinds_to_wake(db).add(kind)


def enqueue_course(
    db: Connection, kind: WorkKind, course_id: int, payload: Any, *, background: bool = False
) -> None:
    """Queue a job for a course. The same payload again is the same job, even one that has failed."""
    statement = f"""
        INSERT INTO jobs (kind, course_id, background, payload)
        VALUES (:kind, :course_id, :background, CAST(:payload AS jsonb))
        {_OR_REQUEUE} WHERE jobs.payload IS DISTINCT FROM excluded.payload
    """
    values = {"kind": kind, "course_id": course_id, "background": background}
    db.execute(text(statement), values | {"payload": orjson.dumps(payload).decode()})
    kinds_to_wake(db).add(kind)


def claim(
    db: Connection, kind: WorkKind, *, ticket: UUID, seconds: float, limit: int, after_course: int
) -> list[Job]:
    """Lease jobs of one course: live before background, courses in turn, and alone after a failure."""
    # Up to four probes of an index, where a sort would read every waiting job.
    in_turn = ", ".join(
        f"""(SELECT id FROM jobs WHERE kind = :kind AND background = {background} AND course_id > {after}
            AND {CLAIMABLE} ORDER BY course_id, due_at LIMIT 1 FOR UPDATE SKIP LOCKED)"""
        for background in ("false", "true")
        for after in (":after_course", "0")
    )
    statement = f"""
        WITH head AS MATERIALIZED (
            SELECT id, course_id, background, attempts = 0 AS fresh FROM jobs WHERE id = coalesce({in_turn})
        ), batch AS (
            SELECT id FROM head WHERE NOT fresh
            UNION ALL SELECT fresh_job.id FROM head, LATERAL (
                SELECT id FROM jobs
                WHERE kind = :kind AND background = head.background AND course_id = head.course_id
                    AND {CLAIMABLE} AND attempts = 0
                ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
            ) AS fresh_job WHERE fresh
        )
        UPDATE jobs SET ticket = :ticket, leased_until = now() + make_interval(secs => :seconds),
            owes_announce = owes_announce OR announce, announce = false,
            owes_redraw = owes_redraw OR redraw, redraw = false,
            requeued = false, attempts = attempts + 1, error = 'The worker stopped before the job ended.'
        WHERE id = ANY(ARRAY(SELECT id FROM batch))
        RETURNING id, course_id, enrolment_id, background, owes_announce, owes_redraw, payload, events
    """
    values = {
        "kind": kind,
        "ticket": ticket,
        "seconds": seconds,
        "limit": limit,
        "after_course": after_course,
    }
    return [
        Job(job_id, course_id, enrolment_id, JobOptions(*options), payload, events)
        for job_id, course_id, enrolment_id, *options, payload, events in db.execute(text(statement), values)
    ]


def any_claimable(db: Connection, kind: WorkKind) -> bool:
    statement = f"SELECT EXISTS (SELECT FROM jobs WHERE kind = :kind AND {CLAIMABLE})"
    return db.scalar(text(statement), {"kind": kind})


def renew(db: Connection, ticket: UUID, seconds: float) -> None:
    statement = (
        f"UPDATE jobs SET leased_until = now() + make_interval(secs => :seconds) WHERE id IN ({_HELD})"
    )
    db.execute(text(statement), {"ticket": ticket, "seconds": seconds})


def finish(db: Connection, ticket: UUID) -> set[int]:
    """End a lease. Returns the jobs that it still held, which stay locked until the transaction ends."""
    held = set(db.scalars(text(_HELD), {"ticket": ticket}))
    statement = """
        WITH done AS (DELETE FROM jobs WHERE id = ANY(:ids) AND NOT requeued)
        UPDATE jobs SET ticket = NULL, leased_until = NULL, error = NULL, due_at = now(),
            owes_announce = false, owes_redraw = false
        WHERE id = ANY(:ids) AND requeued
        RETURNING kind
    """
    kinds_to_wake(db).update(map(WorkKind, db.scalars(text(statement), {"ids": list(held)})))
    return held


def give_back(db: Connection, ticket: UUID, *, error: str | None) -> None:
    """End a lease with the work undone. With no error, as after an outage, the attempt is not counted."""
    statement = f"""
        UPDATE jobs SET ticket = NULL, leased_until = NULL, error = :error,
            attempts = greatest(attempts - (NOT :counts)::int, 0),
            due_at = now() + make_interval(secs => CASE WHEN :counts THEN (attempts - 1) ^ 2 ELSE 0 END)
        WHERE id IN ({_HELD})
    """
    db.execute(text(statement), {"ticket": ticket, "error": error, "counts": error is not None})


def list_failed(db: Connection) -> list[FailedJob]:
    statement = f"""
        SELECT jobs.id, jobs.kind, sources.name AS source, courses.key AS course, error
        FROM jobs JOIN courses ON courses.id = course_id JOIN sources ON sources.id = source_id
        WHERE {FAILED} ORDER BY jobs.id
    """
    return [FailedJob(*row) for row in db.execute(text(statement))]


def retry_failed(db: Connection) -> int:
    kinds = list(
        db.scalars(text(f"UPDATE jobs SET attempts = 0, due_at = now() WHERE {FAILED} RETURNING kind"))
    )
    kinds_to_wake(db).update(map(WorkKind, kinds))
    return len(kinds)
