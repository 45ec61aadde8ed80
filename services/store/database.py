"""Connections to PostgreSQL, and the schema's migrations."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import orjson
import psycopg
from sqlalchemy import Connection, Engine, create_engine, exc, make_url

from services.core.settings import settings

# SQLSTATE classes that say nothing about the work itself: lost connection, deadlock, no resources, shutdown.
_OUTAGE_STATES = ("08", "40", "53", "57P")


@cache
def engine() -> Engine:
    url = make_url(settings().database_url.get_secret_value()).set(drivername="postgresql+psycopg")
    return create_engine(
        url,
        connect_args={"connect_timeout": 2, "tcp_user_timeout": 10_000},
        pool_pre_ping=True,
        hide_parameters=True,  # errors reach the logs, and parameters hold students' data
        json_serializer=orjson.dumps,
        json_deserializer=orjson.loads,
    )


@contextmanager
def snapshot() -> Iterator[Connection]:
    """A connection whose reads all see the same moment."""
    with engine().connect() as db:
        yield db.execution_options(isolation_level="REPEATABLE READ")


@contextmanager
def autocommit() -> Iterator[Connection]:
    """A connection on which each statement commits by itself, which saves intake two round trips."""
    with engine().connect() as db:
        yield db.execution_options(isolation_level="AUTOCOMMIT")


def is_outage(error: BaseException) -> bool:
    cause = _cause(error)
    return isinstance(cause, psycopg.OperationalError) and (cause.sqlstate or "08").startswith(_OUTAGE_STATES)


def lacks_schema(error: BaseException) -> bool:
    return isinstance(_cause(error), psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn)


def _cause(error: BaseException) -> BaseException | None:
    return error.orig if isinstance(error, exc.DBAPIError) else error
