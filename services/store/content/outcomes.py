"""Learning outcomes, which an LMS can report on in place of questions."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, delete, select, text

from services.core.changes import CourseChange, Effect
from services.core.readings import LearningOutcome
from services.store.bulk import insert_rows
from services.store.tables import content
from services.store.tables.concept_map import outcome_descriptions


def note_assessed_outcomes(db: Connection, rows: Collection[tuple[int, str]]) -> set[CourseChange]:
    """Store the outcomes that each course's results have named. Each row is a course and an outcome."""
    clauses = "ON CONFLICT DO NOTHING RETURNING course_id, outcome"
    new = insert_rows(db, content.assessed_outcomes, "course_id, outcome", rows, clauses)
    return {CourseChange(course_id, Effect.PRACTICE, outcome) for course_id, outcome in new}


def save_outcomes(
    db: Connection,
    source_id: int,
    described: Iterable[tuple[datetime, LearningOutcome]],
    import_id: int | None = None,
) -> set[CourseChange]:
    """Tie outcomes to their concepts. The latest description of each stands."""
    in_order = sorted(described, key=lambda each: (each[0], each[1].concept))
    rows = {outcome.outcome: (source_id, *outcome, time, import_id) for time, outcome in in_order}
    clauses = """
        ON CONFLICT (source_id, key, coalesce(import_id, 0)) DO UPDATE
        SET concept = excluded.concept, name = excluded.name, described_at = excluded.described_at
        WHERE (excluded.described_at, excluded.concept)
            > (outcome_descriptions.described_at, outcome_descriptions.concept)
        RETURNING key
    """
    columns = "source_id, key, concept, name, described_at, import_id"
    saved = insert_rows(db, outcome_descriptions, columns, rows.values(), clauses)
    return _follow_descriptions(db, source_id, [key for (key,) in saved])


def withdraw_outcomes(db: Connection, source_id: int, import_id: int) -> set[CourseChange]:
    gone = delete(outcome_descriptions).filter_by(import_id=import_id).returning(outcome_descriptions.c.key)
    return _follow_descriptions(db, source_id, db.scalars(gone).all())


def _follow_descriptions(db: Connection, source_id: int, keys: Collection[str]) -> set[CourseChange]:
    """Bring these outcomes up to their latest descriptions."""
    if not keys:
        return set()
    before, values = outcome_concepts(db, source_id, keys), {"source": source_id, "keys": list(keys)}
    db.execute(text("DELETE FROM outcomes WHERE source_id = :source AND key = ANY(:keys)"), values)
    statement = """
        INSERT INTO outcomes (source_id, key, concept, name, described_at)
        SELECT DISTINCT ON (key) source_id, key, concept, name, described_at FROM outcome_descriptions
        WHERE source_id = :source AND key = ANY(:keys) ORDER BY key, described_at DESC, concept DESC
        RETURNING key, concept
    """
    after = {key: key for key in keys} | dict(db.execute(text(statement), values).all())
    if not (moved := {key: concept for key, concept in after.items() if concept != before.get(key, key)}):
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
