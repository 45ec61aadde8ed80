"""What `recourse doctor` looks at."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, text

from services.core.records import Course
from services.store.inbound.counting import COUNTED_ANSWERS


@dataclass(frozen=True)
class CourseCounts:
    students: int
    teachers: int
    links: int


@dataclass(frozen=True)
class UnmappedQuestion:
    question: str | None
    name: str | None
    answers: int


@dataclass(frozen=True)
class QuizCoverage:
    quiz: str
    name: str | None
    unmarked: int
    usable_share: float


@dataclass(frozen=True)
class Rejections:
    course: str | None
    reason: str
    events: int
    latest_event: int


@dataclass(frozen=True)
class LastEvent:
    occurred_at: datetime
    received_at: datetime


def count_course(db: Connection, course: Course) -> CourseCounts:
    statement = """
        SELECT count(*) FILTER (WHERE role = 'student') AS students,
               count(*) FILTER (WHERE role = 'teacher') AS teachers,
               (SELECT count(*) FROM links WHERE curriculum_id = :curriculum) AS links
        FROM enrolments WHERE course_id = :course
    """
    return CourseCounts(
        *db.execute(text(statement), {"course": course.id, "curriculum": course.curriculum_id}).one()
    )


def unmapped_questions(db: Connection, course: Course) -> list[UnmappedQuestion]:
    statement = f"""
        SELECT question, (SELECT name FROM questions WHERE course_id = :course AND key = question) AS name,
            count(*) AS answers
        FROM enrolments, LATERAL (
            SELECT question FROM ({COUNTED_ANSWERS}) counted
            WHERE enrolment_id = enrolments.id AND NOT mapped OFFSET 0
        ) AS own WHERE course_id = :course GROUP BY question ORDER BY count(*) DESC, question
    """
    return [UnmappedQuestion(*row) for row in db.execute(text(statement), {"course": course.id})]


def quiz_coverage(
    db: Connection, course: Course, enrolment_ids: list[int] | None = None
) -> list[QuizCoverage]:
    """Count each quiz's answers that came unmarked, or whose verdict was withheld.

    The rest are read only if there are any.
    """

    chosen = "role = 'student'" if enrolment_ids is None else "id = ANY(CAST(:ids AS bigint[]))"

    def by_quiz(condition: str) -> str:
        return f"""
            SELECT quiz, count(*) FROM enrolments, LATERAL (
                SELECT quiz FROM answers sent
                WHERE enrolment_id = enrolments.id AND event_id IS NOT NULL AND NOT if_mapped AND {condition}
                OFFSET 0
            ) AS own WHERE course_id = :course AND {chosen} GROUP BY quiz
        """

    never_marked = """correct IS NULL AND (
        SELECT true FROM answers marked
        WHERE marked.enrolment_id = sent.enrolment_id AND marked.question = sent.question
            AND marked.event_id IS NULL AND NOT marked.merged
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
    return [
        QuizCoverage(*row) for row in db.execute(text(statement), {"course": course.id, "ids": enrolment_ids})
    ]


def rejections(db: Connection, source_id: int, course: str | None) -> list[Rejections]:
    """Count rejected events by reason. A course's include those that named no course."""
    statement = f"""
        SELECT course, rejection AS reason, count(*) AS events, max(event_id) AS latest_event
        FROM interpretations WHERE source_id = :source AND rejection IS NOT NULL
            {"AND (course = :course OR course IS NULL)" if course else ""}
        GROUP BY course, rejection ORDER BY count(*) DESC, rejection, course
    """
    return [Rejections(*row) for row in db.execute(text(statement), {"source": source_id, "course": course})]


def last_event(db: Connection, source_id: int) -> LastEvent | None:
    """Say when the source's newest event happened, and when it arrived."""
    statement = """
        SELECT occurred_at, received_at FROM events WHERE source_id = :source AND occurred_at <= now()
            AND format <> 'fetched'
        ORDER BY occurred_at DESC LIMIT 1
    """
    row = db.execute(text(statement), {"source": source_id}).first()
    return None if row is None else LastEvent(*row)


def unlinked_people(db: Connection, course: Course) -> int:
    """Count the people known only by the `user_uuid` of their Canvas results."""
    statement = """
        SELECT count(*) FROM enrolments WHERE course_id = :course
            AND (SELECT key !~ '^[0-9]+$' FROM answers, people
                 WHERE enrolment_id = enrolments.id AND result IS NOT NULL AND people.id = person_id LIMIT 1)
    """
    return db.scalar(text(statement), {"course": course.id})
