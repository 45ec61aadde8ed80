"""Each student's mastery, day by day."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, bindparam, delete
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.students import mastery


def save_mastery(db: Connection, days: Sequence[Mapping[str, Any]], stale_after: Mapping[int, date]) -> None:
    """Drop each enrolment's days after the given one, then store these."""
    own = mastery.c.enrolment_id == bindparam("enrolment"), mastery.c.day > bindparam("last")
    if stale_after:
        db.execute(
            delete(mastery).where(*own), [{"enrolment": k, "last": day} for k, day in stale_after.items()]
        )
    if days:
        new = insert(mastery)
        fresh = {column.name: new.excluded[column.name] for column in mastery.c if not column.primary_key}
        db.execute(new.on_conflict_do_update(constraint=mastery.primary_key, set_=fresh), days)
