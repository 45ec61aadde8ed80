"""Reading a file for a course, with what is known of that course. Nothing is stored."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from sqlalchemy import Connection

from services.core.errors import InputError
from services.core.records import Course
from services.core.uploads import StoredScore, Upload
from services.events.values import MAX_ID_LENGTH, identifier
from services.files.choices import Choices
from services.files.known_course import KnownCourse
from services.files.reading import read_file
from services.lms import vendor_of
from services.store import courses, sources
from services.store.content import assessments, questions
from services.store.database import snapshot
from services.store.people import rosters, stored_scores


def read_upload(kind: str | None, path: Path, source: str, course: str, choices: Choices) -> Upload:
    """Read a file of the given kind, or of the kind that it shows itself to be."""
    if identifier(course) != course:
        raise InputError(f"A course's id is 1 to {MAX_ID_LENGTH} characters with no space at either end.")
    with snapshot() as db:
        site = sources.get_source(db, source)
        known = KnownCourse(course, export_kinds=vendor_of(site.kind).export_kinds)
        if found := courses.find_course(db, site.id, course):
            known = _with_contents(db, known, found)
    return read_file(path, kind, choices, known)


def _with_contents(db: Connection, known: KnownCourse, course: Course) -> KnownCourse:
    @cache
    def load_scores() -> list[StoredScore]:
        with snapshot() as later:
            return stored_scores.list_scores(later, course.id)

    return replace(
        known,
        timezone=course.timezone,
        ends_on=course.ends_on,
        members=rosters.ids_and_names(db, course),
        assessments=assessments.load_assessments(db, course.id),
        assessments_of={row.key: row.assessments for row in questions.list_questions(db, course.id)},
        load_scores=load_scores,
    )
