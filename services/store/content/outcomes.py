"""Learning outcomes, which an LMS can report on in place of questions."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, select, text

from services.core.changes import CourseChange, Effect
from services.core.readings import LearningOutcome
from services.store.bulk import insert_rows
from services.store.tables import content


def note_assessed_outcomes(db: Connection, rows: Collection[tuple[int, str]]) -> set[CourseChange]:
    """Store the outcomes that each course's results have named. Each row is a course and an outcome."""
    clauses = "ON CONFLICT DO NOTHING RETURNING course_id, outcome"
    new = insert_rows(db, content.assessed_outcomes, "course_id, outcome", rows, clauses)
    return {CourseChange(course_id, Effect.PRACTICE, outcome) for course_id, outcome in new}


def save_outcomes(
    db: Connection, source_id: int, described: Iterable[tuple[datetime, LearningOutcome]]
) -> set[CourseChange]:
    """Tie outcomes to their concepts. The latest description of each stands."""
    in_order = sorted(described, key=lambda each: (each[0], each[1].concept))
    rows = {outcome.outcome: (source_id, *outcome, time) for time, outcome in in_order}
    before = outcome_concepts(db, source_id, rows) if rows else {}
    clauses = """
        ON CONFLICT (source_id, key) DO UPDATE
        SET concept = excluded.concept, name = excluded.name, described_at = excluded.described_at
        WHERE (excluded.described_at, excluded.concept) > (outcomes.described_at, outcomes.concept)
        RETURNING key, concept
    """
    columns = "source_id, key, concept, name, described_at"
    saved = insert_rows(db, content.outcomes, columns, rows.values(), clauses)
    if not (moved := {key: concept for key, concept in saved if concept != before.get(key, key)}):
        return set()
    statement = """
        SELECT course_id, outcome FROM assessed_outcomes JOIN courses ON courses.id = course_id
        WHERE source_id = :source AND outcome = ANY(:keys)
    """
    return {
        CourseChange(course_id, Effect.MASTERY, concept)
        for course_id, key in db.execute(text(statement), {"source": source_id, "keys": list(moved)})
        for concept in (before.get(key, key), moved[key])
    }


def outcome_concepts(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, str]:
    table = content.outcomes.c
    rows = select(table.key, table.concept).where(table.source_id == source_id, table.key.in_(keys))
    return {row.key: row.concept for row in db.execute(rows)}
