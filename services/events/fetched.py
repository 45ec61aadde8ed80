"""Snapshots that Recourse has fetched from an LMS, as the events that they are stored as."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from services.core.fetching import FetchedSnapshot
from services.core.readings import Fact, RawEvent, Reading
from services.core.snapshots import Snapshot
from services.events.values import fingerprint


@dataclass(frozen=True)
class _Event:
    course: str
    taken_at: datetime
    snapshot: FetchedSnapshot


_EVENT = TypeAdapter(_Event)


def item_of(snapshot: FetchedSnapshot) -> int:
    """Number the thing that a snapshot is of. No other thing in its course has that number."""
    return int.from_bytes(fingerprint(snapshot.kind, snapshot.person, snapshot.thing)[:8]) >> 1


def to_raw(course: str, taken_at: datetime, snapshot: FetchedSnapshot) -> RawEvent:
    """Write a snapshot as an event, whose fingerprint is the same for as long as the thing is."""
    said = orjson.dumps(snapshot, default=_as_json)
    body = {"course": course, "taken_at": taken_at, "snapshot": orjson.Fragment(said)}
    return RawEvent(taken_at, fingerprint(course, said.decode()), orjson.dumps(body))


def _as_json(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(value)
    defaults = value._field_defaults  # of a named tuple
    return {
        name: own for name, own in value._asdict().items() if name not in defaults or own != defaults[name]
    }


def read(body: Any) -> Reading:
    try:
        event = _EVENT.validate_python(body)
    except ValidationError:
        return Reading().reject("malformed: a field of the snapshot is missing or of the wrong type")
    said = event.snapshot
    facts: list[tuple[datetime, Fact]] = [*said.answers, *said.scores, *said.activity]
    if said.standing:
        facts.append((min(said.standing_since or event.taken_at, event.taken_at), said.standing))
    return Reading(
        time=event.taken_at,
        person=said.person,
        person_name=said.person_name,
        alias=said.alias,
        course=event.course,
        facts=tuple(fact for _, fact in facts),
        fact_times=tuple(time for time, _ in facts),
        descriptions=(*said.assessments, *said.questions, *said.outcomes),
        snapshot=Snapshot(said.kind, item_of(said), said.outranks, said.details),
    )
