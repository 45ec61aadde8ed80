"""Which stored answers count, and the concepts that each one is about."""

from services.core.concept_map import NO_QUIZ, QUIZ_PREFIX, Origin

# One probe of the index. As a join, it can read all of a new course's questions for each student.
_MAPPED = """
    SELECT key, same_as, concepts, concepts_from FROM questions
    WHERE course_id = e.course_id AND key = {} AND concepts IS NOT NULL OFFSET 0
"""
_QUESTION = "coalesce(of_part.key, map.same_as, a.question)"
_OF_OUTCOME = f"""
    SELECT CASE WHEN deleted THEN '{QUIZ_PREFIX}' || coalesce(a.quiz, '') ELSE coalesce(successor, own) END
    FROM (
        SELECT coalesce((
            SELECT concept FROM outcomes JOIN courses USING (source_id)
            WHERE courses.id = e.course_id AND outcomes.key = a.concept), a.concept) AS own
    ) AS outcome LEFT JOIN former_concepts former ON former.course_id = e.course_id AND former.key = own
"""
# Not correlated, so that it is read once for a whole statement.
_LEFT_OUT = "SELECT course_id, question FROM question_choices WHERE left_out"
# An imported answer from before its student's first event has no twin among the events, so none is sought.
_BEFORE_ANY_EVENT = "(a.occurred_at + interval '61 s' > e.lms_seen_at) IS NOT TRUE"
# An answer to a question that the teacher has left out of mastery has no concepts. All others have.
# An imported answer gives way to an event of the same second or, from a grades export, of the same minute.
# That event has the export's mark by then: see `flows.inbound.marking`.
COUNTED_ANSWERS = f"""
    SELECT a.enrolment_id, e.course_id, {_QUESTION} AS question, a.part,
        a.quiz, a.correct, a.occurred_at, a.attempt, a.response,
        coalesce(of_part.key, map.key, a.concept) IS NOT NULL AS mapped,
        CASE
            WHEN (e.course_id, {_QUESTION}) IN ({_LEFT_OUT}) THEN NULL
            WHEN of_part.key IS NOT NULL THEN of_part.concepts
            WHEN map.key IS NOT NULL THEN map.concepts
            WHEN a.concept IS NOT NULL THEN ARRAY[({_OF_OUTCOME})]
            WHEN a.quiz IS NOT NULL THEN ARRAY['{QUIZ_PREFIX}' || a.quiz]
            ELSE coalesce((
                SELECT array_agg('{QUIZ_PREFIX}' || quiz ORDER BY quiz COLLATE "C") FROM quiz_questions
                WHERE course_id = e.course_id AND question = a.question), ARRAY['{NO_QUIZ}'])
        END AS concepts
    FROM answers a JOIN enrolments e ON e.id = a.enrolment_id AND e.role = 'student'
    LEFT JOIN LATERAL ({_MAPPED.format("a.question")}) map ON true
    LEFT JOIN LATERAL ({_MAPPED.format("a.question || nullif(a.part, '')")}) of_part ON true
    WHERE a.correct IS NOT NULL AND NOT a.merged
        AND (NOT a.if_mapped OR map.concepts_from <> '{Origin.SUGGESTION}')
        AND (a.event_id IS NOT NULL OR {_BEFORE_ANY_EVENT} OR a.attempt >= (
            SELECT count(sent.event_id) FROM answers sent  -- as a filter, it would tempt the wrong index
            WHERE sent.enrolment_id = a.enrolment_id AND sent.correct IS NOT NULL
                AND sent.occurred_at >= date_trunc('second', a.occurred_at)
                AND sent.occurred_at < date_trunc('second', a.occurred_at)
                    + CASE WHEN a.to_minute THEN interval '61 s' ELSE interval '1 s' END
                AND a.question IN (sent.question, sent.question || sent.part)))
"""
