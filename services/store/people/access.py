"""API tokens and links to teacher pages, kept as digests."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, Row, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from services.core.errors import InputError, NotFoundError
from services.store.tables.courses import sources
from services.store.tables.people import api_tokens, page_links


def add_token(db: Connection, name: str, digest: bytes, source_id: int | None) -> None:
    new = insert(api_tokens).values(name=name, digest=digest, source_id=source_id)
    if db.scalar(new.on_conflict_do_nothing().returning(api_tokens.c.id)) is None:
        raise InputError(f"There is already a token named {name!r}.")


def revoke_token(db: Connection, name: str) -> None:
    if not db.execute(delete(api_tokens).where(api_tokens.c.name == name)).rowcount:
        raise NotFoundError(f"There is no token named {name!r}.")


def find_token(db: Connection, digest: bytes) -> Row | None:
    tokens = select(api_tokens.c.name, sources.c.name.label("source")).outerjoin(sources)
    return db.execute(tokens.where(api_tokens.c.digest == digest)).first()


def add_link(
    db: Connection, digest: bytes, course_id: int, person_id: int | None, role: str, lifetime: timedelta
) -> None:
    db.execute(delete(page_links).where(page_links.c.expires_at < func.now()))
    new = insert(page_links).values(digest=digest, course_id=course_id, person_id=person_id, role=role)
    db.execute(new.values(expires_at=func.now() + lifetime))


def revoke_teacher_links(db: Connection, course_id: int, person_ids: Collection[int]) -> None:
    of_course = delete(page_links).filter_by(course_id=course_id, role="teacher")
    db.execute(of_course.where(page_links.c.person_id.in_(person_ids)))


def shorten_teacher_links(
    db: Connection, course_id: int, person_ids: Collection[int], left: timedelta
) -> None:
    theirs = update(page_links).filter_by(course_id=course_id, role="teacher")
    sooner = func.least(page_links.c.expires_at, func.now() + left)
    db.execute(theirs.where(page_links.c.person_id.in_(person_ids)).values(expires_at=sooner))


def find_link(db: Connection, digest: bytes) -> Row | None:
    live = select(page_links).where(page_links.c.digest == digest, page_links.c.expires_at > func.now())
    return db.execute(live).first()
