"""What `recourse doctor` looks at."""

from typing import Any

from sqlalchemy import Connection, func, select, text

from services.core.records import Course
from services.store.histories import counted_answers
from services.store.tables.inbound import questions


def _rows(db: Connection, statement: Any, **values: Any) -> list[dict[str, Any]]:
    return [dict(row) for row in db.execute(statement, values).mappings()]


def count_course(db: Connection, course: Course) -> dict[str, int]:
    statement = """
        SELECT count(*) FILTER (WHERE role = 'student') AS students,
               count(*) FILTER (WHERE role = 'teacher') AS teachers,
               (SELECT count(*) FROM links WHERE curriculum_id = :curriculum) AS links
        FROM enrolments WHERE course_id = :course
    """
    return _rows(db, text(statement), course=course.id, curriculum=course.curriculum_id)[0]


def unmapped_questions(db: Connection, course: Course) -> list[dict[str, Any]]:
    counted = counted_answers.c
    name = select(questions.c.name).where(
        questions.c.course_id == course.id, questions.c.key == counted.question
    )
    statement = (
        select(counted.question, name.scalar_subquery().label("name"), func.count().label("answers"))
        .where(counted.course_id == course.id, ~counted.mapped)
        .group_by(counted.question)
        .order_by(func.count().desc(), counted.question)
    )
    return _rows(db, statement)


def quiz_coverage(db: Connection, course: Course) -> list[dict[str, Any]]:
    """For each quiz, how many answers its events reported, and how many are known as right or wrong."""
    statement = """
        SELECT quiz, (SELECT name FROM assessments WHERE course_id = :course AND key = quiz) AS name,
            count(*) AS answers, count(*) FILTER (WHERE correct IS NOT NULL OR (
                SELECT true FROM answers marked
                WHERE marked.enrolment_id = sent.enrolment_id AND marked.question = sent.question
                    AND marked.event_id IS NULL
                    AND marked.occurred_at BETWEEN sent.occurred_at - interval '61 s' AND sent.occurred_at
                LIMIT 1
            )) AS usable
        FROM answers sent JOIN enrolments ON enrolments.id = enrolment_id AND role = 'student'
        WHERE course_id = :course AND quiz IS NOT NULL AND event_id IS NOT NULL AND NOT if_mapped
        GROUP BY quiz ORDER BY quiz
    """
    return _rows(db, text(statement), course=course.id)


def rejections(db: Connection, source_id: int) -> list[dict[str, Any]]:
    statement = """
        SELECT course, rejection AS reason, count(*) AS events, max(event_id) AS latest_event
        FROM interpretations WHERE source_id = :source AND rejection IS NOT NULL
        GROUP BY course, rejection ORDER BY count(*) DESC, rejection, course
    """
    return _rows(db, text(statement), source=source_id)


def last_event(db: Connection, source_id: int) -> dict[str, Any] | None:
    """When the source's newest event happened, and when it arrived."""
    statement = """
        SELECT occurred_at, received_at FROM events WHERE source_id = :source AND occurred_at <= now()
        ORDER BY occurred_at DESC LIMIT 1
    """
    return next(iter(_rows(db, text(statement), source=source_id)), None)


def unlinked_people(db: Connection, course: Course) -> int:
    """Those known only by the `user_uuid` of their Canvas results."""
    statement = """
        SELECT count(*) FROM enrolments JOIN people ON people.id = person_id
        WHERE course_id = :course AND key !~ '^[0-9]+$'
            AND EXISTS (SELECT FROM answers WHERE enrolment_id = enrolments.id AND result IS NOT NULL)
    """
    return db.scalar(text(statement), {"course": course.id})
