"""Curricula, and the courses that share one."""

from typing import Any

from sqlalchemy import Connection, Row, select, text, update

from services.core.records import Course
from services.core.uploads import CourseRow
from services.store.tables.courses import courses, curricula


def course_ids_of(db: Connection, curriculum_id: int) -> set[int]:
    return set(db.scalars(select(courses.c.id).where(courses.c.curriculum_id == curriculum_id)))


def save_course(db: Connection, course: Course, row: CourseRow) -> set[int]:
    curriculum_id = _join_curriculum(db, course, row.curriculum) if row.curriculum else course.curriculum_id
    timezone = row.timezone or course.timezone
    details = {"starts_on": row.start, "ends_on": row.end, "name": row.name or course.name}
    this = update(courses).where(courses.c.id == course.id)
    db.execute(this.values(**details, timezone=timezone, curriculum_id=curriculum_id))
    if curriculum_id != course.curriculum_id:
        return course_ids_of(db, curriculum_id)
    return {course.id} if timezone != course.timezone else set()


def _join_curriculum(db: Connection, course: Course, key: str) -> int:
    """The course brings its concepts and links along. The first to join brings its models too."""
    named = (curricula.c.source_id == course.source_id) & (curricula.c.key == key)
    new = db.scalar(select(curricula.c.id).where(named))
    if new is None:
        own = (curricula.c.id == course.curriculum_id) & curricula.c.key.is_(None)
        created = curricula.insert().values(source_id=course.source_id, key=key)
        new = db.scalar(update(curricula).where(own).values(key=key).returning(curricula.c.id))
        new = new or db.execute(created.returning(curricula.c.id)).scalar_one()
    statement = """
        WITH copied AS (
            INSERT INTO links SELECT :new, source, target, kind FROM links WHERE curriculum_id = :old
            ON CONFLICT DO NOTHING
        )
        INSERT INTO concepts SELECT :new, key, name, url FROM concepts WHERE curriculum_id = :old
        ON CONFLICT (curriculum_id, key) DO UPDATE
        SET name = coalesce(concepts.name, excluded.name), url = coalesce(concepts.url, excluded.url)
    """
    if new != course.curriculum_id:
        db.execute(text(statement), {"old": course.curriculum_id, "new": new})
    return new


def get_curriculum(db: Connection, curriculum_id: int, *, lock: bool = False) -> Row:
    found = select(curricula).where(curricula.c.id == curriculum_id)
    return db.execute(found.with_for_update(key_share=True) if lock else found).one()


def update_curriculum(db: Connection, curriculum_id: int, **values: Any) -> None:
    db.execute(update(curricula).where(curricula.c.id == curriculum_id).values(values))
