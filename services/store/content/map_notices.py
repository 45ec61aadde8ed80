"""What changes in linked runs did to a course, until one of its teachers has read it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select

from services.core.map_changes import MapChange
from services.store.tables.concept_map import map_notices


class StoredNotice(NamedTuple):
    id: int
    changed_in: int  # a course
    created_at: datetime
    changes: Sequence[MapChange]


def add_notice(db: Connection, course_id: int, changed_in: int, changes: Sequence[MapChange]) -> None:
    facts = [list(change) for change in changes]
    db.execute(insert(map_notices).values(course_id=course_id, changed_in=changed_in, changes=facts))


def list_notices(db: Connection, course_id: int) -> list[StoredNotice]:
    """List a course's notices, the newest first."""
    rows = select(*map_notices.c[StoredNotice._fields]).filter_by(course_id=course_id)
    return [
        StoredNotice(notice_id, changed_in, time, [MapChange(*each) for each in changes])
        for notice_id, changed_in, time, changes in db.execute(rows.order_by(map_notices.c.id.desc()))
    ]


def has_notices(db: Connection, course_id: int) -> bool:
    return bool(db.scalar(select(exists().where(map_notices.c.course_id == course_id))))


def delete_notices(db: Connection, course_id: int, *, up_to: int) -> None:
    db.execute(delete(map_notices).where(map_notices.c.course_id == course_id, map_notices.c.id <= up_to))
