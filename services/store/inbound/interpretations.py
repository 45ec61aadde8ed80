"""What each event was taken to be."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, text

from services.core.readings import Reading
from services.core.tallies import TallyKey
from services.store.bulk import copy_rows
from services.store.totals import add_to_totals


@dataclass(frozen=True)
class EventCounts:
    events: int
    rejected_events: int


def forget(db: Connection, source_id: int, event_ids: Collection[int]) -> list[int]:
    """Delete these events' interpretations, and return the events that had one."""
    statement = """
        DELETE FROM interpretations WHERE event_id = ANY(CAST(:ids AS bigint[]))
        RETURNING event_id, rejection IS NOT NULL
    """
    rejected: dict[int, bool] = dict(db.execute(text(statement), {"ids": list(event_ids)}).all())
    _add_to_event_counts(db, source_id, -len(rejected), -sum(rejected.values()))
    return list(rejected)


def events_by_key(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    """Find the accepted event that holds each of these sender's ids."""
    statement = """
        SELECT key, event_id FROM unnest(CAST(:keys AS text[])) AS asked (key), LATERAL (
            SELECT event_id FROM interpretations known
            WHERE source_id = :source AND known.key = asked.key AND rejection IS NULL LIMIT 1
        ) AS holder
    """
    return dict(db.execute(text(statement), {"source": source_id, "keys": list(keys)}).all()) if keys else {}


def voided_keys(db: Connection, source_id: int, keys: Collection[str]) -> set[str]:
    statement = "SELECT voids FROM interpretations WHERE source_id = :source AND voids = ANY(:keys)"
    return set(db.scalars(text(statement), {"source": source_id, "keys": list(keys)})) if keys else set()


def save(db: Connection, source_id: int, readings: Mapping[int, Reading]) -> None:
    rows = (
        (event_id, source_id, it.id, it.voids, it.person, it.mentions or None, it.course, it.rejection)
        for event_id, it in readings.items()
    )
    copy_rows(
        db, "interpretations", "event_id, source_id, key, voids, person, mentions, course, rejection", rows
    )
    _add_to_event_counts(
        db, source_id, len(readings), sum(bool(each.rejection) for each in readings.values())
    )


def _add_to_event_counts(db: Connection, source_id: int, interpreted: int, rejected: int) -> None:
    """Add to a source's totals. One worker at a time interprets a source, so nothing waits for this."""
    amounts = {"events": interpreted, "rejected_events": rejected}
    changes: dict[TallyKey, float] = {(name, (str(source_id),)): n for name, n in amounts.items() if n}
    if changes:
        add_to_totals(db, changes)


def count_events(db: Connection) -> EventCounts:
    statement = """
        SELECT coalesce(sum(value) FILTER (WHERE name = 'events'), 0)::bigint
                   + (SELECT count(*) FROM pending_events WHERE NOT replay) AS events,
               coalesce(sum(value) FILTER (WHERE name = 'rejected_events'), 0)::bigint AS rejected_events
        FROM totals
    """
    return EventCounts(*db.execute(text(statement)).one())
