"""What a student's own page shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from services.core.records import Course
from services.store.database import snapshot
from services.store.teaching import sent_notes


@dataclass(frozen=True)
class ReceivedNote:
    subject: str
    text: str
    teacher: str | None  # their name, where it is known
    sent_at: datetime


@dataclass(frozen=True)
class NotesPage:
    notes: Sequence[ReceivedNote]  # the newest first


def load_notes_page(course: Course, person_id: int | None) -> NotesPage:
    with snapshot() as db:
        rows = sent_notes.list_notes(db, course.id, person_id)
    return NotesPage([ReceivedNote(row.subject, row.text, row.teacher, row.created_at) for row in rows])
