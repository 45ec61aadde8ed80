"""Learning outcomes, which an LMS can report on in place of questions."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, select, text

from services.core.readings import LearningOutcome
from services.store.bulk import insert_rows
from services.store.tables import content


def note_assessed_outcomes(db: Connection, rows: Collection[tuple[int, str]]) -> set[int]:
    clauses = "ON CONFLICT DO NOTHING RETURNING course_id"
    return {row[0] for row in insert_rows(db, content.assessed_outcomes, "course_id, outcome", rows, clauses)}


def save_outcomes(
    db: Connection, source_id: int, described: Iterable[tuple[datetime, LearningOutcome]]
) -> set[int]:
    """The latest description of each outcome stands."""
    in_order = sorted(described, key=lambda each: (each[0], each[1].concept))
    rows = {outcome.outcome: (source_id, *outcome, time) for time, outcome in in_order}
    clauses = """
        ON CONFLICT (source_id, key) DO UPDATE
        SET concept = excluded.concept, name = excluded.name, described_at = excluded.described_at
        WHERE (excluded.described_at, excluded.concept) > (outcomes.described_at, outcomes.concept)
        RETURNING key
    """
    columns = "source_id, key, concept, name, described_at"
    keys = [row[0] for row in insert_rows(db, content.outcomes, columns, rows.values(), clauses)]
    statement = """
        SELECT course_id FROM assessed_outcomes JOIN courses ON courses.id = course_id
        WHERE source_id = :source AND outcome = ANY(:keys)
    """
    return set(db.scalars(text(statement), {"source": source_id, "keys": keys})) if keys else set()


def outcome_concepts(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, str]:
    table = content.outcomes.c
    rows = select(table.key, table.concept).where(table.source_id == source_id, table.key.in_(keys))
    return {row.key: row.concept for row in db.execute(rows)}
