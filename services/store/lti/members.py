"""Who launches and rosters have shown to be in a course."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, Row, text

from services.core.lti import SUBJECT_PREFIX
from services.store.bulk import insert_rows
from services.store.tables.lti import lti_members


def look_up(db: Connection, source_id: int, names: Collection[str]) -> dict[str, Row]:
    """Map each known key or alias to the person's own `key`, and whether an LTI subject is `tied` to them."""
    statement = """
        SELECT found.name, people.key,
            EXISTS (SELECT FROM aliases WHERE person_id = people.id AND starts_with(alias, :prefix)) AS tied
        FROM (
            SELECT key AS name, id FROM people WHERE source_id = :source AND key = ANY(:names)
            UNION ALL SELECT alias, person_id FROM aliases WHERE source_id = :source AND alias = ANY(:names)
        ) AS found JOIN people USING (id)
    """
    rows = db.execute(text(statement), {"source": source_id, "names": list(names), "prefix": SUBJECT_PREFIX})
    return {row.name: row for row in rows}


def course_members(db: Connection, course_id: int, key: str | None = None) -> dict[str, Row]:
    """Return the course's people by key, or only the one with `key`."""
    statement = f"""
        SELECT people.key, people.name, lms_name, enrolments.id, person_id, role, left_at, listed, confirmed,
            lms_seen_at IS NULL AND (SELECT bool_and(import_id IS NOT NULL) FROM stated_details
                WHERE stated_details.enrolment_id = enrolments.id) AS only_in_files,
            coalesce(listed_as_teacher, false) AS listed_as_teacher,
            coalesce(launched_as_teacher, false) AS launched_as_teacher
        FROM courses JOIN enrolments ON course_id = courses.id
        JOIN people ON people.id = person_id AND people.source_id = courses.source_id
        LEFT JOIN lti_members ON enrolment_id = enrolments.id
        WHERE courses.id = :course {"AND people.key = :key" if key else ""}
    """
    return {row.key: row for row in db.execute(text(statement), {"course": course_id, "key": key})}


def set_listed(db: Connection, listed: Mapping[int, bool]) -> None:
    _set(db, "listed", listed)


def set_listed_as_teacher(db: Connection, as_teacher: Mapping[int, bool]) -> None:
    _set(db, "listed_as_teacher", as_teacher)


def set_launched_as_teacher(db: Connection, as_teacher: Mapping[int, bool]) -> None:
    _set(db, "launched_as_teacher", as_teacher)


def _set(db: Connection, column: str, values: Mapping[int, bool]) -> None:
    clauses = f"ON CONFLICT (enrolment_id) DO UPDATE SET {column} = excluded.{column}"
    insert_rows(db, lti_members, f"enrolment_id, {column}", values.items(), clauses)
