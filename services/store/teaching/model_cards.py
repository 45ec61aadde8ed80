"""Whom a model card counts, and the stored figures of large courses."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import insert

from services.core.records import Course
from services.store.courses import list_courses
from services.store.people.sections import students_in_view
from services.store.tables.courses import courses
from services.store.tables.model_cards import model_cards
from services.store.tables.people import enrolments
from services.store.teaching.student_lists import select_students
from services.store.teaching.urgency import LATEST_MASTERY


def list_last_answers(db: Connection, course: Course) -> dict[int, date | None]:
    """Map the enrolment of each student in view to the last day on which they answered."""
    rows = select_students(course).with_only_columns(enrolments.c.id, LATEST_MASTERY.c.day)
    return dict(db.execute(rows).all())


def has_more_students_than(db: Connection, course: Course, count: int) -> bool:
    return db.execute(students_in_view(course).offset(count).limit(1)).first() is not None


def list_due(db: Connection, *, more_students_than: int, older_than: timedelta) -> Sequence[Course]:
    """List the large courses whose figures are missing or old."""
    large = select(enrolments.c.course_id).group_by("course_id").having(func.count() > more_students_than)
    fresh = select(model_cards.c.course_id).where(model_cards.c.counted_at > func.now() - older_than)
    return list_courses(db, courses.c.id.in_(large) & courses.c.id.not_in(fresh))


def find_figures(db: Connection, course_id: int) -> Row | None:
    return db.execute(select(model_cards).filter_by(course_id=course_id)).first()


def save_figures(db: Connection, course_id: int, figures: Any) -> None:
    new = insert(model_cards).values(course_id=course_id, figures=figures)
    fresh = {"figures": new.excluded.figures, "counted_at": func.now()}
    db.execute(new.on_conflict_do_update(constraint=model_cards.primary_key, set_=fresh))
