"""The figures behind the metrics. No query here grows with the number of events."""

from collections.abc import Collection, Mapping, Sequence

import orjson
from sqlalchemy import Connection, Row, delete, or_, select, text, union_all
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.fetching import lms_connections
from services.store.tables.inbound import plugin_sites
from services.store.tables.lti import lti_keys
from services.store.tables.outbound import channels
from services.store.tables.upkeep import workers

_SILENT = text("seen_at < now() - interval '45 s'")


def note_worker(db: Connection, name: str, queues: Collection[str], device: str) -> None:
    db.execute(delete(workers).where(or_(_SILENT, workers.c.name == name)))
    db.execute(
        insert(workers).values(name=name, queues=sorted(queues), device=device).on_conflict_do_nothing()
    )


def count_workers(db: Connection) -> Sequence[Row]:
    """Live worker processes, by queue and device."""
    statement = (
        f"SELECT queue, device, count(*) FROM workers, unnest(queues) queue WHERE NOT {_SILENT} GROUP BY 1, 2"
    )
    return db.execute(text(statement)).all()


def source_names(db: Connection) -> dict[str, str]:
    return dict(db.execute(text("SELECT id::text, name FROM sources")).all())


def group_validity(db: Connection) -> float | None:
    """The mean over the groups of the hundred newest reviews, less any that are over two weeks old."""
    statement = """
        SELECT avg((details->>'validity')::float)
        FROM (SELECT id, shown, as_of FROM reviews ORDER BY id DESC LIMIT 100) AS newest,
            LATERAL (SELECT details FROM review_groups WHERE review_id = id OFFSET 0) AS own
        WHERE shown AND as_of > current_date - 14
    """
    return db.scalar(text(statement))


def encrypted_secrets(db: Connection) -> Sequence[bytes]:
    columns = channels.c.secret, lti_keys.c.secret, plugin_sites.c.signing_key, lms_connections.c.token
    return db.scalars(union_all(*(select(each).where(each.is_not(None)) for each in columns))).all()


def seconds_since_received(db: Connection, event_ids: Collection[int]) -> Sequence[float]:
    statement = """
        SELECT date_part('epoch', clock_timestamp() - (SELECT received_at FROM events WHERE id = asked))
        FROM unnest(CAST(:ids AS bigint[])) AS asked
    """
    return [seconds for seconds in db.scalars(text(statement), {"ids": list(event_ids)}) if seconds]


def mark_deliveries(db: Connection, events_of: Mapping[int, Sequence[int]]) -> None:
    """Note each enrolment's events on the deliveries that this transaction has queued about it."""
    statement = """
        UPDATE deliveries d SET events = ARRAY(SELECT jsonb_array_elements(own.value)::bigint)
        FROM jsonb_each(CAST(:events AS jsonb)) own JOIN enrolments e ON e.id = own.key::bigint
        WHERE (d.person_id, d.course_id) = (e.person_id, e.course_id) AND d.created_at = now()
    """
    db.execute(text(statement), {"events": orjson.dumps(events_of, option=orjson.OPT_NON_STR_KEYS).decode()})
