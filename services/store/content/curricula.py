"""Curricula, and the courses that share one."""

from typing import Any

from sqlalchemy import Connection, Row, select, text, update

from services.core.changes import CourseChange, changes_to_everyone
from services.core.records import Course
from services.core.uploads import CourseRow
from services.store.content.links import load_links, save_links
from services.store.courses import update_course
from services.store.tables.courses import curricula


def save_course(db: Connection, course: Course, row: CourseRow) -> set[CourseChange]:
    """Store a course's details, and move it to the curriculum that the row names."""
    curriculum_id = _find_or_name(db, course, row.curriculum) if row.curriculum else course.curriculum_id
    moves, timezone = curriculum_id != course.curriculum_id, row.timezone or course.timezone
    changes = _copy_contents(db, course.curriculum_id, curriculum_id) if moves else set()
    details = {"starts_on": row.start, "ends_on": row.end, "name": row.name or course.name}
    update_course(db, course.id, **details, timezone=timezone, curriculum_id=curriculum_id)
    return changes | changes_to_everyone([course.id] if moves or timezone != course.timezone else [])


def _find_or_name(db: Connection, course: Course, key: str) -> int:
    """Find the curriculum with this key. The first course to ask gives it its own, with its models."""
    named = (curricula.c.source_id == course.source_id) & (curricula.c.key == key)
    own = (curricula.c.id == course.curriculum_id) & curricula.c.key.is_(None)
    created = curricula.insert().values(source_id=course.source_id, key=key)
    return (
        db.scalar(select(curricula.c.id).where(named))
        or db.scalar(update(curricula).where(own).values(key=key).returning(curricula.c.id))
        or db.execute(created.returning(curricula.c.id)).scalar_one()
    )


def _copy_contents(db: Connection, old: int, new: int) -> set[CourseChange]:
    """Bring a joining course's concepts and links along. What the curriculum already says stands."""
    statement = """
        INSERT INTO concepts SELECT :new, key, name, url FROM concepts WHERE curriculum_id = :old
        ON CONFLICT (curriculum_id, key) DO UPDATE
        SET name = coalesce(concepts.name, excluded.name), url = coalesce(concepts.url, excluded.url)
    """
    db.execute(text(statement), {"old": old, "new": new})
    return save_links(db, new, {**load_links(db, old), **load_links(db, new)})


def get_curriculum(db: Connection, curriculum_id: int, *, lock: bool = False) -> Row:
    found = select(curricula).where(curricula.c.id == curriculum_id)
    return db.execute(found.with_for_update(key_share=True) if lock else found).one()


def update_curriculum(db: Connection, curriculum_id: int, **values: Any) -> None:
    db.execute(update(curricula).where(curricula.c.id == curriculum_id).values(values))
