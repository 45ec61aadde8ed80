"""Connections to PostgreSQL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

import orjson
import psycopg
from sqlalchemy import Connection, Engine, create_engine, event, exc, make_url

from services.core.settings import settings

_CONNECTION_DEFAULTS = {
    "connect_timeout": "2",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "client_encoding": "utf8",
}
# SQLSTATE classes that say nothing about the work itself: lost connection, deadlock, no resources, shutdown.
_OUTAGE_STATES = ("08", "40", "53", "57P")
_OUTAGE_SIGNS = {
    "disk": ("53100", "No space left on device"),
    "memory": ("53200",),
    "connections": ("53300", "too many clients", "connection slots"),
    "deadlock": ("40P01", "40001"),
    "password": ("authentication failed",),
    "recovery": ("57P03", "recovery mode", "starting up", "not yet accepting"),
}
# Plan once, and compress long events with lz4 where the server has it, since the default is slower.
_INTAKE_TUNING = """
    SET plan_cache_mode = force_generic_plan;
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)
"""


class _IntakeConnection(NamedTuple):
    pooled: object  # it closes the connection when it is collected
    cursor: psycopg.Cursor[Any]


_intake_turns = threading.Semaphore(4)
_idle_intake: list[_IntakeConnection] = []


@cache
def engine() -> Engine:
    url = make_url(settings().database_url.get_secret_value()).set(drivername="postgresql+psycopg")
    made = create_engine(
        url.set(query={**_CONNECTION_DEFAULTS, **url.query}),
        isolation_level="READ COMMITTED",  # whatever the server's default: a read after a lock must be fresh
        pool_pre_ping=True,
        hide_parameters=True,  # errors reach the logs, and parameters hold students' data
        json_serializer=orjson.dumps,
        json_deserializer=orjson.loads,
    )
    event.listen(made, "connect", _turn_off_jit)
    return made


def _turn_off_jit(connection: psycopg.Connection[Any], _record: Any) -> None:
    """Turn off PostgreSQL's JIT, which can spend a second compiling a query of milliseconds."""
    connection.execute("SET jit = off")
    connection.commit()


@contextmanager
def snapshot() -> Iterator[Connection]:
    """A connection whose reads all see the same moment."""
    with engine().connect() as db:
        yield db.execution_options(isolation_level="REPEATABLE READ")


def commit_statement(statement: str, values: Sequence[Any], *, is_large: bool) -> Any:
    """Run and commit a statement that is safe to repeat, in one round trip, and return its row.

    For intake, which would spend half of each request on a pool, a ping and a transaction.
    """
    with _intake_turns:
        if is_large:  # a connection keeps buffers as long as its longest statement
            with (own := _connect_for_intake()).cursor.connection:
                return own.cursor.execute(statement, values).fetchone()
        with suppress(IndexError):  # none is idle
            idle = _idle_intake.pop()
            try:
                return _commit_on(idle, statement, values)
            except psycopg.OperationalError:
                if not idle.cursor.connection.closed:
                    raise
        return _commit_on(_connect_for_intake(), statement, values)


def _commit_on(own: _IntakeConnection, statement: str, values: Sequence[Any]) -> Any:
    try:
        return own.cursor.execute(statement, values).fetchone()
    finally:
        if not own.cursor.connection.closed:
            _idle_intake.append(own)


def _connect_for_intake() -> _IntakeConnection:
    pooled = engine().raw_connection()
    connection: Any = pooled.driver_connection
    pooled.detach()
    connection.autocommit = True
    connection.execute(_INTAKE_TUNING)
    return _IntakeConnection(pooled, connection.cursor())


def is_outage(error: BaseException) -> bool:
    cause = _cause(error)
    return isinstance(cause, psycopg.OperationalError) and (cause.sqlstate or "08").startswith(_OUTAGE_STATES)


def outage_cause(error: BaseException) -> str | None:
    """Name the cause of an outage, if PostgreSQL gave one."""
    cause = _cause(error)
    said = f"{getattr(cause, 'sqlstate', None)} {cause}"  # a refused connection has only its words
    return next((name for name, signs in _OUTAGE_SIGNS.items() if any(sign in said for sign in signs)), None)


def try_writing(db: Connection) -> None:
    """Write what needs new space on the disk, which fails if there is none. Roll it back afterwards."""
    db.exec_driver_sql("CREATE TEMPORARY TABLE room AS SELECT generate_series(1, 20000)")


def lacks_schema(error: BaseException) -> bool:
    return isinstance(_cause(error), psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn)


def _cause(error: BaseException) -> BaseException | None:
    return error.orig if isinstance(error, exc.DBAPIError) else error
