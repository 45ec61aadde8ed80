"""Latency and query plans on a database that `fill` has made.

Each operation is timed, and then run once more while PostgreSQL logs the plan of every statement.
"""

import argparse
import json
import random
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any
from uuid import uuid4

import httpx
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from benchmarks.operations.fill import home, unscheduled_stack
from benchmarks.stack import SOURCE
from services.core.records import Work
from services.flows import access
from services.flows.cohorts import weekly_schedule
from services.flows.upkeep import operations, privacy, retention
from services.local import moodle
from services.local.client import Sender, wait_until_idle
from services.local.stack import Stack
from services.store import courses, jobs, models
from services.store.database import engine, snapshot
from services.store.tables import metadata

Operation = tuple[int, Callable[[], object]]  # how often to time it, and what to do


def sql(statement: str) -> list[Any]:
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        result = db.execute(text(statement))
        return list(result.all()) if result.returns_rows else []


def everyday(stack: Stack) -> dict[str, Operation]:
    """Each call takes another student, so that it finds little of its data in PostgreSQL's buffers."""
    sender = Sender(stack, access.rotate_source(SOURCE, timedelta()))
    browser = httpx.Client(
        headers={"Authorization": f"Bearer {access.add_token(uuid4().hex)}"}, trust_env=False
    )
    enrolled = sql("""
        SELECT e.id, courses.key AS course, people.key AS student FROM enrolments e
        JOIN courses ON courses.id = course_id JOIN people ON people.id = person_id
        ORDER BY random() LIMIT 400
    """)
    links = {
        each.course: access.add_link(SOURCE, each.course, timedelta(hours=1))["url"] for each in enrolled
    }
    attempts, anyone = count(int(time.time())), lambda: random.choice(enrolled)

    def view() -> moodle.Statement:
        return moodle.viewed((who := anyone()).course, who.student, "page", next(attempts), datetime.now(UTC))

    def answer_to_plan() -> None:
        who = anyone()
        statement = moodle.answered(
            who.course, who.student, 100, False, datetime.now(UTC), attempt=next(attempts)
        )
        sender.post([statement])
        while operations.pending_jobs():
            time.sleep(0.01)

    def get(address: Callable[[Any], str]) -> Operation:
        return 20, lambda: browser.get(address(anyone())).raise_for_status()

    def training_schedule() -> None:
        with snapshot() as db:
            models.outgrown_curricula(db, growth=1.1, least=50)

    def weekly_check() -> None:
        with engine().connect() as db:  # and never committed
            for course in courses.list_courses(db):
                weekly_schedule.schedule_course(db, course)

    return {
        "Wrong answer to stored plan": (20, answer_to_plan),
        "Intake, 1 statement": (50, lambda: sender.post([view()])),
        "Intake, 100 statements": (10, lambda: sender.post(view() for _ in range(100))),
        "API, a course's plans": get(
            lambda who: f"{stack.url}/api/v1/plans?source={SOURCE}&course={who.course}"
        ),
        "API, a course's risks": get(
            lambda who: f"{stack.url}/api/v1/risks?source={SOURCE}&course={who.course}"
        ),
        "Teacher's first page": get(lambda who: links[who.course]),
        "A student's page": get(lambda who: f"{links[who.course]}students/{who.id}"),
        "/metrics": get(lambda _: f"{stack.url}/metrics"),
        "Sweep": (20, lambda: operations.sweep(["cpu"])),
        "Retention, nothing due": (3, retention.expire),
        "Weekly scheduler": (1, weekly_check),
        "Training scheduler": (1, training_schedule),
        "recourse status": (1, operations.status),
        "Export a student": (1, lambda: privacy.export(SOURCE, [enrolled.pop().student])),
        "Erase a student": (
            1,
            lambda: privacy.erase(SOURCE, [enrolled.pop().student], even_if_unknown=False),
        ),
    }


def claim_from_backlog() -> float:
    """With every enrolment queued, as after a change to all courses. Nothing is committed."""
    with engine().connect() as db:
        jobs.replan_students(db, list(db.scalars(text("SELECT id FROM enrolments"))), backfill=True)

        def turn() -> None:
            jobs.claim(db, Work.TRACE, ticket=(ticket := uuid4()), seconds=30, limit=32, after_course=0)
            jobs.any_claimable(db, Work.TRACE)
            jobs.finish(db, ticket)

        return milliseconds(20, turn)


def milliseconds(times: int, operation: Callable[[], object]) -> float:
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        operation()
        seconds.append(time.perf_counter() - started)
    return round(statistics.median(seconds) * 1000, 1)


@contextmanager
def logging_plans(stack: Stack) -> Iterator[list[str]]:
    """Yields a list that will hold the plans that any connection ran meanwhile."""
    log, plans = stack.processes[0].log, []
    start = log.stat().st_size
    _configure("auto_explain.log_min_duration", "0")
    yield plans
    _configure("auto_explain.log_min_duration", "-1")
    plans += log.read_bytes()[start:].decode().split("Query Text:")[1:]


def _configure(name: str, value: str) -> None:
    sql(f"ALTER SYSTEM SET {name} = '{value}'")
    sql("SELECT pg_reload_conf()")
    time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int)
    folder = home(parser.parse_args().events)
    if not folder.exists():
        raise SystemExit("Run `python -m benchmarks.operations.fill` with this number first.")
    (folder / "postgres/data/postgresql.auto.conf").write_text("shared_preload_libraries = auto_explain\n")
    with unscheduled_stack(folder) as stack:
        with snapshot() as db:
            if compare_metadata(MigrationContext.configure(db), metadata):
                raise SystemExit(f"The tables have changed. Delete {folder} and fill it again.")
        tables = sql("""
            SELECT relname, reltuples::bigint, pg_total_relation_size(oid) FROM pg_class
            WHERE relkind = 'r' AND reltuples >= 20000 AND relnamespace = 'public'::regnamespace
            ORDER BY 3 DESC
        """)
        print(
            json.dumps({name: {"rows": rows, "megabytes": round(size / 1e6)} for name, rows, size in tables})
        )
        planned = everyday(stack)
        planned["Wrong answer to stored plan"][1]()  # the workers have started
        for name, (times, operation) in planned.items():
            median = milliseconds(times, operation)
            with logging_plans(stack) as plans:
                operation()
                wait_until_idle(stack)
            scanned = set(re.findall(r"Seq Scan on (\w+)", "".join(plans))) & {table for table, *_ in tables}
            print(f"{name:30}{median:10.1f} ms   read whole: {', '.join(sorted(scanned)) or '-'}", flush=True)
        print(f"{'Claim 32 jobs from a backlog':30}{claim_from_backlog():10.1f} ms")


if __name__ == "__main__":
    main()
