"""Curricula, and the courses that share one."""

from typing import Any

from sqlalchemy import Connection, Row, select, update

from services.core.records import Course
from services.store.tables.courses import curricula


def find_or_add(db: Connection, course: Course, key: str | None) -> int:
    """Find the curriculum with this key. The first course to ask gives it its own, with its models.

    With no key, it is always a new one.
    """
    named = (curricula.c.source_id == course.source_id) & (curricula.c.key == key)
    own = (curricula.c.id == course.curriculum_id) & curricula.c.key.is_(None)
    created = curricula.insert().values(source_id=course.source_id, key=key)
    found = key and (
        db.scalar(select(curricula.c.id).where(named))
        or db.scalar(update(curricula).where(own).values(key=key).returning(curricula.c.id))
    )
    return found or db.execute(created.returning(curricula.c.id)).scalar_one()


def name_after(db: Connection, course: Course) -> None:
    """Give a course's curriculum a key. One that it has left may still have the plain one."""
    taken = set(db.scalars(select(curricula.c.key).filter_by(source_id=course.source_id)))
    plain = f"runs of course {course.key}"
    update_curriculum(
        db, course.curriculum_id, key=f"{plain} ({course.curriculum_id})" if plain in taken else plain
    )


def get_curriculum(db: Connection, curriculum_id: int, *, lock: bool = False) -> Row:
    found = select(curricula).where(curricula.c.id == curriculum_id)
    return db.execute(found.with_for_update(key_share=True) if lock else found).one()


def update_curriculum(db: Connection, curriculum_id: int, **values: Any) -> None:
    db.execute(update(curricula).where(curricula.c.id == curriculum_id).values(values))


def make_due_for_training(db: Connection, curriculum_id: int) -> None:
    """Have the tracing model trained at the next check, though there are no more answers than last time."""
    trained = curricula.c.id == curriculum_id, curricula.c.answers_at_training > 0
    db.execute(update(curricula).where(*trained).values(answers_at_training=0))
