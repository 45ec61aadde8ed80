"""The links between a curriculum's concepts."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, Row, delete, select, text

from services.core.changes import CourseChange, Effect, changes_to_everyone
from services.core.concept_map import QUIZ_PREFIX, Links
from services.store.bulk import insert_rows
from services.store.courses import courses_of_curriculum
from services.store.tables.content import links


def list_links(db: Connection, curriculum_id: int) -> Sequence[Row]:
    rows = select(links.c.source, links.c.target, links.c.kind).where(links.c.curriculum_id == curriculum_id)
    return db.execute(rows.order_by(links.c.source, links.c.target)).all()


def load_links(db: Connection, curriculum_id: int) -> Links:
    return {(source, target): kind for source, target, kind in list_links(db, curriculum_id)}


def replace_links(db: Connection, curriculum_id: int, wanted: Links) -> set[CourseChange]:
    """Make these the curriculum's links, and work out whose mastery that moves."""
    before = load_links(db, curriculum_id)
    if not (changed := {pair: wanted.get(pair, "none") for pair, _ in before.items() ^ wanted.items()}):
        return set()
    rows = ((curriculum_id, *pair, kind) for pair, kind in changed.items())
    clauses = "ON CONFLICT (curriculum_id, source, target) DO UPDATE SET kind = excluded.kind"
    insert_rows(db, links, "curriculum_id, source, target, kind", rows, clauses)
    db.execute(delete(links).filter_by(curriculum_id=curriculum_id, kind="none"))
    # The first link replaces all the inferred ones, and removing the last brings them back.
    if not before or not wanted:
        return changes_to_everyone(course.id for course in courses_of_curriculum(db, curriculum_id))
    return changes_around(db, curriculum_id, {concept for pair in changed for concept in pair})


def changes_around(
    db: Connection, curriculum_id: int, concepts: Collection[str], course_id: int | None = None
) -> set[CourseChange]:
    """Name each concept that links connect with these, in each course (or the one) that asks about it."""
    statement = f"""
        WITH RECURSIVE edges AS MATERIALIZED (
            SELECT source, target FROM links WHERE curriculum_id = :curriculum
            UNION ALL SELECT target, source FROM links WHERE curriculum_id = :curriculum
        ), connected (concept) AS (
            SELECT unnest(CAST(:concepts AS text[]))
            UNION SELECT target FROM connected JOIN edges ON source = concept
        )
        SELECT DISTINCT id, concept FROM courses, LATERAL (
            SELECT concept FROM question_concepts WHERE course_id = courses.id
            UNION ALL SELECT '{QUIZ_PREFIX}' || quiz FROM quiz_questions WHERE course_id = courses.id
            UNION ALL SELECT coalesce(outcomes.concept, outcome) FROM assessed_outcomes
                LEFT JOIN outcomes ON (outcomes.source_id, outcomes.key) = (courses.source_id, outcome)
                WHERE course_id = courses.id
            UNION ALL SELECT successor FROM former_concepts WHERE course_id = courses.id
        ) AS asked
        WHERE curriculum_id = :curriculum {"AND id = :course" if course_id else ""}
            AND concept IN (SELECT concept FROM connected)
    """
    found = db.execute(
        text(statement), {"curriculum": curriculum_id, "concepts": list(concepts), "course": course_id}
    )
    return {CourseChange(course, Effect.MASTERY, concept) for course, concept in found}
