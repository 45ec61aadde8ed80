"""Each student's mastery, day by day."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from services.store.bulk import as_table
from services.store.tables.students import mastery


def save_mastery(db: Connection, days: Sequence[Mapping[str, Any]], stale_after: Mapping[int, date]) -> None:
    """Drop each enrolment's days after the given one, then store these."""
    if stale_after:
        last = as_table(mastery, [{"enrolment_id": key, "day": day} for key, day in stale_after.items()])
        is_stale = (mastery.c.enrolment_id == last.c.enrolment_id) & (mastery.c.day > last.c.day)
        db.execute(delete(mastery).where(mastery.c.enrolment_id.in_(stale_after), is_stale))
    if days:
        new = insert(mastery).from_select(list(days[0]), select(as_table(mastery, days)))
        fresh = {column.name: new.excluded[column.name] for column in mastery.c if not column.primary_key}
        db.execute(new.on_conflict_do_update(constraint=mastery.primary_key, set_=fresh))
