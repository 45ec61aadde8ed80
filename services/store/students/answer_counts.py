"""Exact counts of each student's answers, kept as they change so that nothing has to read them all."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, text

from services.core.changes import Effect
from services.store.inbound.counting import COUNTED_ANSWERS

_ANSWERS_OF_ENROLMENT = f"""
    SELECT count(*) AS answers, count(*) FILTER (WHERE NOT mapped) AS unmapped,
        coalesce(array_agg(DISTINCT quiz) FILTER (WHERE quiz IS NOT NULL), '{{}}'),
        coalesce(array_agg(DISTINCT question) FILTER (WHERE quiz IS NULL AND question IS NOT NULL), '{{}}')
    FROM ({COUNTED_ANSWERS}) counted WHERE enrolment_id = enrolments.id
"""


@dataclass(frozen=True)
class AnswerCounts:
    answers: int
    unmapped_answers: int


def recount_answers(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Store each student's counts and where they have answered. Return the courses in which that has moved.

    The caller holds a lock for each student, so the last count misses nothing.
    """
    statement = f"""
        WITH saved AS (
            INSERT INTO answer_counts (enrolment_id, answers, unmapped, assessments, loose_questions)
            SELECT enrolments.id, own.* FROM enrolments, LATERAL ({_ANSWERS_OF_ENROLMENT}) own
            WHERE enrolments.id = ANY(CAST(:ids AS bigint[]))
            ON CONFLICT (enrolment_id) DO UPDATE
            SET answers = excluded.answers, unmapped = excluded.unmapped,
                assessments = excluded.assessments, loose_questions = excluded.loose_questions
            RETURNING *
        )
        SELECT DISTINCT course_id FROM saved JOIN enrolments ON enrolments.id = enrolment_id
        LEFT JOIN answer_counts before USING (enrolment_id)
        WHERE saved.assessments <> coalesce(before.assessments, '{{}}')
            OR saved.loose_questions <> coalesce(before.loose_questions, '{{}}')
    """
    return set(db.scalars(text(statement), {"ids": list(enrolment_ids)})) if enrolment_ids else set()


def count_answers(
    db: Connection, course_id: int | None = None, enrolment_ids: Sequence[int] | None = None
) -> AnswerCounts:
    """Add up the stored counts. A course whose map has just changed is counted afresh, until a worker has."""
    statement = f"""
        SELECT coalesce(sum(counts[1]), 0), coalesce(sum(counts[2]), 0)
        FROM (
            SELECT CASE WHEN course_id IN (
                    SELECT course_id FROM course_changes
                    WHERE effect IN ('{Effect.EVERYONE}', '{Effect.ANSWERS}'))
                THEN (SELECT ARRAY[answers, unmapped]::int[] FROM ({_ANSWERS_OF_ENROLMENT}) own)
                ELSE ARRAY[kept.answers, kept.unmapped] END AS counts
            FROM answer_counts kept JOIN enrolments ON enrolments.id = kept.enrolment_id
            WHERE {"course_id = :course" if course_id else "true"}
                {"" if enrolment_ids is None else "AND enrolments.id = ANY(CAST(:ids AS bigint[]))"} OFFSET 0
        ) AS each_student
    """
    return AnswerCounts(*db.execute(text(statement), {"course": course_id, "ids": enrolment_ids}).one())
