"""Reading a file for a course, with what is known of that course. Nothing is stored."""

from pathlib import Path

from sqlalchemy import Connection

from services.core.errors import InputError
from services.core.records import Course
from services.core.uploads import Upload
from services.events.values import MAX_ID_LENGTH, identifier
from services.files.choices import Choices
from services.files.known_course import KnownCourse
from services.files.reading import read_file
from services.store import courses, sources
from services.store.database import snapshot
from services.store.people import rosters


def read_upload(kind: str | None, path: Path, source: str, course: str, choices: Choices) -> Upload:
    """Read a file of the given kind, or of the kind that it shows itself to be."""
    if identifier(course) != course:
        raise InputError(f"A course's id is 1 to {MAX_ID_LENGTH} characters with no space at either end.")
    with snapshot() as db:
        found = courses.find_course(db, sources.get_source(db, source).id, course)
        known = _describe(db, found) if found else KnownCourse()
    return read_file(path, kind, choices, known)


def _describe(db: Connection, course: Course) -> KnownCourse:
    return KnownCourse(course.timezone, rosters.ids_and_names(db, course))
