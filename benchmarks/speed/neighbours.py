"""The rest of the database: one course goes through the service, and SQL then copies it.

The copies' rows are interleaved, as if the courses had run side by side. Their events have no text.
"""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Column, Connection, Table, text

from benchmarks.commands import recourse
from benchmarks.speed.courses import invent
from benchmarks.stack import SOURCE, import_rows
from benchmarks.support import CACHE
from services.core.records import SourceKind
from services.flows.people import access
from services.local.client import Sender, wait_until_idle
from services.local.processes import stop_together
from services.local.stack import Stack, running_stack
from services.store.database import engine
from services.store.inbound import interpretations
from services.store.tables import metadata

_SIDE_BY_SIDE = 20
_IDS_OF_A_COPY = 10**5
_SHARED = {"sources", "source_secrets", "totals", "workers", "audit_log"}
_TABLES = [table for table in metadata.sorted_tables if table.name not in _SHARED]
_NAMES = {"people.key", "courses.key", "curricula.key"}
_NAMES |= {f"interpretations.{column}" for column in ("key", "person", "course")}
_FRESH = {"events.fingerprint": "gen_random_uuid()", "events.body": "''"}


def home(events: int) -> Path:
    return CACHE / "speed" / f"events-{events}"


def is_filled(events: int) -> bool:
    return (home(events) / "filled").exists()


@contextmanager
def copy_of(events: int) -> Iterator[Path]:
    with TemporaryDirectory(dir=home(events).parent) as folder:
        subprocess.run(["cp", "-a", f"{home(events)}/.", folder], check=True)
        yield Path(folder)


def stop_workers(stack: Stack) -> None:
    background = [each for each in stack.processes if each.name.startswith(("worker", "beat"))]
    stop_together(background)
    stack.processes = [each for each in stack.processes if each not in background]


def fill(events: int) -> None:
    """Goes on where it stopped."""
    with running_stack(home(events), 0) as stack:
        stop_together([stack.processes.pop()])  # beat, which would train and review every course
        with engine().connect() as db:
            played = db.scalar(text("SELECT to_regclass('one.events')"))
        if not played:
            _play_one_course(stack)
        stop_workers(stack)
        while _copy_a_round(events):
            pass
        with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.execute(text("VACUUM ANALYZE"))
    (home(events) / "filled").touch()


def _play_one_course(stack: Stack) -> None:
    course = invent(1, scale=1, seed=0, curriculum="neighbours", weeks_ago=11, weeks_sent=11)
    sender = Sender(stack, access.add_source(SOURCE, SourceKind.MOODLE))
    for kind, rows in course.tables.items():
        import_rows(kind, rows, course.key)
    for first in range(0, len(course.statements), 5000):
        sender.post(course.statements[first : first + 5000])
    wait_until_idle(stack)
    recourse("refresh", "--source", SOURCE, "--course", course.key)
    with engine().begin() as db:
        db.execute(text("CREATE SCHEMA one"))
        for table in _TABLES:
            db.execute(text(f"CREATE TABLE one.{table.name} AS SELECT * FROM {table.name}"))


def _copy_a_round(wanted: int) -> bool:
    with engine().begin() as db:
        each, made = db.execute(text("SELECT (SELECT count(*) FROM one.events), count(*) FROM courses")).one()
        if (copies := min(_SIDE_BY_SIDE, round(wanted / each) - made)) <= 0:
            return False
        db.execute(text("SET LOCAL session_replication_role = replica"))  # no checks of foreign keys
        for table in _TABLES:
            _copy(db, table, made, copies)
        interpretations._add_to_event_counts(db, db.scalar(text("SELECT id FROM sources")), each * copies, 0)
    return True


def _copy(db: Connection, table: Table, first: int, copies: int) -> None:
    values = ", ".join(_copied(column, first, copies) for column in table.c)
    names = ", ".join(f'"{column.name}"' for column in table.c)
    each = f"(SELECT *, generate_series(0, {copies - 1}) AS n FROM one.{table.name}) AS copied"
    db.execute(text(f"INSERT INTO {table.name} ({names}) SELECT {values} FROM {each}"))
    if "id" in table.c:
        sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
        db.execute(text(f"SELECT setval({sequence}, max(id)) FROM {table.name}"))


def _copied(column: Column, first: int, copies: int) -> str:
    """The column's value in copy number `first + n`."""
    if str(column) in _NAMES:
        return f"{column.name} || '-' || {first} + n"
    owners = {key.column.table.name for key in column.foreign_keys}
    if column.name in ("id", "event_id") or owners - _SHARED:
        return f"{first * _IDS_OF_A_COPY} + {column.name} * {copies} + n"
    return _FRESH.get(str(column), f'"{column.name}"')
