"""What places an xAPI statement that does not state its course, and the statements that have no place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import orjson
from sqlalchemy import Connection, delete, select, text
from sqlalchemy.dialects.postgresql import insert

from services.core.readings import NO_COURSE
from services.store.tables.courses import courses, named_courses

_UNPLACED = """
    interpretations JOIN events ON events.id = event_id
    WHERE interpretations.source_id = :source AND rejection = :reason AND format = 'xapi'
        AND octet_length(body) > 0
"""


@dataclass(frozen=True)
class StoredDirectory:
    """One source's courses. Each list is read only when a statement needs it, which few senders' do."""

    db: Connection
    source_id: int

    @cached_property
    def named(self) -> dict[str, str]:
        rows = select(*named_courses.c["activity", "course"]).filter_by(source_id=self.source_id)
        return dict(self.db.execute(rows.order_by(named_courses.c.activity)).all())

    @cached_property
    def known(self) -> set[str]:
        return set(self.db.scalars(select(courses.c.key).filter_by(source_id=self.source_id)))


def name_course(db: Connection, source_id: int, activity: str, course: str) -> None:
    row = insert(named_courses).values(source_id=source_id, activity=activity, course=course)
    db.execute(row.on_conflict_do_update(constraint=named_courses.primary_key, set_={"course": course}))


def forget_course(db: Connection, source_id: int, activity: str) -> bool:
    return db.execute(delete(named_courses).filter_by(source_id=source_id, activity=activity)).rowcount > 0


def latest_unplaced(db: Connection, source_id: int, limit: int) -> Sequence[bytes]:
    statement = f"SELECT body FROM {_UNPLACED} ORDER BY event_id DESC LIMIT :limit"
    return db.scalars(text(statement), {"source": source_id, "reason": NO_COURSE, "limit": limit}).all()


def queue_unplaced(db: Connection, source_id: int, course: str) -> bool:
    """Queue the statements that had no course and mention this one, and say whether there were any."""
    statement = f"""
        INSERT INTO pending_events (backfill, event_id, replay)
        SELECT true, event_id, true FROM {_UNPLACED} AND position(:quoted IN body) > 0 AND NOT EXISTS (
            SELECT FROM pending_events WHERE backfill IN (false, true) AND event_id = events.id)
        ON CONFLICT DO NOTHING
    """
    values = {"source": source_id, "reason": NO_COURSE, "quoted": orjson.dumps(course)}
    return db.execute(text(statement), values).rowcount > 0


def list_courses_with_events(db: Connection, source_id: int) -> set[str]:
    statement = """
        SELECT key FROM courses WHERE source_id = :source
            AND EXISTS (SELECT FROM interpretations WHERE source_id = :source AND course = courses.key)
    """
    return set(db.scalars(text(statement), {"source": source_id}))


def delete_untouched_courses(db: Connection, source_id: int, keys: Collection[str]) -> list[str]:
    """Delete those of these courses that have no dates, imports or notes, and return their keys."""
    statement = """
        DELETE FROM courses WHERE source_id = :source AND key = ANY(:keys) AND starts_on IS NULL
            AND NOT EXISTS (SELECT FROM imports WHERE course_id = courses.id)
            AND NOT EXISTS (
                SELECT FROM notes JOIN enrolments e ON e.id = enrolment_id WHERE e.course_id = courses.id)
        RETURNING key
    """
    return sorted(db.scalars(text(statement), {"source": source_id, "keys": list(keys)}))
