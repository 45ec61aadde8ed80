"""What teachers note down about a student, for each other."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Select, delete, insert, select, text

from services.store.tables.people import people
from services.store.tables.support import private_notes


@dataclass(frozen=True)
class PrivateNote:
    id: int
    text: str
    teacher_id: int | None
    teacher: str | None
    created_at: datetime


def lock_student(db: Connection, enrolment_id: int) -> None:
    """Take a student's private notes and referrals one at a time, so that a double press sees its twin."""
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": f"support of {enrolment_id}"})


def list_private_notes(db: Connection, enrolment_id: int) -> list[PrivateNote]:
    """List a student's private notes, the latest first."""
    rows: Select = select(
        *private_notes.c["id", "text", "teacher_id"], people.c.name, private_notes.c.created_at
    )
    rows = rows.outerjoin_from(private_notes, people).where(private_notes.c.enrolment_id == enrolment_id)
    return [PrivateNote(*row) for row in db.execute(rows.order_by(private_notes.c.id.desc()))]


def add_private_note(db: Connection, enrolment_id: int, words: str, teacher_id: int | None) -> None:
    db.execute(insert(private_notes).values(enrolment_id=enrolment_id, text=words, teacher_id=teacher_id))


def delete_private_note(db: Connection, note_id: int) -> None:
    db.execute(delete(private_notes).filter_by(id=note_id))
