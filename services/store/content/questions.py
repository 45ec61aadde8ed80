"""A course's questions, and the concepts that each one tests."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import ARRAY, Connection, Row, Text, any_, func, literal, select, text

from services.core.changes import CourseChange, Effect
from services.core.concept_map import MappedQuestion, Origin, Subject
from services.store.bulk import insert_rows
from services.store.content.syllabus import quiz_title
from services.store.tables import content
from services.store.tables.content import questions

# The entries that make a question known. A suggestion or a hand edit only says what its concepts are.
_STATED = f"""
    course_id = :course AND starts_with(subject, '{Subject.QUESTION}')
    AND origin NOT IN ('{Origin.HAND}', '{Origin.SUGGESTION}')
"""


def question_details(db: Connection, course_id: int, keys: Collection[str] | None = None) -> dict[str, Row]:
    """Load the name, text and URL of the course's questions, or of those with these keys."""
    rows = select(*questions.c["key", "name", "text", "url"]).filter_by(course_id=course_id)
    if keys is not None:
        rows = rows.where(questions.c.key == any_(literal(list(keys), ARRAY(Text))))
    return {row.key: row for row in db.execute(rows)}


def list_questions(db: Connection, course_id: int) -> Sequence[Row]:
    """List each question's details, its assessments, its concepts and their origin."""
    statement = """
        SELECT key, name, text, url, same_as,
            ARRAY(SELECT quiz FROM quiz_questions
                WHERE course_id = :course AND question = questions.key ORDER BY 1) AS assessments,
            coalesce(concepts, '{}') AS concepts, concepts_from
        FROM questions WHERE course_id = :course
    """
    return db.execute(text(statement), {"course": course_id}).all()


def count_suggested(db: Connection, course_id: int) -> int:
    own = questions.c.course_id == course_id, questions.c.same_as.is_(None)
    return db.execute(
        select(func.count()).where(*own, questions.c.concepts_from == Origin.SUGGESTION)
    ).scalar_one()


def load_texts(db: Connection, course_id: int) -> dict[str, str | None]:
    return dict(db.execute(select(questions.c.key, questions.c.text).filter_by(course_id=course_id)).all())


def quiz_names(db: Connection, course_id: int) -> dict[str, str]:
    """Name each assessment that holds questions, in the order of the names."""
    statement = """
        SELECT DISTINCT quiz, name FROM quiz_questions
        LEFT JOIN assessments ON assessments.course_id = :course AND key = quiz
        WHERE quiz_questions.course_id = :course
    """
    names = {key: quiz_title(key, name) for key, name in db.execute(text(statement), {"course": course_id})}
    return dict(sorted(names.items(), key=lambda each: each[1]))


def save_texts(db: Connection, texts: Iterable[tuple[int, str, str, datetime]]) -> set[CourseChange]:
    """Store the texts that events carry. The latest event's stands, unless a text was imported.

    Each row is a course, a question, its text and the event's time.
    """
    in_order = sorted(texts, key=lambda row: (row[3], row[2]))
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE
        SET event_text = excluded.text, text_stated_at = excluded.text_stated_at,
            text = CASE WHEN questions.text_imported THEN questions.text ELSE excluded.text END
        WHERE questions.event_text IS NULL OR (excluded.text_stated_at, excluded.text COLLATE "C")
            > (questions.text_stated_at, questions.event_text)
    """
    rows = {row[:2]: (*row, row[2]) for row in in_order}.values()
    changes = _first_texts(db, [row[:2] for row in rows])
    insert_rows(db, content.questions, "course_id, key, text, text_stated_at, event_text", rows, clauses)
    return changes


def _first_texts(db: Connection, places: Sequence[tuple[int, str]]) -> set[CourseChange]:
    """Note the courses in which a question gets its first text. Later ones may differ with every answer."""
    statement = """
        SELECT DISTINCT course_id
        FROM unnest(CAST(:courses AS bigint[]), CAST(:keys AS text[])) AS asked (course_id, key)
        LEFT JOIN questions USING (course_id, key) WHERE text IS NULL
    """
    values = {"courses": [course for course, _key in places], "keys": [key for _course, key in places]}
    found = db.scalars(text(statement), values) if places else ()
    return {CourseChange(course_id, Effect.WORDING) for course_id in found}


def note_questions(db: Connection, names: Mapping[tuple[int, str], str | None]) -> set[CourseChange]:
    """Store the questions that answers have shown, by course and question. A stored name stays."""
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE
        SET event_name = excluded.name, name = coalesce(questions.name, excluded.name)
        WHERE questions.event_name IS NULL AND excluded.name IS NOT NULL RETURNING course_id, name
    """
    rows = ((*question, name, name) for question, name in names.items())
    new = insert_rows(db, content.questions, "course_id, key, name, event_name", rows, clauses)
    newly_named = {course_id for course_id, name in new if name}
    return resolve_versions(db, newly_named) if newly_named else set()


def apply_entries(db: Connection, course_id: int) -> None:
    """Give each question the details that its strongest entries state, or else those from events."""

    def strongest(subject: Subject) -> str:
        return f"""(
            array_agg(value #>> '{{}}' ORDER BY array_position(CAST(:origins AS text[]), origin), id DESC)
            FILTER (WHERE subject = '{subject}'))[1]"""

    statement = f"""
        WITH said AS (
            SELECT key, {strongest(Subject.QUESTION_NAME)} AS name, {strongest(Subject.QUESTION_URL)} AS url,
                {strongest(Subject.QUESTION_TEXT)} AS text,
                bool_or(subject = '{Subject.QUESTION}' AND value = 'true') AS in_bank
            FROM map_entries WHERE {_STATED} GROUP BY key
        ), wanted AS (
            SELECT key, coalesce(said.name, event_name) AS name, said.url,
                coalesce(said.text, event_text) AS text, said.text IS NOT NULL AS text_imported,
                coalesce(said.in_bank, false) AS in_bank
            FROM said FULL JOIN (SELECT * FROM questions WHERE course_id = :course) AS stored USING (key)
            EXCEPT SELECT key, name, url, text, text_imported, in_bank
            FROM questions WHERE course_id = :course
        )
        INSERT INTO questions (course_id, key, name, url, text, text_imported, in_bank)
        SELECT :course, * FROM wanted ORDER BY key
        ON CONFLICT (course_id, key) DO UPDATE SET name = excluded.name, url = excluded.url,
            text = excluded.text, text_imported = excluded.text_imported, in_bank = excluded.in_bank
    """
    db.execute(text(statement), {"course": course_id, "origins": list(Origin)})


def delete_unmentioned(db: Connection, course_id: int) -> None:
    """Delete the questions that no file, event, answer or assessment speaks of."""
    statement = f"""
        WITH unlisted AS MATERIALIZED (
            SELECT key FROM questions WHERE course_id = :course AND event_name IS NULL AND event_text IS NULL
            EXCEPT SELECT key FROM map_entries WHERE {_STATED}
            EXCEPT SELECT question FROM quiz_questions WHERE course_id = :course
        ), unanswered AS (
            SELECT key FROM unlisted
            EXCEPT SELECT question FROM answers JOIN enrolments e ON e.id = enrolment_id
            WHERE e.course_id = :course AND EXISTS (SELECT FROM unlisted)
        )
        DELETE FROM questions WHERE course_id = :course AND key IN (SELECT key FROM unanswered)
    """
    db.execute(text(statement), {"course": course_id})


def load_mapped(db: Connection, course_id: int) -> dict[str, MappedQuestion]:
    """Load the concepts that each question has been given itself, whether or not it is a later version."""
    statement = """
        SELECT question, array_agg(concept ORDER BY concept COLLATE "C"), origin FROM question_concepts
        WHERE course_id = :course GROUP BY question, origin
    """
    rows = db.execute(text(statement), {"course": course_id})
    return {key: MappedQuestion(tuple(concepts), Origin(origin)) for key, concepts, origin in rows}


def mapped_among(db: Connection, course_id: int, keys: Collection[str]) -> set[str]:
    statement = (
        "SELECT key FROM questions WHERE course_id = :course AND key = ANY(:keys) AND concepts IS NOT NULL"
    )
    return set(db.scalars(text(statement), {"course": course_id, "keys": list(keys)}))


def save_mapped(db: Connection, course_id: int, mapped: Mapping[str, MappedQuestion | None]) -> None:
    """Replace the concepts of these questions. Call `resolve_versions` afterwards."""
    statement = "DELETE FROM question_concepts WHERE course_id = :course AND question = ANY(:questions)"
    db.execute(text(statement), {"course": course_id, "questions": list(mapped)})
    rows = (
        (course_id, key, concept, it.origin) for key, it in mapped.items() if it for concept in it.concepts
    )
    insert_rows(db, content.question_concepts, "course_id, question, concept, origin", rows, "")


def resolve_versions(db: Connection, course_ids: Collection[int]) -> set[CourseChange]:
    """Give each question its own concepts, or those of the question that it is a later version of.

    Moodle gives a question a new id at each edit, so one that the bank lacks goes by a unique name.
    """
    statement = f"""
        WITH named AS (
            SELECT course_id, key, same_as, concepts, concepts_from, CASE
                WHEN NOT in_bank AND name IS NOT NULL AND count(*) FILTER (WHERE in_bank) OVER namesakes = 1
                THEN min(key) FILTER (WHERE in_bank) OVER namesakes END AS namesake
            FROM questions WHERE course_id = ANY(CAST(:ids AS bigint[]))
            WINDOW namesakes AS (PARTITION BY course_id, name)
        ), versions AS MATERIALIZED (
            SELECT named.*, CASE WHEN namesake IS NOT NULL AND NOT EXISTS (
                SELECT FROM question_concepts WHERE course_id = named.course_id AND question = named.key
                    AND origin NOT IN ('{Origin.LINKED}', '{Origin.SUGGESTION}')
            ) THEN namesake END AS original FROM named
        ), changed AS MATERIALIZED (
            SELECT course_id, key, original, keys, origin,
                (same_as, concepts) IS DISTINCT FROM (original, keys) AS moved
            FROM versions, LATERAL (
                SELECT array_agg(concept ORDER BY concept COLLATE "C") AS keys, min(origin) AS origin
                FROM question_concepts
                WHERE course_id = versions.course_id AND question = coalesce(original, versions.key)
            ) AS mapped
            WHERE (same_as, concepts, concepts_from) IS DISTINCT FROM (original, keys, origin)
        ), saved AS (
            INSERT INTO questions (course_id, key, same_as, concepts, concepts_from)
            SELECT course_id, key, original, keys, origin FROM changed
            ON CONFLICT (course_id, key) DO UPDATE SET same_as = excluded.same_as,
                concepts = excluded.concepts, concepts_from = excluded.concepts_from
        )
        SELECT course_id, key FROM changed WHERE moved
    """
    changed = db.execute(text(statement), {"ids": list(course_ids)})
    return {CourseChange(course_id, Effect.ANSWERS, key) for course_id, key in changed}
