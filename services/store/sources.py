"""Sources and their secrets."""

from sqlalchemy import Connection, Row, select
from sqlalchemy.dialects.postgresql import insert

from services.core.errors import InputError, NotFoundError
from services.core.records import Source, SourceKind
from services.store.tables.courses import source_secrets, sources

_SOURCES = select(sources.c.id, sources.c.name, sources.c.kind)


def add_source(db: Connection, name: str, kind: SourceKind, secret_digest: bytes) -> None:
    added = insert(sources).values(name=name, kind=kind).on_conflict_do_nothing().returning(sources.c.id)
    if (source_id := db.scalar(added)) is None:
        raise InputError(f"There is already a source named {name!r}.")
    db.execute(insert(source_secrets).values(source_id=source_id, digest=secret_digest))


def get_source(db: Connection, name: str) -> Source:
    if (row := db.execute(_SOURCES.where(sources.c.name == name)).first()) is None:
        raise NotFoundError(f"There is no source named {name!r}. Add it with `recourse source add`.")
    return _source(row)


def find_source_by_secret(db: Connection, secret_digest: bytes) -> Source | None:
    row = db.execute(_SOURCES.join(source_secrets).where(source_secrets.c.digest == secret_digest)).first()
    return None if row is None else _source(row)


def list_sources(db: Connection) -> list[Source]:
    return [_source(row) for row in db.execute(_SOURCES.order_by(sources.c.name))]


def _source(row: Row) -> Source:
    return Source(row.id, row.name, SourceKind(row.kind))
