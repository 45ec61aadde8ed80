"""Turning stored events into facts, a batch at a time."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import structlog
from sqlalchemy import Connection

from services import queue
from services.core.readings import MAX_AHEAD, Reading
from services.core.records import WorkKind
from services.events import caliper, canvas, fetched, mentions, moodle_plugin, xapi
from services.events.values import parse_json
from services.events.xapi_courses import CourseDirectory, NoDirectory
from services.flows import telemetry
from services.flows.inbound.recording import record
from services.flows.transaction import transaction
from services.store.database import is_outage, lacks_schema
from services.store.inbound import events
from services.store.inbound.course_directory import StoredDirectory
from services.store.inbound.events import PendingEvent

BATCH_EVENTS = 2000
BATCH_BYTES = 16 * 2**20
MAX_ATTEMPTS = 3

Reader = Callable[[PendingEvent, CourseDirectory], Reading]

log = structlog.get_logger()


class SuspectBatchError(Exception):
    """Workers have died on this batch before."""


def interpret_batch() -> int:
    """Interpret one batch of waiting events, and return how many it took."""
    claimed: list[PendingEvent] = []
    try:
        with transaction() as db:
            claimed, more = events.claim(db, limit=BATCH_EVENTS, max_bytes=BATCH_BYTES)
            if more:
                queue.wake([WorkKind.INTERPRET])  # before starting, so that an idle worker can take the rest
            if not claimed:
                return 0
            with queue.counting_deaths(f"events:{claimed[0].id}") as deaths:
                if deaths > 1:
                    raise SuspectBatchError
                _interpret(db, claimed, read)
    except Exception as error:
        if not claimed or not _blames_events(error):
            raise
        log.warning("A batch of events failed; trying them singly", error=type(error).__name__)
        for event in claimed:
            _interpret_alone(event.id)
    return len(claimed)


def read(event: PendingEvent, directory: CourseDirectory) -> Reading:
    body = parse_json(event.raw.body)
    if event.format == "xapi":
        reading = xapi.read(body, event.raw, event.received_at, directory)
    elif event.format == "snapshot":
        reading = moodle_plugin.read(body)
    elif event.format == "fetched":
        reading = fetched.read(body)
    else:
        reading = caliper.read(body) if event.format == "caliper" else canvas.read(body)
    reading.mentions = mentions.others_named(event.format, event.raw.body, body, reading.person)
    if reading.time and reading.time - event.received_at > MAX_AHEAD:
        return reading.reject("malformed: its time is more than a year after it arrived")
    return reading


def _interpret(db: Connection, claimed: list[PendingEvent], reader: Reader) -> None:
    readings: dict[tuple[int, bool], dict[int, Reading]] = defaultdict(dict)
    directories = {
        source_id: StoredDirectory(db, source_id) for source_id in {each.source_id for each in claimed}
    }
    for event in claimed:
        readings[event.source_id, event.backfill][event.id] = reader(event, directories[event.source_id])
    for (source_id, backfill), of_source in sorted(readings.items()):
        record(db, source_id, of_source, backfill=backfill)
        if not backfill:
            telemetry.events_read(source_id, of_source)


def _interpret_alone(event_id: int) -> None:
    try:
        _take(event_id, read)
    except Exception as error:
        if not _blames_events(error):
            raise
        log.exception("An event could not be interpreted", event_id=event_id)
        with transaction() as db:
            attempts = events.count_failure(db, event_id)
        if attempts >= MAX_ATTEMPTS:
            # The message could quote a student's data, so only the error's name is kept.
            reason = f"failed: {type(error).__name__}; see the worker's log"
            _take(event_id, lambda event, _: read_if_possible(event).reject(reason))
        else:
            queue.wake([WorkKind.INTERPRET])


def _take(event_id: int, reader: Reader) -> None:
    with transaction() as db:
        if not (claimed := events.claim(db, limit=1, max_bytes=BATCH_BYTES, only=event_id).events):
            return
        with queue.counting_deaths(f"event:{event_id}") as deaths:
            deadly = Reading(rejection="failed: workers died while reading it")
            _interpret(db, claimed, reader if deaths < MAX_ATTEMPTS else lambda *_: deadly)


def read_if_possible(event: PendingEvent) -> Reading:
    with suppress(Exception):
        return read(event, NoDirectory())
    return Reading()


def _blames_events(error: Exception) -> bool:
    return not is_outage(error) and not lacks_schema(error)
