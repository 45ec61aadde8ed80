"""Each person's place in a course."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, Select, func, or_, select, text

from services.store.bulk import insert_rows
from services.store.tables.people import NAME_IN_COURSE, enrolments, people

CourseAndPerson = tuple[int, int]  # a course's id and a person's


def ensure_enrolments(
    db: Connection, first_seen: Mapping[CourseAndPerson, datetime | None], *, confirm: bool = True
) -> dict[CourseAndPerson, int]:
    """Find or create each enrolment, and bring `joined_at` forward to when the person was first seen."""
    statement = """
        SELECT course_id, person_id, id, joined_at, confirmed
        FROM unnest(CAST(:courses AS bigint[]), CAST(:people AS bigint[])) AS asked (course, person),
        LATERAL (
            SELECT * FROM enrolments WHERE course_id = course AND person_id = person LIMIT 1
        ) AS found
    """
    asked = {"courses": [course for course, _ in first_seen], "people": [person for _, person in first_seen]}
    ids, rows = {}, dict(first_seen)
    for course, person, enrolment_id, joined_at, confirmed in db.execute(text(statement), asked):
        ids[course, person] = enrolment_id
        if not joined_at:
            rows[course, person] = None
        seen = rows[course, person]
        if (not seen or joined_at <= seen) and (confirmed or not confirm):
            del rows[course, person]
    clauses = """
        ON CONFLICT (course_id, person_id) DO UPDATE
        SET joined_at = least(enrolments.joined_at, excluded.joined_at),
            confirmed = enrolments.confirmed OR excluded.confirmed
        RETURNING course_id, person_id, id
    """
    new = ((*place, seen, confirm) for place, seen in rows.items())
    saved = insert_rows(db, enrolments, "course_id, person_id, joined_at, confirmed", new, clauses)
    return ids | {(course, person): enrolment_id for course, person, enrolment_id in saved}


def keep_roster_keys(db: Connection, enrolment_of: Mapping[str, int]) -> None:
    """Remember the alias by which a teacher named an outsider, so that they never see the id behind it."""
    statement = """
        UPDATE enrolments SET roster_key = new.key
        FROM unnest(CAST(:keys AS text[]), CAST(:ids AS bigint[])) AS new (key, id)
        WHERE enrolments.id = new.id AND NOT confirmed AND roster_key IS NULL
    """
    db.execute(text(statement), {"keys": list(enrolment_of), "ids": list(enrolment_of.values())})


def lock_outsiders(db: Connection, course_id: int, keys: Collection[str]) -> set[str]:
    """Lock the course's outsiders, and return their ids, from `keys` and from teachers' earlier files.

    An outsider is someone whom neither the LMS nor an operator has placed in the course.
    """
    db.execute(
        text("SELECT pg_advisory_xact_lock(hashtext('outsiders'), CAST(:id AS integer))"), {"id": course_id}
    )
    statement = """
        SELECT roster_key FROM enrolments WHERE course_id = :course AND NOT confirmed
        UNION (
            SELECT unnest(CAST(:keys AS text[]))
            EXCEPT SELECT unnest(key || ARRAY(SELECT alias FROM aliases WHERE aliases.person_id = people.id))
            FROM enrolments JOIN people ON people.id = person_id WHERE course_id = :course AND confirmed
        )
    """
    return set(db.scalars(text(statement), {"course": course_id, "keys": list(keys)}))


def derive_standings(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Work out each enrolment's role, leaving and result again, and return those that changed.

    A roster's word stands, or else the latest event's.
    Someone who has stopped teaching the course loses their links to its pages.
    """

    def stated(column: str) -> str:
        return f"""(
            SELECT {column} FROM standings WHERE enrolment_id = id AND {column} IS NOT NULL
            ORDER BY event_id IS NOT NULL, occurred_at DESC, {column} DESC LIMIT 1
        )"""

    statement = f"""
        WITH derived AS MATERIALIZED (
            SELECT id, coalesce({stated("role")}, 'student') AS role, {stated("result")} AS result,
                CASE WHEN roster.enrolment_id IS NULL THEN joined_at END AS joined_at,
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
            SET role = d.role, result = d.result, joined_at = d.joined_at, left_at = d.left_at
            FROM derived d WHERE e.id = d.id
                AND (e.role, e.result, e.joined_at, e.left_at)
                    IS DISTINCT FROM (d.role, d.result, d.joined_at, d.left_at)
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
