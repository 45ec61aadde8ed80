"""A course's contents as they bear on what can be opened, and how far its class has come."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, Row, select, text
from sqlalchemy.dialects.postgresql import insert

from services.core.changes import CourseChange, Effect
from services.core.concept_map import NO_QUIZ, QUIZ_PREFIX
from services.core.reach import CourseContents, Terms, Visited
from services.store.content.question_checks import load_withheld
from services.store.tables.content import assessments, class_progress

# An edited question counts as the one that it is a later version of.
_PLACEMENTS = """
    SELECT DISTINCT coalesce(same_as, question) AS question, quiz AS assessment
    FROM quiz_questions placed
    LEFT JOIN questions ON (questions.course_id, key) = (placed.course_id, question)
    WHERE placed.course_id = :course
"""


def load_contents(db: Connection, course_id: int) -> CourseContents:
    assessments_of = defaultdict(list)
    for question, assessment in sorted(db.execute(text(_PLACEMENTS), {"course": course_id})):
        assessments_of[question].append(assessment)
    stated = select(*assessments.c["key", "opens_at", "closes_at", "attempts", "visible"]).filter_by(
        course_id=course_id
    )
    terms = {key: Terms(*own) for key, *own in db.execute(stated)}
    visited = db.execute(select(*class_progress.c["assessments", "questions"]).filter_by(course_id=course_id))
    by_class = Visited(*map(frozenset, visited.first() or ()))
    return CourseContents(dict(assessments_of), terms, by_class, load_withheld(db, course_id))


def save_class_progress(db: Connection, course_id: int, visited: Visited) -> None:
    values = {"assessments": sorted(visited.assessments), "questions": sorted(visited.questions)}
    new = insert(class_progress).values(course_id=course_id, **values)
    db.execute(new.on_conflict_do_update(constraint=class_progress.primary_key, set_=values))


def concepts_asked_in(
    db: Connection, course_id: int, assessment_keys: Collection[str], question_keys: Collection[str]
) -> set[str]:
    """Find the concepts of these questions, and of all the questions in these assessments."""
    statement = f"""
        WITH placements AS ({_PLACEMENTS}), asked AS (
            SELECT question FROM placements WHERE assessment = ANY(:assessments)
            UNION SELECT unnest(CAST(:questions AS text[]))
        )
        SELECT unnest(concepts) FROM asked JOIN questions ON course_id = :course AND key = question
        UNION SELECT '{QUIZ_PREFIX}' || assessment FROM asked JOIN placements USING (question)
        UNION SELECT '{NO_QUIZ}' FROM asked
    """
    if not (assessment_keys or question_keys):
        return set()
    values = {"course": course_id, "assessments": list(assessment_keys), "questions": list(question_keys)}
    return set(db.scalars(text(statement), values))


def take_openings_and_closings(db: Connection) -> set[CourseChange]:
    """Find the assessments that have opened or closed since this was last asked."""
    statement = """
        UPDATE assessments SET clock_checked_at = now()
        WHERE opens_at > clock_checked_at AND opens_at <= now()
            OR closes_at > clock_checked_at AND closes_at <= now()
        RETURNING course_id, key
    """
    return {CourseChange(course_id, Effect.ASSESSMENT, key) for course_id, key in db.execute(text(statement))}


def assessment_details(db: Connection, course_id: int) -> dict[str, Row]:
    """Load the name and URL of each of the course's assessments."""
    rows = select(*assessments.c["key", "name", "url"]).filter_by(course_id=course_id)
    return {row.key: row for row in db.execute(rows)}
