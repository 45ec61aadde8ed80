"""What a student's own page shows."""

from typing import Any

from services.core.records import Course
from services.store.database import snapshot
from services.store.teaching import sent_notes


def load_student_page(course: Course, person_id: int | None) -> dict[str, Any]:
    with snapshot() as db:
        return {"notes": sent_notes.list_notes(db, course.id, person_id)}
