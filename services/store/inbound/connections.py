"""The LMS sites whose API is read with a token."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from services.core import vault
from services.core.fetching import CourseChoice, LmsAccount
from services.store.tables.courses import sources
from services.store.tables.fetching import lms_connections


@dataclass(frozen=True)
class LmsConnection:
    source_id: int
    kind: str
    url: str
    encrypted_token: bytes
    choice: CourseChoice
    pass_mark: float | None
    connected_at: datetime
    is_paused: bool
    failures: int
    error: str | None
    listing_error: str | None

    def account(self) -> LmsAccount:
        return LmsAccount(self.url, vault.decrypt(self.encrypted_token))


def save_connection(
    db: Connection, source_id: int, account: LmsAccount, choice: CourseChoice, pass_mark: float | None
) -> None:
    values = {
        "url": account.url,
        "token": vault.encrypt(account.token),
        "accounts": list(choice.accounts),
        "courses": list(choice.courses),
        "pass_mark": pass_mark,
        "connected_at": func.now(),
        "paused_until": func.now(),
        "failures": 0,
        "error": None,
    }
    new = insert(lms_connections).values(source_id=source_id, **values)
    db.execute(new.on_conflict_do_update(constraint=lms_connections.primary_key, set_=values))


def delete_connection(db: Connection, source_id: int) -> bool:
    return bool(db.execute(delete(lms_connections).filter_by(source_id=source_id)).rowcount)


def list_connections(db: Connection, source_id: int | None = None) -> list[LmsConnection]:
    is_paused = (lms_connections.c.paused_until > func.now()).label("is_paused")
    rows = select(lms_connections, sources.c.kind, is_paused).join_from(lms_connections, sources)
    return [
        LmsConnection(
            row.source_id,
            row.kind,
            row.url,
            row.token,
            CourseChoice(tuple(row.accounts), tuple(row.courses)),
            row.pass_mark,
            row.connected_at,
            row.is_paused,
            row.failures,
            row.error,
            row.listing_error,
        )
        for row in db.execute(rows if source_id is None else rows.where(sources.c.id == source_id))
    ]


def find_connection(db: Connection, source_id: int) -> LmsConnection | None:
    return next(iter(list_connections(db, source_id)), None)


def pause(db: Connection, connection: LmsConnection, wait: timedelta, error: str) -> None:
    """Stop calling a site for a while, unless it has been given another token meanwhile."""
    same = update(lms_connections).filter_by(source_id=connection.source_id, token=connection.encrypted_token)
    db.execute(same.values(paused_until=func.now() + wait, failures=connection.failures + 1, error=error))


def note_answering(db: Connection, source_id: int) -> None:
    failing = update(lms_connections).filter_by(source_id=source_id).where(lms_connections.c.failures > 0)
    db.execute(failing.values(failures=0, error=None))


def note_listing(db: Connection, source_id: int, error: str | None) -> None:
    db.execute(update(lms_connections).filter_by(source_id=source_id).values(listing_error=error))
