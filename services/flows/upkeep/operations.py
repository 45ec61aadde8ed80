"""What operators and probes ask of the service. Alembic and Celery are slow to import, so they wait."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from services.core.records import WorkKind
from services.core.settings import home, uses_local_database
from services.flows.transaction import transaction
from services.store import jobs
from services.store.database import is_outage, lacks_schema, outage_cause, snapshot, try_writing
from services.store.inbound import connections, interpretations
from services.store.students import answer_counts
from services.store.upkeep import backlog

_OUTAGES = {
    "disk": "PostgreSQL's disk is full, so nothing can be stored. Free some space, or enlarge the disk.",
    "memory": "PostgreSQL is out of memory.",
    "connections": "PostgreSQL has no connection to spare. Raise its `max_connections`.",
    "deadlock": "PostgreSQL undid this, since it clashed with another change. Try again.",
    "password": "PostgreSQL refused the user or password in RECOURSE_DATABASE_URL.",
    "recovery": "PostgreSQL is starting or recovering. If that goes on, see whether its disk is full.",
    None: (
        "PostgreSQL is not available. Is it, or `recourse up`, running at the configured address? "
        "It also stops when its disk is full."
    ),
}
_LEAST_FREE_BYTES = 32 * 2**20  # PostgreSQL stops when it has no room for 16 MB more of its log


@dataclass(frozen=True)
class Status:
    events: int
    rejected_events: int
    answers: int
    unmapped_answers: int
    pending_jobs: int
    failed_jobs: int


@dataclass(frozen=True)
class Readiness:
    schema: bool
    broker: bool


def migrate() -> str | None:
    from services.store import schema

    with transaction() as db:
        return schema.migrate(db)


def readiness() -> Readiness:
    from services.queue import broker_answers
    from services.store import schema

    with snapshot() as db:
        current = schema.is_current(db)
    return Readiness(current, broker_answers())


def status() -> Status:
    with snapshot() as db:
        return Status(
            **vars(interpretations.count_events(db)),
            **vars(answer_counts.count_answers(db)),
            **vars(backlog.count_jobs(db)),
        )


def pending_jobs() -> int:
    with snapshot() as db:
        return backlog.count_jobs(db).pending_jobs


def needed_queues(db: Connection) -> set[str]:
    """Return the queues that must have a worker. Fetching needs none until a source has a token."""
    from services.queue import QUEUES

    is_fetching = bool(connections.list_connections(db))
    return {queue for kind, queue in QUEUES.items() if is_fetching or kind is not WorkKind.FETCH}


def sweep(queues: Collection[str]) -> bool:
    """Wake these queues for work whose message was lost, whose lease ran out or whose retry is due."""
    from services.queue import QUEUES

    with transaction() as db:
        waiting = {kind for kind in backlog.waiting_kinds(db) if QUEUES[kind] in queues}
        jobs.kinds_to_wake(db).update(waiting)
    return bool(waiting)


def failed_jobs() -> list[jobs.FailedJob]:
    with snapshot() as db:
        return jobs.list_failed(db)


def retry_failed_jobs() -> int:
    with transaction() as db:
        return jobs.retry_failed(db)


def database_fault(error: BaseException) -> str | None:
    """Say what to do, if the error means that the database is away or not set up."""
    if is_outage(error):
        cause = outage_cause(error)
        # A server that has stopped cannot say why, but we can look at the disk of our own.
        if cause in (None, "recovery") and uses_local_database() and (fault := local_disk_fault()):
            return fault
        return _OUTAGES[cause]
    if lacks_schema(error):
        return "The database schema is missing or out of date. Run `recourse migrate`."
    return None


def writing_fault() -> str | None:
    """Say what to do, if the database can be read but has no room for more."""
    try:
        with snapshot() as db:
            try_writing(db)
    except DBAPIError as error:  # a role that may make no temporary table is not at fault
        return database_fault(error)
    return None


def local_disk_fault() -> str | None:
    """Say what to do, if the disk that holds the database of `recourse up` is full."""
    folder = home() / "postgres"
    if folder.is_dir() and shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        return "PostgreSQL's disk is full, so it cannot run. Free some space, and start `recourse up` again."
    return None
