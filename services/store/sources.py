"""Sources and their secrets."""

from datetime import timedelta

from sqlalchemy import Connection, Row, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.core.errors import InputError, NotFoundError
from services.core.records import Source, SourceKind
from services.store.tables.courses import source_secrets, sources

OWNER_OF_SECRET = """
    SELECT source_id FROM source_secrets WHERE digest = %s AND (expires_at IS NULL OR expires_at > now())
"""
_SOURCES = select(sources.c.id, sources.c.name, sources.c.kind)


def add_source(db: Connection, name: str, kind: SourceKind, secret_digest: bytes) -> None:
    added = insert(sources).values(name=name, kind=kind).on_conflict_do_nothing().returning(sources.c.id)
    if (source_id := db.scalar(added)) is None:
        raise InputError(f"There is already a source named {name!r}.")
    db.execute(insert(source_secrets).values(source_id=source_id, digest=secret_digest))


def replace_secrets(db: Connection, source_id: int, secret_digest: bytes, overlap: timedelta) -> None:
    expiry = func.least(source_secrets.c.expires_at, func.now() + overlap)
    db.execute(
        update(source_secrets).where(source_secrets.c.source_id == source_id).values(expires_at=expiry)
    )
    db.execute(insert(source_secrets).values(source_id=source_id, digest=secret_digest))


def get_source(db: Connection, name: str) -> Source:
    if (row := db.execute(_SOURCES.where(sources.c.name == name)).first()) is None:
        raise NotFoundError(f"There is no source named {name!r}. Add it with `recourse source add`.")
    return _source(row)


def find_source_by_secret(db: Connection, secret_digest: bytes) -> Source | None:
    statement = f"SELECT id, name, kind FROM sources WHERE id = ({OWNER_OF_SECRET})"
    row = db.exec_driver_sql(statement, (secret_digest,)).first()
    return None if row is None else _source(row)


def canvas_account(db: Connection, name: str) -> str | None:
    return db.scalar(select(sources.c.canvas_account).where(sources.c.name == name))


def set_canvas_account(db: Connection, source_id: int, account: str | None) -> None:
    db.execute(update(sources).where(sources.c.id == source_id).values(canvas_account=account))


def list_origins(db: Connection, name: str) -> list[str]:
    return db.scalar(select(sources.c.origins).where(sources.c.name == name)) or []


def set_origins(db: Connection, source_id: int, origins: list[str]) -> None:
    db.execute(update(sources).where(sources.c.id == source_id).values(origins=origins))


def list_sources(db: Connection) -> list[Source]:
    return [_source(row) for row in db.execute(_SOURCES.order_by(sources.c.name))]


def _source(row: Row) -> Source:
    return Source(row.id, row.name, SourceKind(row.kind))


def source_name(db: Connection, source_id: int) -> str:
    return db.execute(select(sources.c.name).where(sources.c.id == source_id)).scalar_one()


def lock_source(db: Connection, source_id: int) -> None:
    """Take the source's write lock, so that an event and what voids or revises it never miss each other."""
    statement = "SELECT pg_advisory_xact_lock(hashtext('inbound'), CAST(:id AS integer))"
    db.execute(text(statement), {"id": source_id})
