"""Where each student has answered, and the attempts that they have used."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, Row, select, text

from services.store.tables.students import answer_counts

_CLASS_SAMPLE = 400  # enough to tell where a class of any size has come to


def load_visits(db: Connection, enrolment_ids: Collection[int]) -> dict[int, Row]:
    """Load each student's `assessments` and `loose_questions`."""
    rows = select(*answer_counts.c["enrolment_id", "assessments", "loose_questions"])
    return {
        row.enrolment_id: row
        for row in db.execute(rows.where(answer_counts.c.enrolment_id.in_(enrolment_ids)))
    }


def sample_visits(db: Connection, course_id: int) -> Sequence[Row]:
    """Load the same for a fixed sample of the course's students who have answered."""
    statement = """
        SELECT assessments, loose_questions FROM answer_counts
        JOIN enrolments ON enrolments.id = enrolment_id JOIN people ON people.id = person_id
        WHERE course_id = :course AND answers > 0 ORDER BY md5(key) LIMIT :most
    """
    return db.execute(text(statement), {"course": course_id, "most": _CLASS_SAMPLE}).all()


def count_attempts(
    db: Connection, enrolment_ids: Collection[int], assessment_keys: Collection[str]
) -> defaultdict[int, dict[str, int]]:
    """Count each student's attempts at these assessments, marked or not.

    Events often number the attempt. Otherwise each further answer to a question is a further attempt. An
    answer that names no assessment counts against its question's, if that has only one.
    """
    statement = """
        WITH own AS (
            SELECT enrolment_id, question, part, event_id IS NULL AS imported,
                CASE WHEN event_id IS NOT NULL THEN nullif(attempt, 0) END AS numbered,
                coalesce(quiz, (
                    SELECT min(placed.quiz) FROM quiz_questions placed
                    WHERE (placed.course_id, placed.question) = (e.course_id, a.question) HAVING count(*) = 1
                )) AS assessment
            FROM enrolments e JOIN answers a ON enrolment_id = e.id WHERE e.id = ANY(CAST(:ids AS bigint[]))
        ), counted AS (
            SELECT enrolment_id, assessment, count(DISTINCT numbered) FROM own GROUP BY 1, 2
            UNION ALL SELECT enrolment_id, assessment, count(*) FROM own WHERE numbered IS NULL
            GROUP BY enrolment_id, assessment, question, part, imported
        )
        SELECT enrolment_id, assessment, max(count) FROM counted WHERE assessment = ANY(:keys) GROUP BY 1, 2
    """
    used: defaultdict[int, dict[str, int]] = defaultdict(dict)
    if assessment_keys:
        values = {"ids": list(enrolment_ids), "keys": list(assessment_keys)}
        for enrolment_id, assessment, count in db.execute(text(statement), values):
            used[enrolment_id][assessment] = count
    return used
