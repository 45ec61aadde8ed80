"""All the work that waits: events, jobs and deliveries."""

from dataclasses import dataclass

from sqlalchemy import Connection, text

from services.core.records import WorkKind
from services.store.jobs import CLAIMABLE, FAILED
from services.store.outbound import outbox


@dataclass(frozen=True)
class JobCounts:
    pending_jobs: int
    failed_jobs: int


def waiting_kinds(db: Connection) -> set[WorkKind]:
    statement = f"""
        SELECT asked FROM unnest(CAST(:kinds AS text[])) AS asked
        WHERE (SELECT true FROM jobs WHERE kind = asked AND {CLAIMABLE}
            ORDER BY background, course_id, due_at LIMIT 1)
        UNION ALL SELECT '{WorkKind.INTERPRET}' WHERE EXISTS (SELECT FROM pending_events)
        UNION ALL SELECT '{WorkKind.DELIVER}' WHERE {outbox.ANY_WAITING}
    """
    return {WorkKind(kind) for kind in db.scalars(text(statement), {"kinds": list(map(str, WorkKind))})}


def count_jobs(db: Connection) -> JobCounts:
    # One statement, so that work on its way from one table to the other is never missed.
    statement = f"""
        SELECT count(*) FILTER (WHERE NOT ({FAILED}))
                   + (SELECT count(*) FROM pending_events) + {outbox.COUNT_DUE} AS pending_jobs,
               count(*) FILTER (WHERE {FAILED}) AS failed_jobs
        FROM jobs
    """
    return JobCounts(*db.execute(text(statement)).one())


def oldest_pending_seconds(db: Connection) -> dict[str, float]:
    """Find the longest wait for live work, and for the rest, which may rightly take hours."""
    live = f"""NOT background
        AND (enrolment_id IS NOT NULL OR kind IN ('{WorkKind.REPLAN}', '{WorkKind.FOLLOW_CLASS}'))"""
    # Replayed events keep the time of their first arrival, so they are left out.
    first_event = "SELECT min(event_id) FROM pending_events WHERE backfill = false"
    statement = f"""
        SELECT greatest(0, date_part('epoch', now() - least(
                min(due_at) FILTER (WHERE {live}), (SELECT received_at FROM events WHERE id = ({first_event}))
            ))) AS live,
            greatest(0, date_part('epoch', now() - min(due_at) FILTER (WHERE NOT ({live})))) AS background
        FROM jobs WHERE NOT ({FAILED})
    """
    return dict(db.execute(text(statement)).mappings().one())
