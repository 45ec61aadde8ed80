"""The language in which the LMS shows a course to each of its members."""

from collections.abc import Mapping

from sqlalchemy import Connection, select, text

from services.core.language import choose_language
from services.core.records import Course
from services.store.tables.people import enrolments


def save_lms_languages(db: Connection, by_enrolment: Mapping[int, str | None]) -> None:
    """Store what the LMS now says. Where it names no language, its earlier word stands."""
    statement = """
        UPDATE enrolments SET lms_language = new.language
        FROM unnest(CAST(:ids AS bigint[]), CAST(:languages AS text[])) AS new (id, language)
        WHERE enrolments.id = new.id AND lms_language IS DISTINCT FROM new.language
    """
    if named := {enrolment_id: code for enrolment_id, code in by_enrolment.items() if code}:
        db.execute(text(statement), {"ids": list(named), "languages": list(named.values())})


def load_language_of(db: Connection, course: Course, person_id: int | None) -> str:
    """Load the language in which to address someone: their own if we have it, or else the course's."""
    own = select(enrolments.c.lms_language).filter_by(course_id=course.id, person_id=person_id)
    return choose_language(db.scalar(own) if person_id else None, course.language)
