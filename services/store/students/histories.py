"""Students' answers, as the methods take them."""

from collections.abc import Collection

from sqlalchemy import ARRAY, BigInteger, Boolean, Connection, Text, text

from services.core.learning import Answer
from services.store.content.syllabus import (
    QUIZ_PREFIX,
)
from services.store.tables.base import Moment

# One probe of the index. As a join, it can read all of a new course's questions for each student.
_MAPPED = """
    SELECT key, same_as, concepts FROM questions
    WHERE course_id = e.course_id AND key = {} AND concepts IS NOT NULL OFFSET 0
"""
# An imported answer gives way to an event of the same second or, from a grades export, of the same minute.
# That event has the export's mark by then: see `flows.inbound.marking`.
COUNTED_ANSWERS = f"""
    SELECT a.enrolment_id, e.course_id, coalesce(of_part.key, map.same_as, a.question) AS question, a.part,
        a.quiz, a.correct, a.occurred_at, a.attempt,
        coalesce(of_part.key, map.key, a.concept) IS NOT NULL AS mapped,
        coalesce(of_part.concepts, map.concepts, CASE
            WHEN a.concept IS NOT NULL THEN ARRAY[coalesce((
                SELECT concept FROM outcomes JOIN courses USING (source_id)
                WHERE courses.id = e.course_id AND outcomes.key = a.concept), a.concept)]
            WHEN (SELECT min(question) FROM question_concepts WHERE course_id = e.course_id) IS NOT NULL
            THEN NULL
            WHEN a.quiz IS NOT NULL THEN ARRAY['{QUIZ_PREFIX}' || a.quiz]
            ELSE (SELECT array_agg('{QUIZ_PREFIX}' || quiz ORDER BY quiz COLLATE "C") FROM quiz_questions
                WHERE course_id = e.course_id AND question = a.question)
        END) AS concepts
    FROM answers a JOIN enrolments e ON e.id = a.enrolment_id AND e.role = 'student'
    LEFT JOIN LATERAL ({_MAPPED.format("a.question")}) map ON true
    LEFT JOIN LATERAL ({_MAPPED.format("a.question || nullif(a.part, '')")}) of_part ON true
    WHERE a.correct IS NOT NULL AND NOT a.merged AND (NOT a.if_mapped OR map.key IS NOT NULL)
        AND (a.event_id IS NOT NULL OR a.attempt >= (
            SELECT count(sent.event_id) FROM answers sent  -- as a filter, it would tempt the wrong index
            WHERE sent.enrolment_id = a.enrolment_id AND sent.correct IS NOT NULL
                AND sent.occurred_at >= date_trunc('second', a.occurred_at)
                AND sent.occurred_at < date_trunc('second', a.occurred_at)
                    + CASE WHEN a.to_minute THEN interval '61 s' ELSE interval '1 s' END
                AND a.question IN (sent.question, sent.question || sent.part)))
"""

counted_answers = (
    text(COUNTED_ANSWERS)
    .columns(
        enrolment_id=BigInteger,
        course_id=BigInteger,
        question=Text,
        part=Text,
        quiz=Text,
        correct=Boolean,
        occurred_at=Moment,
        attempt=BigInteger,
        mapped=Boolean,
        concepts=ARRAY(Text),
    )
    .subquery("counted")
)
"""Students' answers that are known to be right or wrong, each once. `concepts` is null if none is known."""


def load_histories(db: Connection, enrolment_ids: Collection[int]) -> dict[int, list[Answer]]:
    """Load each enrolment's answers that have concepts, in event order. One who has opted out has none."""
    statement = f"""
        SELECT enrolment_id, question, concepts, correct, date_part('epoch', occurred_at)
        FROM unnest(CAST(:ids AS bigint[])) AS asked, LATERAL (
            -- A student at a time, or the planner may read every course's enrolments.
            SELECT * FROM ({COUNTED_ANSWERS}) counted WHERE enrolment_id = asked OFFSET 0
        ) AS own
        WHERE (
            SELECT opted_out_at FROM enrolments JOIN people ON people.id = person_id
            WHERE enrolments.id = asked
        ) IS NULL
        ORDER BY enrolment_id, occurred_at, attempt, question COLLATE "C", part COLLATE "C", concepts, correct
    """
    histories: dict[int, list[Answer]] = {enrolment_id: [] for enrolment_id in enrolment_ids}
    for enrolment_id, question, keys, correct, time in db.execute(
        text(statement), {"ids": list(histories)}
    ).all():
        if keys:
            histories[enrolment_id].append(Answer(question, tuple(keys), correct, time))
    return histories
