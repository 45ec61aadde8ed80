"""The sections that people are in, and which students a teacher has in view."""

from collections.abc import Collection, Mapping, Sequence

import orjson
from sqlalchemy import ColumnElement, Connection, Select, select, text, true

from services.core.records import Course, LmsSections, SectionLimit, sort_sections
from services.store.content.question_checks import queue_check
from services.store.people.enrolments import IS_STUDYING, present_students
from services.store.tables.people import enrolments

SECTIONS = enrolments.c.lms_sections + enrolments.c.roster_sections
"""The names of an enrolment's sections. One that both the LMS and a roster give comes twice."""


def in_view(course: Course) -> ColumnElement[bool]:
    """Return the condition that an enrolment is within the tutor's limit and in the chosen section."""
    condition: ColumnElement[bool] = true()
    limit = course.section_limit
    if course.sections is not None and not (limit and course.sections == limit.names):
        condition &= SECTIONS.overlap(list(course.sections))
    if limit:
        # By id, since the LMS may rename a section or have two of one name. A roster gives only names.
        by_lms = enrolments.c.lms_section_ids.overlap(list(limit.ids))
        condition &= by_lms | enrolments.c.roster_sections.overlap(list(limit.names))
    return condition


def students_in_view(course: Course) -> Select:
    """Select the id, key and name of the present students who are in view."""
    return present_students(course.id).where(in_view(course))


def enrolments_in_view(course: Course) -> tuple[ColumnElement[bool], ...]:
    """Return the conditions of `students_in_view`, for a query that is quicker without `people`."""
    return enrolments.c.course_id == course.id, IS_STUDYING, in_view(course)


def list_sections(db: Connection, course: Course) -> list[str]:
    """List the sections of the students in view. A limited tutor is told only of their own."""
    combinations = select(SECTIONS).where(*enrolments_in_view(course)).distinct()
    return list(course.visible_sections(name for names in db.scalars(combinations) for name in names))


def find_limit(db: Connection, course_id: int, person_id: int) -> SectionLimit | None:
    """Return the sections to which the LMS limits a teacher, or None if they may see everyone."""
    own = select(SECTIONS, enrolments.c.lms_section_ids).where(enrolments.c.own_sections_only)
    row = db.execute(own.filter_by(course_id=course_id, person_id=person_id)).first()
    return SectionLimit(sort_sections(row[0]), tuple(row[1])) if row else None


def save_roster_sections(db: Connection, names: Mapping[int, Collection[str]]) -> None:
    """Replace the sections that rosters have given these enrolments."""
    statement = """
        UPDATE enrolments SET roster_sections = new.names
        FROM jsonb_to_recordset(CAST(:rows AS jsonb)) AS new (id bigint, names text[])
        WHERE enrolments.id = new.id AND roster_sections <> new.names RETURNING course_id, role
    """
    rows = [{"id": enrolment_id, "names": sorted(own)} for enrolment_id, own in names.items()]
    _move(db, statement, rows)


def save_lms_sections(db: Connection, reported: Mapping[int, LmsSections]) -> None:
    """Replace what the LMS has said of these enrolments' sections. A limit that it does not mention stays."""
    statement = """
        UPDATE enrolments SET (lms_sections, lms_section_ids, own_sections_only)
            = (new.names, new.ids, coalesce(new.limited, own_sections_only))
        FROM jsonb_to_recordset(CAST(:rows AS jsonb))
            AS new (id bigint, names text[], ids text[], limited boolean)
        WHERE enrolments.id = new.id AND (lms_sections, lms_section_ids, own_sections_only)
            <> (new.names, new.ids, coalesce(new.limited, own_sections_only))
        RETURNING course_id, role
    """
    if rows := [{"id": enrolment_id, **vars(own)} for enrolment_id, own in reported.items()]:
        _move(db, statement, rows)


def _move(db: Connection, statement: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Change enrolments' sections, and have the questions tallied again wherever a student has moved."""
    moved = db.execute(text(statement), {"rows": orjson.dumps(rows).decode()})
    for course_id in sorted({row.course_id for row in moved if row.role == "student"}):
        queue_check(db, course_id)
