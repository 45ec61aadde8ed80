"""A course's name, dates, time zone and curriculum, as files and teachers state them."""

from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Connection

from services.core.changes import CourseChange, changes_to_everyone
from services.core.records import Course
from services.core.uploads import CourseRow
from services.flows.content.linking import move_course
from services.flows.inbound.fact_changes import derive_all_facts, follow_facts
from services.store import courses, stated_details
from services.store.content import assessments, curricula
from services.store.inbound import imported_rows, marks, snapshots
from services.store.people import memberships
from services.store.stated_details import HAND, LMS, Speaker, StatedDetail, Words


def load_values(db: Connection, course: Course) -> dict[str, Any]:
    """Load a course's details in the form in which they are stated."""
    curriculum = curricula.get_curriculum(db, course.curriculum_id).key
    return _values(course.name, course.starts_on, course.ends_on, course.timezone, curriculum)


def _values(
    name: str | None, start: date | None, end: date | None, timezone: str | None, curriculum: str | None
) -> dict[str, Any]:
    dates = [start.isoformat(), end.isoformat()] if start and end else None
    return {"name": name, "dates": dates, "timezone": timezone, "curriculum": curriculum}


def save_course(db: Connection, course: Course, row: CourseRow, speaker: Speaker) -> set[CourseChange]:
    """Store what a file or a teacher says of a course. Of a teacher's form, only what they changed counts."""
    stored, known = load_values(db, course), _load_words(db, course)
    said = {
        detail: value
        for detail, value in _values(row.name, row.start, row.end, row.timezone, row.curriculum).items()
        if value and (speaker != HAND or value != stored[detail])
    }
    beneath = {detail: stored[detail] for detail in said if detail not in known}
    now = datetime.now(UTC)
    details = [
        StatedDetail(course.id, "course", "", detail, value, by, now)
        for by, values in ((LMS, beneath), (speaker, said))
        for detail, value in values.items()
    ]
    stated_details.save_details(db, details)
    # A file that repeats its curriculum must not link again a run that a teacher has since unlinked.
    earlier = known["curriculum"].file if "curriculum" in known else None
    return _derive(
        db, course, said.keys() - ({"curriculum"} if earlier and earlier.value == row.curriculum else set())
    )


def withdraw_details(db: Connection, course: Course, withdrawn: Mapping[str, Any]) -> set[CourseChange]:
    """Take back what a file that has gone said. A run that has since been linked elsewhere stays there."""
    has_moved = withdrawn.get("curriculum") != load_values(db, course)["curriculum"]
    return _derive(db, course, withdrawn.keys() - ({"curriculum"} if has_moved else set()))


def _load_words(db: Connection, course: Course) -> dict[str, Words]:
    return stated_details.latest_words(stated_details.load_details(db, course.id, "course", [""]))


def _derive(db: Connection, course: Course, details: Collection[str]) -> set[CourseChange]:
    """Set each of these details as a teacher has, or else the latest file, or else the LMS."""
    words, values = _load_words(db, course), load_values(db, course)
    outline = snapshots.load_outline(db, course.id)
    reported = {}
    if outline:
        start, end = outline.dates or (None, None)
        reported = _values(outline.name, start, end, outline.timezone, None)
    for detail in details:
        lms, hand, file = words[detail]
        values[detail] = said.value if (said := hand or file) else reported.get(detail) or (lms and lms.value)
    start, end = map(date.fromisoformat, values["dates"]) if values["dates"] else (None, None)
    courses.update_course(db, course.id, name=values["name"], starts_on=start, ends_on=end)
    changes = set_zone(db, course, values["timezone"])
    if "curriculum" in details:
        changes |= move_course(db, courses.course_by_id(db, course.id), values["curriculum"])
    return changes


def set_zone(db: Connection, course: Course, zone: str) -> set[CourseChange]:
    """Set a course's time zone, and read again every time that was written with none."""
    if zone == course.timezone:
        return set()
    courses.update_course(db, course.id, timezone=zone)
    course = courses.course_by_id(db, course.id)
    memberships.derive_memberships(db, memberships.list_enrolment_ids(db, course.id))
    changes = assessments.derive_assessments(db, course.id)
    touched = derive_all_facts(db, course, imported_rows.students_with_rows(db, course.id))
    follow_facts(db, course, touched, settle=touched.students | marks.with_grades(db, course.id))
    return changes | changes_to_everyone([course.id])
