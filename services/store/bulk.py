"""Writing many rows in one statement."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import psycopg
from sqlalchemy import Connection, FromClause, Table, column, func, literal, literal_column
from sqlalchemy.dialects.postgresql import JSONB


def raw_cursor(db: Connection) -> psycopg.Cursor[Any]:
    """Open the driver's own cursor, for what SQLAlchemy does not offer: COPY, and binary results."""
    return cast(psycopg.Cursor[Any], db.connection.cursor())


def copy_rows(db: Connection, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
    with raw_cursor(db) as cursor, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def insert_rows(
    db: Connection, table: Table, columns: str, rows: Iterable[Sequence[Any]], clauses: str
) -> Sequence[Any]:
    """Insert with ON CONFLICT and RETURNING `clauses`, in the order of the columns so as not to deadlock."""
    arrays = tuple(map(list, zip(*rows, strict=True)))
    if not arrays:
        return []
    types = [table.c[name].type.compile(db.dialect) for name in columns.split(", ")]
    source = f"unnest({', '.join(f'%s::{kind}[]' for kind in types)}) AS new ({columns})"
    statement = f"INSERT INTO {table.name} ({columns}) SELECT * FROM {source} ORDER BY {columns} {clauses}"
    result = db.exec_driver_sql(statement, arrays)
    return result.all() if result.returns_rows else []


def as_table(like: Table, rows: Sequence[Mapping[str, Any]]) -> FromClause:
    """Make rows with some of a table's columns into something to select from.

    They travel as one JSON parameter, which is much quicker than a parameter for each value.
    """
    records = func.jsonb_populate_recordset(literal_column(f"NULL::{like.name}"), literal(rows, JSONB))
    return records.table_valued(*(column(name, like.c[name].type) for name in rows[0]))
