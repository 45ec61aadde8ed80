"""Exact counts of each student's answers, kept as they change so that nothing has to read them all."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, text

from services.core.changes import Effect
from services.store.students.histories import COUNTED_ANSWERS

_ANSWERS_OF_ENROLMENT = f"""
    SELECT count(*) AS answers, count(*) FILTER (WHERE NOT mapped) AS unmapped
    FROM ({COUNTED_ANSWERS}) counted WHERE enrolment_id = enrolments.id
"""


@dataclass(frozen=True)
class AnswerCounts:
    answers: int
    unmapped_answers: int


def recount_answers(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Store each student's counts. The caller holds a lock for each, so the last count misses nothing."""
    statement = f"""
        INSERT INTO answer_counts (enrolment_id, answers, unmapped)
        SELECT enrolments.id, answers, unmapped FROM enrolments, LATERAL ({_ANSWERS_OF_ENROLMENT}) own
        WHERE enrolments.id = ANY(CAST(:ids AS bigint[]))
        ON CONFLICT (enrolment_id) DO UPDATE SET answers = excluded.answers, unmapped = excluded.unmapped
    """
    if enrolment_ids:
        db.execute(text(statement), {"ids": list(enrolment_ids)})


def count_answers(db: Connection, course_id: int | None = None) -> AnswerCounts:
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
            {"WHERE course_id = :course" if course_id else ""} OFFSET 0
        ) AS each_student
    """
    return AnswerCounts(*db.execute(text(statement), {"course": course_id}).one())
