"""The markers that keep erased people from coming back."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select, text

from services.core.secrets import digest
from services.store.bulk import insert_rows
from services.store.people.identities import find_people
from services.store.tables.people import erasures


def find_erased(db: Connection, source_id: int, keys: Iterable[str]) -> set[str]:
    """Return those of the keys whose people have been erased, and must not come back."""
    by_digest = {digest(key): key for key in keys}
    found = select(erasures.c.alias_digest).where(
        erasures.c.source_id == source_id, text("alias_digest = ANY(:digests)")
    )
    return {by_digest[each] for each in db.scalars(found, {"digests": list(by_digest)})}


def mark_erased(db: Connection, source_id: int, keys: Collection[str]) -> None:
    markers = ((source_id, digest(key)) for key in keys)
    insert_rows(db, erasures, "source_id, alias_digest", markers, "ON CONFLICT DO NOTHING")


def forget_overruled_aliases(db: Connection, source_id: int, keys: Collection[str]) -> None:
    """Forget an erased person's ids where they are kept only so that a later file can be undone.

    The LMS may have given them an alias that is now someone else's, or a file given theirs to someone else.
    """
    values = {"source": source_id, "keys": list(keys)}
    statement = "UPDATE aliases SET lms_owner = NULL WHERE source_id = :source AND lms_owner = ANY(:keys)"
    db.execute(text(statement), values)
    statement = """
        DELETE FROM stated_details WHERE subject = 'alias' AND detail = ANY(:keys)
            AND course_id IN (SELECT id FROM courses WHERE source_id = :source)
    """
    db.execute(text(statement), values)


def extend_erasures(db: Connection, source_id: int, keys: Iterable[str | None]) -> None:
    """Block further ids that erased people turn up with, unless one is somebody else's."""
    if named := {key for key in keys if key}:
        mark_erased(db, source_id, named - find_people(db, source_id, named).keys())


def lock_for_import(db: Connection, source_id: int) -> None:
    """Hold off erasures during an import, which could otherwise store someone who was just erased."""
    statement = "SELECT pg_advisory_xact_lock_shared(hashtext('erasure'), CAST(:id AS integer))"
    db.execute(text(statement), {"id": source_id})


def lock_for_erasure(db: Connection, source_id: int) -> None:
    db.execute(
        text("SELECT pg_advisory_xact_lock(hashtext('erasure'), CAST(:id AS integer))"), {"id": source_id}
    )
