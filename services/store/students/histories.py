"""Students' answers, as the methods take them."""

from collections.abc import Collection

from sqlalchemy import ARRAY, BigInteger, Boolean, Connection, Text, text

from services.core.learning import Answer
from services.store.inbound.counting import COUNTED_ANSWERS
from services.store.tables.base import Moment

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
        response=Text,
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
