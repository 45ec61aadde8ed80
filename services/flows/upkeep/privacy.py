"""Exporting and erasing one student."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from services.core.errors import NotFoundError
from services.events.values import parse_json, person_id
from services.flows.inbound.interpret import read_if_possible
from services.flows.transaction import transaction
from services.flows.upkeep.audit import operator
from services.store import sources
from services.store.database import snapshot
from services.store.inbound import events, imports, interpretations
from services.store.people import erasures, identities
from services.store.upkeep import audit, personal


@dataclass(frozen=True)
class Footprint:
    """Where a person appears in the database."""

    ids: set[str]  # keys and aliases
    people: set[int]
    events: set[int]


@dataclass(frozen=True)
class Erased:
    """How many of each were erased."""

    ids: int
    people: int
    events: int
    mentions: int


def export(source: str, student_ids: Collection[str]) -> dict[str, Any]:
    """Gather all that is stored about a student. The keys are mostly the names of tables."""
    with snapshot() as db:
        found = _find(db, sources.get_source(db, source).id, student_ids)
        if not (found.people or found.events):
            raise _unknown(source, student_ids)
        raw = [
            row._asdict() | {"body": parse_json(row.body) if row.body else None}
            for row in personal.read_events(db, found.events)
        ]
        rows = personal.read_rows(db, found.people) | personal.read_context(db, found.people)
        seen = [row._asdict() for row in audit.entries(db, person_ids=found.people)]
    # A teacher's entries name other people.
    seen = [
        entry | {"student": entry["student"] if entry["student"] in found.ids else None} for entry in seen
    ]
    with transaction() as db:
        audit.add(db, operator(), "privacy export", source=source, student_id=min(found.people, default=None))
    return {"source": source, "ids": sorted(found.ids), **rows, "events": raw, "audit_log": seen}


def erase(source: str, student_ids: Collection[str], *, even_if_unknown: bool) -> Erased:
    """Erase a student. Their row goes last, so that a second run after an interruption finds each alias."""
    with snapshot() as db:
        source_id = sources.get_source(db, source).id
        found = _find(db, source_id, student_ids)
        if not (
            found.people or found.events or even_if_unknown or erasures.find_erased(db, source_id, found.ids)
        ):
            raise _unknown(source, student_ids)
    # Events and imports can add to what was found until the markers are in, so look again after them.
    marked: set[str] = set()
    while found.ids != marked:
        marked = found.ids
        with transaction() as db:
            erasures.lock_for_erasure(db, source_id)
            sources.lock_source(db, source_id)
            erasures.mark_erased(db, source_id, marked)
        with snapshot() as db:
            found = _find(db, source_id, marked)
    with snapshot() as db:
        doomed = found.events | personal.broken_events(db, source_id, _fragments(found.ids))
        mentions = personal.mentioning_events(db, source_id, found.ids) - doomed
    result = Erased(len(found.ids), len(found.people), len(doomed), len(mentions))

    def clear_events(db: Connection) -> None:
        personal.unqueue_events(db, doomed | mentions)
        interpretations.forget(db, source_id, doomed)
        events.delete_events(db, doomed)
        events.empty_events(db, mentions)

    def finish(db: Connection) -> None:
        sources.lock_source(db, source_id)
        personal.delete_people(db, found.people)
        erasures.forget_overruled_aliases(db, source_id, found.ids)
        imports.delete_all_waiting(db, source_id)
        audit.add(db, operator(), "privacy erase", source=source, details=vars(result))

    _despite_deadlocks(clear_events)
    _despite_deadlocks(finish)
    return result


def _find(db: Connection, source_id: int, given: Collection[str]) -> Footprint:
    named = {}
    for event in personal.waiting_events(db, source_id):
        reading = read_if_possible(event)
        named[event.id] = {key for key in (reading.person, reading.alias) if key}
    ids = {form for each in given for form in (each.strip(), person_id(each.strip()))}
    while True:
        person_ids = identities.find_with_stand_ins(db, source_id, ids)
        waiting = {event_id for event_id, keys in named.items() if not keys.isdisjoint(ids)}
        linked = ids.union(personal.ids_of(db, person_ids), *(named[event_id] for event_id in waiting))
        if linked == ids:
            return Footprint(ids, person_ids, waiting | personal.interpreted_events(db, source_id, ids))
        ids = linked


def _fragments(ids: Collection[str]) -> list[str]:
    """List how ids look in an event's JSON. A number counts only in a field that names a person."""
    numbered, other = ('"name":"{}"', '"user_id":"{}"', ':user:{}"'), ('"{}"', '"mailto:{}"')
    return [form.format(each) for each in ids for form in (numbered if each.isdecimal() else other)]


def _despite_deadlocks(change: Callable[[Connection], None]) -> None:
    for _ in range(3):
        with suppress(OperationalError):
            with transaction() as db:
                change(db)
            return
    with transaction() as db:
        change(db)


def _unknown(source: str, ids: Collection[str]) -> NotFoundError:
    return NotFoundError(f"Source {source!r} holds nothing about {' or '.join(map(repr, ids))}.")
