"""What `recourse doctor` looks at."""

from typing import Any

from sqlalchemy import Connection, text

from services.core.records import Course
from services.store.students.histories import COUNTED_ANSWERS


def _rows(db: Connection, statement: str, **values: Any) -> list[dict[str, Any]]:
    return [dict(row) for row in db.execute(text(statement), values).mappings()]


def count_course(db: Connection, course: Course) -> dict[str, int]:
    statement = """
        SELECT count(*) FILTER (WHERE role = 'student') AS students,
               count(*) FILTER (WHERE role = 'teacher') AS teachers,
               (SELECT count(*) FROM links WHERE curriculum_id = :curriculum) AS links
        FROM enrolments WHERE course_id = :course
    """
    return _rows(db, statement, course=course.id, curriculum=course.curriculum_id)[0]


def unmapped_questions(db: Connection, course: Course) -> list[dict[str, Any]]:
    statement = f"""
        SELECT question, (SELECT name FROM questions WHERE course_id = :course AND key = question) AS name,
            count(*) AS answers
        FROM enrolments, LATERAL (
            SELECT question FROM ({COUNTED_ANSWERS}) counted
            WHERE enrolment_id = enrolments.id AND NOT mapped OFFSET 0
        ) AS own WHERE course_id = :course GROUP BY question ORDER BY count(*) DESC, question
    """
    return _rows(db, statement, course=course.id)


def quiz_coverage(db: Connection, course: Course) -> list[dict[str, Any]]:
    """For each quiz, the answers that its events left unmarked. Only if there are any are the rest read."""

    def by_quiz(condition: str) -> str:
        return f"""
            SELECT quiz, count(*) FROM enrolments, LATERAL (
                SELECT quiz FROM answers sent
                WHERE enrolment_id = enrolments.id AND event_id IS NOT NULL AND NOT if_mapped AND {condition}
                OFFSET 0
            ) AS own WHERE course_id = :course AND role = 'student' GROUP BY quiz
        """

    never_marked = """correct IS NULL AND (
        SELECT true FROM answers marked
        WHERE marked.enrolment_id = sent.enrolment_id AND marked.question = sent.question
            AND marked.event_id IS NULL
            AND marked.occurred_at BETWEEN sent.occurred_at - interval '61 s' AND sent.occurred_at
        LIMIT 1
    ) IS NULL"""
    statement = f"""
        WITH unmarked AS MATERIALIZED ({by_quiz(never_marked)})
        SELECT quiz, (SELECT name FROM assessments WHERE course_id = :course AND key = quiz) AS name,
            coalesce(unmarked.count, 0) AS unmarked,
            coalesce(1 - unmarked.count::float / reported.count, 1) AS usable_share
        FROM (SELECT DISTINCT quiz FROM quiz_questions WHERE course_id = :course) AS quizzes
        LEFT JOIN unmarked USING (quiz)
        LEFT JOIN ({by_quiz("EXISTS (SELECT FROM unmarked)")}) AS reported USING (quiz)
        ORDER BY usable_share, quiz
    """
    return _rows(db, statement, course=course.id)


def rejections(db: Connection, source_id: int, course: str | None) -> list[dict[str, Any]]:
    """A course's include those that named no course."""
    statement = f"""
        SELECT course, rejection AS reason, count(*) AS events, max(event_id) AS latest_event
        FROM interpretations WHERE source_id = :source AND rejection IS NOT NULL
            {"AND (course = :course OR course IS NULL)" if course else ""}
        GROUP BY course, rejection ORDER BY count(*) DESC, rejection, course
    """
    return _rows(db, statement, source=source_id, course=course)


def last_event(db: Connection, source_id: int) -> dict[str, Any] | None:
    """When the source's newest event happened, and when it arrived."""
    statement = """
        SELECT occurred_at, received_at FROM events WHERE source_id = :source AND occurred_at <= now()
        ORDER BY occurred_at DESC LIMIT 1
    """
    return next(iter(_rows(db, statement, source=source_id)), None)


def unlinked_people(db: Connection, course: Course) -> int:
    """Those known only by the `user_uuid` of their Canvas results."""
    statement = """
        SELECT count(*) FROM enrolments WHERE course_id = :course
            AND (SELECT key !~ '^[0-9]+$' FROM answers, people
                 WHERE enrolment_id = enrolments.id AND result IS NOT NULL AND people.id = person_id LIMIT 1)
    """
    return db.scalar(text(statement), {"course": course.id})
