"""Everything that is stored about a person: finding it, reading it and deleting it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, Row, Table, delete, select, text

from services.store.cohorts.exports import worded_reviews
from services.store.content.question_checks import forget_responses
from services.store.inbound.events import PendingEvent
from services.store.tables import metadata
from services.store.tables.inbound import events, interpretations
from services.store.tables.people import aliases, enrolments, people


def ids_of(db: Connection, person_ids: Collection[int]) -> set[str]:
    """Every key and alias of these people."""
    keys = select(people.c.key).where(people.c.id.in_(person_ids))
    return set(db.scalars(keys.union(select(aliases.c.alias).where(aliases.c.person_id.in_(person_ids)))))


def waiting_events(db: Connection, source_id: int) -> Iterator[PendingEvent]:
    """Yield the events that are not interpreted yet, and so cannot be found by their person."""
    statement = """
        SELECT id, source_id, backfill, format, received_at, occurred_at, uuid_send(fingerprint), body
        FROM pending_events JOIN events ON id = event_id WHERE source_id = :source AND octet_length(body) > 0
    """
    for row in db.execute(text(statement).execution_options(yield_per=1000), {"source": source_id}):
        yield PendingEvent.from_row(row)


def interpreted_events(db: Connection, source_id: int, ids: Collection[str]) -> set[int]:
    theirs = interpretations.c.source_id == source_id, interpretations.c.person.in_(ids)
    return set(db.scalars(select(interpretations.c.event_id).where(*theirs)))


def mentioning_events(db: Connection, source_id: int, ids: Collection[str]) -> set[int]:
    # Asked apart from the source, whose own indexes would tempt the planner.
    statement = "SELECT event_id, source_id FROM interpretations WHERE mentions && CAST(:ids AS text[])"
    return {event_id for event_id, of in db.execute(text(statement), {"ids": list(ids)}) if of == source_id}


def broken_events(db: Connection, source_id: int, fragments: Collection[str]) -> set[int]:
    """Find rejected events whose person could not be read, and whose text holds any of the fragments."""
    statement = """
        SELECT event_id FROM interpretations, LATERAL (
            SELECT lower(convert_from(body, 'UTF8')) AS said FROM events WHERE id = event_id OFFSET 0
        ) AS event
        WHERE source_id = :source AND person IS NULL AND rejection IS NOT NULL AND EXISTS (
            SELECT FROM unnest(CAST(:fragments AS text[])) AS part WHERE strpos(said, lower(part)) > 0)
    """
    return set(db.scalars(text(statement), {"source": source_id, "fragments": list(fragments)}))


def read_events(db: Connection, event_ids: Collection[int]) -> Sequence[Row]:
    rows = select(
        *events.c["id", "format", "occurred_at", "received_at", "body"], interpretations.c.rejection
    )
    rows = rows.outerjoin_from(events, interpretations, interpretations.c.event_id == events.c.id)
    chosen = rows.where(text("events.id = ANY(CAST(:ids AS bigint[]))")).order_by(events.c.id)
    return db.execute(chosen, {"ids": list(event_ids)}).all()


def unqueue_events(db: Connection, event_ids: Collection[int]) -> None:
    """Take events off the queue, waiting for a worker that is interpreting one of them."""
    statement = """
        DELETE FROM pending_events WHERE backfill IN (false, true) AND event_id = ANY(CAST(:ids AS bigint[]))
    """
    db.execute(text(statement), {"ids": list(event_ids)})


def read_rows(db: Connection, person_ids: Collection[int]) -> dict[str, list[dict[str, Any]]]:
    """Read, by table, every row that would go with these people, less the digests of secrets."""
    found = {}
    for table, theirs in _owned(people, people.c.id.in_(person_ids)):
        columns = [column for column in table.c if not isinstance(column.type, LargeBinary)]
        rows = db.execute(select(*columns).where(theirs).order_by(*table.primary_key))
        found[table.name] = [dict(row) for row in rows.mappings()]
    return found


def _owned(owner: Table, theirs: ColumnElement[bool]) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    """Yield each table that cascades from `owner`, so that a new one is exported as surely as erased."""
    yield owner, theirs
    for table in metadata.sorted_tables:
        for key in table.foreign_keys:
            if key.column.table is owner and key.ondelete == "CASCADE":
                yield from _owned(table, key.parent.in_(select(key.column).where(theirs)))


def read_context(db: Connection, person_ids: Collection[int]) -> dict[str, list[dict[str, Any]]]:
    """Read the shared rows that explain a person's own, and their risks with the stored facts in words."""
    enrolled = "FROM enrolments e WHERE person_id = ANY(CAST(:ids AS bigint[]))"
    statements = {
        "courses": f"SELECT id, key, name FROM courses WHERE id IN (SELECT course_id {enrolled})",
        "assessments": f"""
            SELECT id, key, name FROM assessments WHERE course_id IN (SELECT course_id {enrolled})
        """,
    }
    shared = {
        name: [
            dict(row)
            for row in db.execute(text(f"{query} ORDER BY id"), {"ids": list(person_ids)}).mappings()
        ]
        for name, query in statements.items()
    }
    return shared | worded_reviews(db, person_ids)


def delete_people(db: Connection, person_ids: Collection[int]) -> None:
    # Jobs first, as a worker locks them first. One that is running finds its job gone, and stores nothing.
    statement = """
        DELETE FROM jobs USING enrolments e
        WHERE (jobs.course_id, enrolment_id) = (e.course_id, e.id) AND person_id = ANY(CAST(:ids AS bigint[]))
    """
    db.execute(text(statement), {"ids": list(person_ids)})
    forget_responses(
        db, db.scalars(select(enrolments.c.id).where(enrolments.c.person_id.in_(person_ids))).all()
    )
    db.execute(delete(people).where(people.c.id.in_(person_ids)))
