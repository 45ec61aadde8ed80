"""A course's questions, and the concepts that each one tests."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import ARRAY, Connection, Row, Text, any_, literal, select, text

from services.core.changes import CourseChange, Effect
from services.core.records import Course
from services.core.uploads import Named
from services.store.bulk import insert_rows, keep_if_blank
from services.store.content.syllabus import quiz_title
from services.store.tables import content
from services.store.tables.content import questions


def question_details(db: Connection, course_id: int, keys: Collection[str] | None = None) -> dict[str, Row]:
    """Load the name, text and URL of the course's questions, or of those with these keys."""
    rows = select(*questions.c["key", "name", "text", "url"]).filter_by(course_id=course_id)
    if keys is not None:
        rows = rows.where(questions.c.key == any_(literal(list(keys), ARRAY(Text))))
    return {row.key: row for row in db.execute(rows)}


def list_questions(db: Connection, course_id: int) -> Sequence[Row]:
    """List each question's details, its assessments and its concepts."""
    statement = """
        SELECT key, name, text, url, same_as,
            ARRAY(SELECT quiz FROM quiz_questions
                WHERE course_id = :course AND question = questions.key ORDER BY 1) AS assessments,
            ARRAY(SELECT DISTINCT concept FROM question_concepts
                WHERE course_id = :course AND question IN (questions.key, same_as) ORDER BY 1) AS concepts
        FROM questions WHERE course_id = :course
    """
    return db.execute(text(statement), {"course": course_id}).all()


def quiz_names(db: Connection, course_id: int) -> dict[str, str]:
    """Name each assessment that holds questions, in the order of the names."""
    statement = """
        SELECT DISTINCT quiz, name FROM quiz_questions
        LEFT JOIN assessments ON assessments.course_id = :course AND key = quiz
        WHERE quiz_questions.course_id = :course
    """
    names = {key: quiz_title(key, name) for key, name in db.execute(text(statement), {"course": course_id})}
    return dict(sorted(names.items(), key=lambda each: each[1]))


def save_texts(db: Connection, texts: Iterable[tuple[int, str, str, datetime | None]]) -> None:
    """Store questions' texts. An imported text stands; otherwise the latest event's does.

    Each row is a course, a question, its text and the event's time, or None if it was imported.
    """
    in_order = sorted(texts, key=lambda row: (row[3].timestamp() if row[3] else 0, row[2]))
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE
        SET text = excluded.text, text_stated_at = excluded.text_stated_at
        WHERE excluded.text_stated_at IS NULL OR questions.text IS NULL
            OR (excluded.text_stated_at, excluded.text COLLATE "C")
                > (questions.text_stated_at, questions.text)
    """
    rows = {row[:2]: row for row in in_order}.values()
    insert_rows(db, content.questions, "course_id, key, text, text_stated_at", rows, clauses)


def save_questions(
    db: Connection,
    course: Course,
    questions: Sequence[Named],
    question_map: Sequence[tuple[str, str | None]],
    *,
    in_bank: bool,
) -> set[CourseChange]:
    """Store questions. The map replaces the concepts of those that it names, and leaves the others alone."""
    mentioned = [Named(question) for question, _ in question_map]
    rows = {question.id: (course.id, *question, in_bank) for question in (*mentioned, *questions)}
    clauses = f"""
        ON CONFLICT (course_id, key) DO UPDATE
        SET {keep_if_blank("questions")}, in_bank = questions.in_bank OR excluded.in_bank
    """
    insert_rows(db, content.questions, "course_id, key, name, url, in_bank", rows.values(), clauses)
    statement = "DELETE FROM question_concepts WHERE course_id = :course AND question = ANY(:questions)"
    db.execute(text(statement), {"course": course.id, "questions": [each.id for each in mentioned]})
    pairs = {(course.id, question, concept) for question, concept in question_map if concept}
    insert_rows(db, content.question_concepts, "course_id, question, concept", pairs, "")
    return _resolve_questions(db, [course.id])


def note_questions(db: Connection, names: Mapping[tuple[int, str], str | None]) -> set[CourseChange]:
    """Store the questions that answers have shown, by course and question. A stored name stays."""
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE SET name = excluded.name
        WHERE questions.name IS NULL AND excluded.name IS NOT NULL RETURNING course_id, name
    """
    rows = ((*question, name) for question, name in names.items())
    new = insert_rows(db, content.questions, "course_id, key, name", rows, clauses)
    newly_named = {course_id for course_id, name in new if name}
    return _resolve_questions(db, newly_named) if newly_named else set()


def _resolve_questions(db: Connection, course_ids: Collection[int]) -> set[CourseChange]:
    """Give each question its concepts.

    Moodle gives a question a new id at each edit, so one that the bank lacks goes by a unique name.
    """
    statement = """
        WITH named AS (
            SELECT course_id, key, same_as, concepts, CASE
                WHEN NOT in_bank AND name IS NOT NULL AND count(*) FILTER (WHERE in_bank) OVER namesakes = 1
                THEN min(key) FILTER (WHERE in_bank) OVER namesakes END AS namesake
            FROM questions WHERE course_id = ANY(CAST(:ids AS bigint[]))
            WINDOW namesakes AS (PARTITION BY course_id, name)
        ), resolved AS MATERIALIZED (
            SELECT named.*, ({concepts_of} named.key) AS own, ({concepts_of} namesake) AS inherited FROM named
        )
        INSERT INTO questions (course_id, key, same_as, concepts)
        SELECT course_id, key, CASE WHEN own IS NULL THEN namesake END, coalesce(own, inherited) FROM resolved
        WHERE (same_as, concepts)
            IS DISTINCT FROM (CASE WHEN own IS NULL THEN namesake END, coalesce(own, inherited))
        ON CONFLICT (course_id, key) DO UPDATE SET same_as = excluded.same_as, concepts = excluded.concepts
        RETURNING course_id, key
    """
    concepts_of = """
        SELECT array_agg(concept ORDER BY concept COLLATE "C") FROM question_concepts
        WHERE course_id = named.course_id AND question =
    """
    changed = db.execute(text(statement.format(concepts_of=concepts_of)), {"ids": list(course_ids)})
    return {CourseChange(course_id, Effect.ANSWERS, key) for course_id, key in changed}
