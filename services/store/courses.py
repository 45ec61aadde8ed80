"""Finding and creating courses."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, text, true, update
from sqlalchemy.dialects.postgresql import insert

from services.core.errors import NotFoundError
from services.core.records import Course
from services.store.sources import get_source
from services.store.tables.cohorts import reviews
from services.store.tables.courses import courses, curricula


def list_courses(db: Connection, *conditions: ColumnElement[bool]) -> list[Course]:
    rows = db.execute(select(courses).where(*conditions).order_by(courses.c.id))
    return [Course(**row) for row in rows.mappings()]


def course_by_id(db: Connection, course_id: int) -> Course:
    return list_courses(db, courses.c.id == course_id)[0]


def courses_of_curriculum(db: Connection, curriculum_id: int) -> list[Course]:
    return list_courses(db, courses.c.curriculum_id == curriculum_id)


def courses_of_source(db: Connection, source_id: int) -> list[Course]:
    return list_courses(db, courses.c.source_id == source_id)


def find_course(db: Connection, source_id: int, key: str) -> Course | None:
    return next(iter(list_courses(db, courses.c.source_id == source_id, courses.c.key == key)), None)


def get_course(db: Connection, source_name: str, key: str) -> Course:
    if (course := find_course(db, get_source(db, source_name).id, key)) is None:
        raise NotFoundError(
            f"Source {source_name!r} has no course {key!r}. A course appears with its first event, import or "
            "launch, and `recourse doctor` lists them."
        )
    return course


def ensure_course(db: Connection, source_id: int, key: str) -> Course:
    """Find the course, or create it with a curriculum of its own."""
    if course := find_course(db, source_id, key):
        return course
    curriculum_id = db.scalar(insert(curricula).values(source_id=source_id).returning(curricula.c.id))
    new = insert(courses).values(source_id=source_id, key=key, curriculum_id=curriculum_id)
    if db.scalar(new.on_conflict_do_nothing().returning(courses.c.id)) is None:
        db.execute(delete(curricula).where(curricula.c.id == curriculum_id))  # another process was first
    return ensure_course(db, source_id, key)


def update_course(db: Connection, course_id: int, **values: Any) -> None:
    db.execute(update(courses).where(courses.c.id == course_id).values(values))
    if "starts_on" in values:
        # A review from before the course begins is no longer shown. It is kept, in case the date is a slip.
        is_stale = reviews.c.as_of < values["starts_on"] if values["starts_on"] else true()
        db.execute(
            update(reviews)
            .where(reviews.c.course_id == course_id, reviews.c.shown, is_stale)
            .values(shown=False)
        )


def find_course_ids(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    found = list_courses(db, courses.c.source_id == source_id, courses.c.key.in_(keys))
    return {each.key: each.id for each in found}


def ensure_courses(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    """Find or create each course, and return their ids by key."""
    known = find_course_ids(db, source_id, keys)
    return {key: known.get(key) or ensure_course(db, source_id, key).id for key in sorted(keys)}


def name_courses(db: Connection, names: Mapping[int, str]) -> None:
    """Name the courses that have no name. Where a file has given one, this is kept to fall back on."""
    statement = """
        WITH new (id, name) AS (SELECT * FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[]))),
        beneath_files AS (
            UPDATE stated_details SET value = to_jsonb(name) FROM new
            WHERE (course_id, subject, key, detail, speaker) = (id, 'course', '', 'name', 'lms')
                AND value = 'null'
        )
        UPDATE courses SET name = new.name FROM new
        WHERE courses.id = new.id AND courses.name IS NULL
    """
    if names:
        db.execute(text(statement), {"ids": list(names), "names": list(names.values())})
