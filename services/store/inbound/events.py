"""Raw events, and the queue of those not yet interpreted."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.postgresql import insert

from services.core.readings import Format, RawEvent
from services.store.bulk import raw_cursor
from services.store.database import commit_statement
from services.store.inbound.group_commit import commit_together
from services.store.sources import OWNER_OF_SECRET
from services.store.tables.inbound import backfills

_SMALL_BYTES, _LARGE_BYTES = 16 * 2**10, 4 * 2**20
_STORE = """
    WITH sender (source_id) AS ({sender}), stored AS (
        INSERT INTO events (source_id, format, occurred_at, fingerprint, body)
        SELECT source_id, %s, time, fingerprint, body
        FROM sender, unnest(%s::text::timestamptz[], %s::text::uuid[], %b::bytea[])
            AS new (time, fingerprint, body)
        ON CONFLICT DO NOTHING RETURNING id
    ), queued AS (
        INSERT INTO pending_events (backfill, event_id) SELECT %s, id FROM stored
    )
    SELECT ARRAY(SELECT id FROM stored) FROM sender
"""
_STORE_BY_SECRET = _STORE.format(sender=OWNER_OF_SECRET)
_STORE_BY_ID = _STORE.format(sender="SELECT %s::bigint")


class PendingEvent(NamedTuple):
    id: int
    source_id: int
    backfill: bool
    format: Format
    received_at: datetime
    raw: RawEvent

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "PendingEvent":
        return cls._make((*row[:5], RawEvent(*row[5:])))


class Claim(NamedTuple):
    events: list[PendingEvent]
    more: bool  # some were left behind; those that arrive later bring their own wake-up


def accept_events(secret_digest: bytes, format: Format, raws: Sequence[RawEvent]) -> list[int] | None:
    """Store, queue and commit those that are new, and return their ids. None if the secret has lapsed."""
    size = sum(len(raw.body) for raw in raws)

    def commit(together: Sequence[RawEvent]) -> list[int] | None:
        values = secret_digest, format, *_arrays(together), False
        row = commit_statement(_STORE_BY_SECRET, values, is_large=size > _LARGE_BYTES)
        return None if row is None else row[0]

    return commit_together((secret_digest, format), raws, commit) if size < _SMALL_BYTES else commit(raws)


def store_events(
    db: Connection, source_id: int, format: Format, raws: Sequence[RawEvent], *, backfill: bool
) -> list[int]:
    """Store and queue those that are new, and return their ids."""
    return db.exec_driver_sql(_STORE_BY_ID, (source_id, format, *_arrays(raws), backfill)).scalar_one()


def _arrays(raws: Sequence[RawEvent]) -> tuple[str, str, list[bytes]]:
    """Build the statement's three arrays. Two are literals, which are quicker to make than the driver's."""
    raws = sorted(raws)  # so that two overlapping batches cannot deadlock
    times = orjson.dumps([raw.time for raw in raws]).decode()[1:-1]
    fingerprints = ",".join([raw.fingerprint.hex() for raw in raws])
    return f"{{{times}}}", f"{{{fingerprints}}}", [raw.body for raw in raws]


def stored_fingerprints(db: Connection, source_id: int, raws: Sequence[RawEvent]) -> set[bytes]:
    statement = """
        SELECT asked.fingerprint FROM unnest(%b::timestamptz[], %b::bytea[]) AS asked (time, fingerprint)
        WHERE (SELECT true FROM events WHERE source_id = %s AND occurred_at = time
               AND events.fingerprint = encode(asked.fingerprint, 'hex')::uuid)
    """
    values = ([raw.time for raw in raws], [raw.fingerprint for raw in raws], source_id)
    return set(db.exec_driver_sql(statement, values).scalars()) if raws else set()


def claim(db: Connection, *, limit: int, max_bytes: int, only: int | None = None) -> Claim:
    """Take live events off the queue, or else backfill. They return unless the transaction commits.

    Live ones come up to three times `limit` at once. A worker takes turns at its kinds of work, so this
    clears a crowd's events sooner for whoever waits behind them.
    """
    # A plan cached while these tables were small would go on scanning them whole.
    db.execute(text("SET LOCAL enable_seqscan = off"))
    if not only and db.scalar(text("SELECT EXISTS (SELECT FROM pending_events WHERE NOT backfill)")):
        limit *= 3
    locking = f"""
        SELECT event_id, backfill, (SELECT octet_length(body) FROM events WHERE id = event_id) AS size
        FROM pending_events
        {"WHERE backfill IN (false, true) AND event_id = :only" if only else ""}
        ORDER BY backfill, event_id LIMIT :limit FOR UPDATE SKIP LOCKED
    """
    locked = db.execute(text(locking), {"limit": limit, "only": only}).all()
    alike = [row for row in locked if row.backfill == locked[0].backfill]
    bytes_before = accumulate((row.size or 0 for row in alike), initial=0)
    ids = [row.event_id for row, before in zip(alike, bytes_before, strict=False) if before < max_bytes]
    if not ids:
        return Claim([], more=False)
    taking = """
        WITH taken AS (
            DELETE FROM pending_events WHERE backfill IN (false, true) AND event_id = ANY(%s::bigint[])
            RETURNING backfill, event_id
        )
        SELECT id, source_id, backfill, format, received_at, occurred_at, uuid_send(fingerprint), body
        FROM taken, LATERAL (SELECT * FROM events WHERE id = event_id OFFSET 0) AS event
        WHERE octet_length(body) > 0  -- the facts of an event that retention has emptied must stay
    """
    with raw_cursor(db) as cursor:
        rows = cursor.execute(taking, (ids,), binary=True).fetchall()
    return Claim(
        [*map(PendingEvent.from_row, sorted(rows))], more=len(locked) > len(ids) or len(ids) == limit
    )


def count_failure(db: Connection, event_id: int) -> int:
    statement = """
        UPDATE pending_events SET attempts = attempts + 1
        WHERE backfill IN (false, true) AND event_id = :id RETURNING attempts
    """
    return db.scalar(text(statement), {"id": event_id}) or 0


def count_pending_backfill(db: Connection) -> int:
    return db.scalar(text("SELECT count(*) FROM pending_events WHERE backfill"))


def delete_events(db: Connection, event_ids: Collection[int]) -> None:
    db.execute(text("DELETE FROM events WHERE id = ANY(CAST(:ids AS bigint[]))"), {"ids": list(event_ids)})


def empty_events(db: Connection, event_ids: Collection[int]) -> None:
    """Forget their text, responses and whom they named. Other facts stay, and a resend is still known."""
    statement = """
        WITH unnamed AS (
            UPDATE interpretations SET mentions = NULL WHERE event_id = ANY(CAST(:ids AS bigint[]))
        ), unsaid AS (
            UPDATE answers SET response = NULL WHERE event_id = ANY(CAST(:ids AS bigint[]))
        )
        UPDATE events SET body = '' WHERE id = ANY(CAST(:ids AS bigint[]))
    """
    db.execute(text(statement), {"ids": list(event_ids)})


def queue_again(db: Connection, source_id: int, course: str | None) -> int:
    """Queue interpreted events as backfill. A course's include those that named no course when last read."""
    statement = f"""
        INSERT INTO pending_events (backfill, event_id, replay)
        SELECT true, event_id, true FROM interpretations JOIN events ON events.id = event_id
        WHERE interpretations.source_id = :source AND octet_length(body) > 0
            {"AND (course = :course OR course IS NULL)" if course else ""}
        ON CONFLICT DO NOTHING
    """
    return db.execute(text(statement), {"source": source_id, "course": course}).rowcount


def backfill_progress(db: Connection, source_id: int, file_digest: bytes) -> int:
    this_file = (backfills.c.source_id == source_id) & (backfills.c.file_digest == file_digest)
    return db.scalar(select(backfills.c.lines_done).where(this_file)) or 0


def save_backfill_progress(db: Connection, source_id: int, file_digest: bytes, lines_done: int) -> None:
    row = insert(backfills).values(source_id=source_id, file_digest=file_digest, lines_done=lines_done)
    db.execute(row.on_conflict_do_update(constraint=backfills.primary_key, set_={"lines_done": lines_done}))
