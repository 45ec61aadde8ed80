"""A course's saved templates, and its limit on how often a student is written to."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.support import note_templates, writing_limits

DEFAULT_DAYS_BETWEEN_NOTES = 3


@dataclass(frozen=True)
class NoteTemplate:
    id: int
    name: str
    subject: str
    text: str


def list_templates(db: Connection, course_id: int) -> list[NoteTemplate]:
    rows = select(*note_templates.c["id", "name", "subject", "text"]).filter_by(course_id=course_id)
    return [NoteTemplate(*row) for row in db.execute(rows.order_by(note_templates.c.name))]


def add_template(db: Connection, course_id: int, name: str, subject: str, text: str) -> None:
    new = insert(note_templates).values(course_id=course_id, name=name, subject=subject, text=text)
    db.execute(new.on_conflict_do_nothing())


def delete_template(db: Connection, course_id: int, template_id: int) -> None:
    db.execute(delete(note_templates).filter_by(course_id=course_id, id=template_id))


def get_days_between_notes(db: Connection, course_id: int) -> int:
    days = db.scalar(select(writing_limits.c.days).filter_by(course_id=course_id))
    return DEFAULT_DAYS_BETWEEN_NOTES if days is None else days


def set_days_between_notes(db: Connection, course_id: int, days: int) -> None:
    new = insert(writing_limits).values(course_id=course_id, days=days)
    db.execute(new.on_conflict_do_update(index_elements=["course_id"], set_={"days": days}))
