"""Fills a database for `scale`: one simulated course goes through the service, and SQL then copies it.

The copies' rows are interleaved, as if the courses had run side by side.
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import Column, Connection, Table, text

from benchmarks.commands import recourse
from benchmarks.operations.support import CACHE
from benchmarks.stack import SOURCE, import_rows
from services.core.records import SourceKind
from services.flows import access
from services.local import simulation
from services.local.client import Sender, wait_until_idle
from services.local.processes import stop_together
from services.local.stack import Stack, running_stack
from services.store.database import engine
from services.store.tables import metadata

COURSE, STUDENTS, WEEKS = 1, 200, 11
_SHARED = {"sources", "source_secrets", "totals", "workers", "audit_log"}
_NAMES = {
    "people.key",
    "courses.key",
    "curricula.key",
    *(f"interpretations.{c}" for c in ("key", "person", "course")),
}


def home(events: int) -> Path:
    return CACHE / f"events-{events}"


@contextmanager
def unscheduled_stack(folder: Path) -> Iterator[Stack]:
    """With no beat, which would start training and reviewing every course."""
    with running_stack(folder, 0) as stack:
        stop_together([stack.processes.pop()])
        yield stack


def _copied(column: Column, copies: int) -> str:
    """The column's value in copy number `n`. Copy 0 keeps the names that the events' bodies use."""
    if f"{column.table.name}.{column.name}" in _NAMES:
        return f"{column.name} || CASE WHEN n > 0 THEN lpad(n::text, 4, '0') ELSE '' END"
    if column.name in ("id", "event_id") or any(
        k.column.table.name not in _SHARED for k in column.foreign_keys
    ):
        return f"{column.name} * {copies} + n"
    return "gen_random_uuid()" if column.name == "fingerprint" else f'"{column.name}"'


def _multiply(db: Connection, table: Table, copies: int) -> None:
    values = ", ".join(_copied(column, copies) for column in table.c)
    names = ", ".join(f'"{column.name}"' for column in table.c)
    each = f"(SELECT *, generate_series(0, {copies - 1}) AS n FROM one_{table.name}) AS copied"
    db.execute(text(f"INSERT INTO {table.name} ({names}) SELECT {values} FROM {each}"))
    if "id" in table.c:
        db.execute(
            text(f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), max(id)) FROM {table.name}")
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int)
    wanted = parser.parse_args().events
    start = datetime.now(UTC).date() - timedelta(weeks=WEEKS)
    run = simulation.simulate(COURSE, start, students=STUDENTS, weeks=WEEKS)
    with unscheduled_stack(home(wanted)) as stack:
        sender = Sender(stack, access.add_source(SOURCE, SourceKind.MOODLE))
        for kind, rows in run.tables.items():
            import_rows(kind, rows, run.course)
        for first in range(0, len(run.statements), 5000):
            sender.post(run.statements[first : first + 5000])
        wait_until_idle(stack)
        recourse("refresh", "--source", SOURCE, "--course", COURSE)
        stop_together(stack.processes[2:])
        tables = [table for table in metadata.sorted_tables if table.name not in _SHARED]
        with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.execute(text("SET session_replication_role = replica"))  # no checks of foreign keys
            copies = -(-wanted // db.scalar(text("SELECT count(*) FROM events")))
            for table in tables:
                db.execute(text(f"CREATE TEMP TABLE one_{table.name} AS SELECT * FROM {table.name}"))
            db.execute(text(f"TRUNCATE {', '.join(table.name for table in tables)} CASCADE"))
            for table in tables:
                _multiply(db, table, copies)
            db.execute(text("VACUUM ANALYZE"))
            db.execute(text("CHECKPOINT"))
        print(f"{copies} courses of {STUDENTS} students in {home(wanted)}")


if __name__ == "__main__":
    main()
