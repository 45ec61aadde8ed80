"""What a pilot's students did before and after its start."""

from collections.abc import Sequence
from datetime import datetime

import pandas as pd
from sqlalchemy import Connection, text

from services.core.pilots import ClassRecord, Pilot
from services.store.inbound.counting import COUNTED_ANSWERS

_DAY = "date_part('epoch', {} - :start) / 86400"
_STUDENTS = (
    "(SELECT id, place - 1 AS student FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY s (id, place))"
)
_ANSWERS = f"""
    SELECT student, own.* FROM {_STUDENTS} students, LATERAL (
        SELECT * FROM ({COUNTED_ANSWERS}) counted
        WHERE enrolment_id = students.id AND occurred_at < :until OFFSET 0
    ) own
"""
# An assessment is graded if it has a deadline or limits the attempts. If none is known to, all are.
_GRADED = """
    SELECT key FROM assessments
    WHERE course_id = :course AND (due_at IS NOT NULL OR closes_at IS NOT NULL OR attempts IS NOT NULL)
"""
_IS_GRADED = f"coalesce(assessment IN ({_GRADED}), false) OR NOT EXISTS ({_GRADED})"
_SET_AS_PRACTICE = f"""
    SELECT student, question, assigned_at
    FROM {_STUDENTS} students JOIN plans ON enrolment_id = students.id,
        jsonb_array_elements_text(jsonb_path_query_array(advice, '$.steps[*].questions[*]')) AS question
    WHERE assigned_at IS NOT NULL AND coalesce(closed_at > :start, true)
"""
# A plan that asks for a second attempt leaves the first as it was, so it does not count as asking.
_FIRST_ATTEMPTS = f"""
    WITH firsts AS MATERIALIZED (
        SELECT DISTINCT ON (student, question, part) student, question, correct, occurred_at,
            coalesce(quiz, (
                SELECT min(quiz) FROM quiz_questions placed
                WHERE placed.course_id = :course AND placed.question = answers.question
            ), 'question:' || question) AS assessment
        FROM ({_ANSWERS}) answers
        WHERE question IS NOT NULL
            AND question NOT IN (SELECT question FROM question_choices WHERE course_id = :course AND left_out)
        ORDER BY student, question, part, occurred_at, attempt, correct
    ), asked AS (
        SELECT question, min(assigned_at) AS asked_at
        FROM ({_SET_AS_PRACTICE}) practice LEFT JOIN firsts USING (student, question)
        WHERE coalesce(occurred_at >= assigned_at, true) GROUP BY question
    )
    SELECT student, question, assessment, {_DAY.format("occurred_at")} AS day, correct AS right,
        {_IS_GRADED} AS graded, {_DAY.format("asked_at")} AS asked_on
    FROM firsts LEFT JOIN asked USING (question)
"""
# Work is in once it has a score, marked or not, or an answer.
_FIRST_HAND_INS = f"""
    WITH firsts AS MATERIALIZED (
        SELECT student, assessment, min(occurred_at) AS occurred_at,
            max(mark) FILTER (WHERE occurred_at < :start) AS mark
        FROM (
            SELECT student, a.key AS assessment, occurred_at, score / nullif(max_score, 0) AS mark
            FROM {_STUDENTS} students JOIN scores ON enrolment_id = students.id
            JOIN assessments a ON a.id = assessment_id
            UNION ALL
            SELECT student, quiz, occurred_at, NULL
            FROM {_STUDENTS} students JOIN answers ON enrolment_id = students.id AND quiz IS NOT NULL
        ) work WHERE occurred_at < :until GROUP BY student, assessment
    ), asked AS (
        SELECT placed.quiz AS assessment, min(assigned_at) AS asked_at
        FROM ({_SET_AS_PRACTICE}) practice
        JOIN quiz_questions placed ON placed.course_id = :course AND placed.question = practice.question
        LEFT JOIN firsts ON (firsts.student, assessment) = (practice.student, placed.quiz)
        WHERE coalesce(occurred_at >= assigned_at, true) GROUP BY placed.quiz
    )
    SELECT student, assessment, {_DAY.format("occurred_at")} AS day, mark,
        {_IS_GRADED} AS graded, {_DAY.format("asked_at")} AS asked_on
    FROM firsts LEFT JOIN asked USING (assessment)
"""
_ACTIVITY = f"""
    SELECT student, floor({_DAY.format("occurred_at")}) AS day, sum(count) AS count
    FROM {_STUDENTS} students JOIN activity ON enrolment_id = students.id AND occurred_at < :start
    GROUP BY 1, 2
"""
_TYPES = {"student": int, "right": bool, "graded": bool} | dict.fromkeys(
    ("day", "asked_on", "mark", "count"), float
)


def load_class_record(
    db: Connection, pilot: Pilot, enrolment_ids: Sequence[int], until: datetime
) -> ClassRecord:
    """Load what these students had done by `until`. Each is numbered by their place in `enrolment_ids`."""
    values = {
        "course": pilot.course_id,
        "ids": list(enrolment_ids),
        "start": pilot.started_at,
        "until": until,
    }

    def read(statement: str) -> pd.DataFrame:
        rows = db.execute(text(statement), values)
        frame = pd.DataFrame(rows.all(), columns=list(rows.keys()))
        return frame.astype({name: kind for name, kind in _TYPES.items() if name in frame})

    return ClassRecord(len(enrolment_ids), read(_FIRST_ATTEMPTS), read(_FIRST_HAND_INS), read(_ACTIVITY))
