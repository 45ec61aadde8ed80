"""Making the versions of a Moodle question one question, known by its bank entry."""

from collections.abc import Mapping

from sqlalchemy import Connection, text

from services.core.snapshots import SnapshotKind

_VERSIONS = "unnest(CAST(:versions AS text[]), CAST(:entries AS text[])) AS known (version, entry)"


def find_stored_versions(db: Connection, course_id: int) -> dict[str, str]:
    """Find the questions that are stored under a version's id, oldest first, each with its entry."""
    statement = f"""
        SELECT version, details ->> 'key' FROM snapshots,
            jsonb_array_elements_text(details -> 'versions') WITH ORDINALITY AS listed (version, place)
        WHERE course_id = :course AND kind = '{SnapshotKind.QUESTION}'
            AND (SELECT true FROM questions WHERE course_id = :course AND key = version)
        ORDER BY place
    """
    return dict(db.execute(text(statement), {"course": course_id}).all())


def replace_versions(db: Connection, course_id: int, entry_of: Mapping[str, str]) -> set[int]:
    """Give the versions' answers to their entries, and delete the versions.

    Returns the enrolments whose answers moved.
    """
    values = {"course": course_id, "versions": list(entry_of), "entries": list(entry_of.values())}
    theirs = "question = version AND enrolment_id IN (SELECT id FROM enrolments WHERE course_id = :course)"
    # Of two rows that become one, as when a file is imported again, the new one stands.
    statement = f"""
        WITH moving AS (
            SELECT answers.ctid AS place, enrolment_id, occurred_at, attempt, event_id, entry,
                row_number() OVER (PARTITION BY enrolment_id, occurred_at, attempt, event_id, entry) AS copy
            FROM answers, {_VERSIONS} WHERE {theirs}
        )
        DELETE FROM answers a USING moving m
        WHERE (a.enrolment_id, a.occurred_at, a.attempt) = (m.enrolment_id, m.occurred_at, m.attempt)
            AND a.event_id IS NOT DISTINCT FROM m.event_id
            AND (a.question = m.entry OR a.ctid = m.place AND m.copy > 1)
    """
    db.execute(text(statement), values)
    statement = f"UPDATE answers SET question = entry FROM {_VERSIONS} WHERE {theirs} RETURNING enrolment_id"
    moved = set(db.scalars(text(statement), values))
    statement = """
        WITH unplaced AS (DELETE FROM quiz_questions WHERE course_id = :course AND question = ANY(:versions))
        DELETE FROM questions WHERE course_id = :course AND key = ANY(:versions)
    """
    db.execute(text(statement), values)
    return moved
