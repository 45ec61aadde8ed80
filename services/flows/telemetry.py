"""Following events on their way to plans and deliveries, for the logs and the metrics."""

import math
from collections.abc import Mapping, Sequence

import structlog
from sqlalchemy import Connection

from services.core.readings import Reading
from services.core.tallies import tally
from services.store.upkeep import monitoring

PLAN_SECONDS = (0.25, 0.5, 1.0, 2.0, 5.0, 15.0, 60.0, 300.0, 1800.0, math.inf)

log = structlog.get_logger()


def events_read(source_id: int, readings: Mapping[int, Reading]) -> None:
    rejected = [event_id for event_id, reading in readings.items() if reading.rejection]
    log.info("Events interpreted", source_id=source_id, events=list(readings), rejected=rejected)
    tally("interpreted_events", "accepted", amount=len(readings) - len(rejected))
    tally("interpreted_events", "rejected", amount=len(rejected))


def plans_stored(db: Connection, events_of: Mapping[int, Sequence[int]]) -> None:
    """Call this in the transaction that stores the plans, with the live events behind each enrolment's."""
    if not (live := {key: events for key, events in events_of.items() if events}):
        return
    monitoring.mark_deliveries(db, live)
    waits = monitoring.seconds_since_received(db, [min(events) for events in live.values()])
    tally("planning_seconds", amount=sum(waits))
    for limit in PLAN_SECONDS:
        tally("planned_within", limit, amount=sum(wait <= limit for wait in waits))
