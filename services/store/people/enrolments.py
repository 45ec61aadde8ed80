"""Each person's place in a course."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, Row, Select, func, or_, select, text

from services.core.readings import AS_MARKER
from services.store.bulk import insert_rows
from services.store.tables.people import NAME_IN_COURSE, enrolments, people

CourseAndPerson = tuple[int, int]  # a course's id and a person's


def ensure_enrolments(
    db: Connection, first_seen: Mapping[CourseAndPerson, datetime]
) -> dict[CourseAndPerson, int]:
    """Find or create the enrolments that the LMS has shown, and bring forward when each was first seen."""
    found = _find(db, first_seen)
    news = (
        (*place, seen, seen)
        for place, seen in first_seen.items()
        if place not in found or not found[place].lms_seen_at or seen < found[place].lms_seen_at
    )
    clauses = """
        ON CONFLICT (course_id, person_id) DO UPDATE
        SET lms_seen_at = least(enrolments.lms_seen_at, excluded.lms_seen_at),
            confirmed = true, roster_key = NULL,
            joined_at = CASE WHEN enrolments.joined_at IS NOT NULL
                THEN least(enrolments.joined_at, excluded.joined_at) END
        RETURNING course_id, person_id, id
    """
    saved = insert_rows(db, enrolments, "course_id, person_id, joined_at, lms_seen_at", news, clauses)
    return {place: row.id for place, row in found.items()} | {(row[0], row[1]): row.id for row in saved}


def enrol(db: Connection, course_id: int, person_of: Mapping[str, int]) -> dict[str, int]:
    """Find or create the enrolments of the people whom a list names. The caller then derives them."""
    places = {(course_id, person) for person in person_of.values()}
    insert_rows(
        db, enrolments, "course_id, person_id", places - _find(db, places).keys(), "ON CONFLICT DO NOTHING"
    )
    found = _find(db, places)
    return {key: found[course_id, person].id for key, person in person_of.items()}


def _find(db: Connection, places: Collection[CourseAndPerson]) -> dict[CourseAndPerson, Row]:
    statement = """
        SELECT course_id, person_id, id, lms_seen_at
        FROM unnest(CAST(:courses AS bigint[]), CAST(:people AS bigint[])) AS asked (course, person),
        LATERAL (
            SELECT * FROM enrolments WHERE course_id = course AND person_id = person LIMIT 1
        ) AS found
    """
    asked = {"courses": [course for course, _ in places], "people": [person for _, person in places]}
    return {(row.course_id, row.person_id): row for row in db.execute(text(statement), asked)}


def group_by_course(db: Connection, enrolment_ids: Collection[int]) -> dict[int, list[int]]:
    """Sort those of these enrolments that still exist by their courses."""
    statement = """
        SELECT course_id, array_agg(id) FROM enrolments WHERE id = ANY(CAST(:ids AS bigint[]))
        GROUP BY course_id ORDER BY course_id
    """
    return dict(db.execute(text(statement), {"ids": list(enrolment_ids)}).all())


def derive_standings(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Work out each enrolment's role, leaving and result again, and return those that changed.

    A roster's word stands, or else the latest event's. A file's role counts only where the LMS gives none.
    Someone who has stopped teaching the course loses their links to its pages.
    """

    def stated(column: str, among: str = "true") -> str:
        return f"""(
            SELECT {column} FROM standings WHERE enrolment_id = id AND {column} IS NOT NULL AND {among}
            ORDER BY event_id IS NOT NULL, occurred_at DESC, {column} DESC LIMIT 1
        )"""

    not_guessed = f"membership IS DISTINCT FROM '{AS_MARKER}'"
    statement = f"""
        WITH derived AS MATERIALIZED (
            SELECT id,
                coalesce({stated("role", not_guessed)}, roster_role, {stated("role")}, 'student') AS role,
                {stated("result")} AS result,
                (SELECT CASE WHEN NOT bool_or(enrolled) THEN max(occurred_at) END FROM (
                    SELECT DISTINCT ON (membership) enrolled, occurred_at FROM standings
                    WHERE enrolment_id = id AND enrolled IS NOT NULL
                        AND occurred_at >= coalesce(roster.occurred_at, '-infinity')
                    ORDER BY membership, occurred_at DESC, enrolled DESC
                ) AS latest) AS left_at
            FROM enrolments LEFT JOIN standings roster ON roster.enrolment_id = id AND roster.event_id IS NULL
            WHERE id = ANY(CAST(:ids AS bigint[]))
        ), changed AS (
            UPDATE enrolments e
            SET role = d.role, result = d.result, left_at = d.left_at
            FROM derived d WHERE e.id = d.id
                AND (e.role, e.result, e.left_at) IS DISTINCT FROM (d.role, d.result, d.left_at)
            RETURNING e.*
        ), revoked AS (
            DELETE FROM page_links link USING changed
            WHERE (link.course_id, link.person_id) = (changed.course_id, changed.person_id)
                AND link.role = 'teacher' AND (changed.role <> 'teacher' OR left_at < expires_at)
        )
        SELECT id FROM changed
    """
    return set(db.scalars(text(statement), {"ids": list(enrolment_ids)})) if enrolment_ids else set()


IS_STUDYING = (enrolments.c.role == "student") & or_(
    enrolments.c.left_at.is_(None), enrolments.c.left_at > func.now()
)


def person_keys(db: Connection, course_id: int, person_ids: Collection[int] | None = None) -> dict[int, str]:
    """The LMS's id for the person behind each of a course's enrolments, past and present."""
    rows = (
        select(enrolments.c.id, people.c.key)
        .join_from(enrolments, people)
        .where(enrolments.c.course_id == course_id)
    )
    return {
        row.id: row.key
        for row in db.execute(rows if person_ids is None else rows.where(people.c.id.in_(person_ids)))
    }


def present_students(course_id: int) -> Select:
    """The course's present students."""
    columns = enrolments.c.id, people.c.key, NAME_IN_COURSE
    return (
        select(*columns).join_from(enrolments, people).where(enrolments.c.course_id == course_id, IS_STUDYING)
    )
