"""Exact counts of each student's answers, kept as they change so that nothing has to read them all."""

from collections.abc import Collection

from sqlalchemy import Connection, text

from services.store.students.histories import COUNTED_ANSWERS

_ANSWERS_OF_ENROLMENT = f"""
    SELECT count(*) AS answers, count(*) FILTER (WHERE NOT mapped) AS unmapped
    FROM ({COUNTED_ANSWERS}) counted WHERE enrolment_id = enrolments.id
"""


def recount_answers(db: Connection, enrolment_ids: Collection[int]) -> None:
    """The caller holds a lock for each enrolment, so the last count stored has seen every change."""
    statement = f"""
        INSERT INTO answer_counts (enrolment_id, revision, answers, unmapped)
        SELECT enrolments.id, revision, answers, unmapped
        FROM enrolments JOIN courses ON courses.id = course_id, LATERAL ({_ANSWERS_OF_ENROLMENT}) own
        WHERE enrolments.id = ANY(CAST(:ids AS bigint[]))
        ON CONFLICT (enrolment_id) DO UPDATE
        SET revision = excluded.revision, answers = excluded.answers, unmapped = excluded.unmapped
    """
    db.execute(text(statement), {"ids": list(enrolment_ids)})


def count_answers(db: Connection, course_id: int | None = None) -> dict[str, int]:
    """Counts from before a change to their course are made again here, until a worker has renewed them."""
    statement = f"""
        SELECT coalesce(sum(counts[1]), 0) AS answers,
               coalesce(sum(counts[2]), 0) AS unmapped_answers
        FROM (
            SELECT CASE WHEN kept.revision = courses.revision THEN ARRAY[kept.answers, kept.unmapped]
                ELSE (SELECT ARRAY[answers, unmapped]::int[] FROM ({_ANSWERS_OF_ENROLMENT}) own) END AS counts
            FROM answer_counts kept JOIN enrolments ON enrolments.id = kept.enrolment_id
            JOIN courses ON courses.id = course_id {"AND course_id = :course" if course_id else ""} OFFSET 0
        ) AS each_student
    """
    return dict(db.execute(text(statement), {"course": course_id}).mappings().one())
