"""Who kept the plans of earlier reviews, and what became of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, select, text, update

from services.core.weekly import PLAN_WEEKS, FollowUp, Outcome, Verdict
from services.store.tables.weekly import reviews

_LATE_EVENT_DAYS = 7


def due(db: Connection, course_id: int, last_day: int) -> Sequence[Row[Any]]:
    """Reviews up to that day of the course that have no follow-up, or whose late events may yet change it."""
    open_still = ~reviews.c.followed | (reviews.c.days > last_day - _LATE_EVENT_DAYS)
    found = select(reviews).where(reviews.c.course_id == course_id, reviews.c.days <= last_day, open_still)
    return db.execute(found).all()


def save(db: Connection, review_id: int, verdicts: Mapping[int, Verdict]) -> None:
    """Students who were added in mid-week had less time, and are left out."""
    statement = """
        UPDATE risks SET follow_up = new.verdict
        FROM unnest(CAST(:ids AS bigint[]), CAST(:verdicts AS text[])) AS new (id, verdict)
        WHERE review_id = :review AND enrolment_id = new.id AND added_on IS NULL
            AND follow_up IS DISTINCT FROM new.verdict
    """
    db.execute(
        text(statement), {"review": review_id, "ids": list(verdicts), "verdicts": list(verdicts.values())}
    )
    db.execute(update(reviews).where(reviews.c.id == review_id, ~reviews.c.followed).values(followed=True))


def summarise(db: Connection, course_id: int) -> tuple[FollowUp, ...]:
    """The newest first. Later risk is from the first review after the plan's weeks."""
    statement = """
        WITH pairs AS MATERIALIZED (
            SELECT id, as_of, (
                SELECT id FROM reviews later WHERE course_id = :course AND days >= reviews.days + :days
                ORDER BY as_of LIMIT 1) AS later_id
            FROM reviews WHERE course_id = :course AND followed
        )
        SELECT as_of, earlier.follow_up, count(*), avg(earlier.risk), avg(later.risk),
            count(*) FILTER (WHERE NOT later.at_risk), count(result), count(*) FILTER (WHERE result = 'pass')
        FROM pairs JOIN risks earlier ON earlier.review_id = pairs.id AND earlier.follow_up IS NOT NULL
        JOIN enrolments e ON e.id = earlier.enrolment_id
        LEFT JOIN risks later ON (later.review_id, later.enrolment_id) = (later_id, e.id)
        GROUP BY as_of, earlier.follow_up ORDER BY as_of DESC
    """
    outcomes: dict[date, dict[Verdict, Outcome]] = defaultdict(lambda: defaultdict(Outcome))
    for as_of, verdict, *figures in db.execute(
        text(statement), {"course": course_id, "days": 7 * PLAN_WEEKS}
    ):
        outcomes[as_of][verdict] = Outcome(*figures)
    return tuple(
        FollowUp(day, own["kept"], own["others"], own["left"].students) for day, own in outcomes.items()
    )
