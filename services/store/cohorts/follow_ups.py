"""Who kept the plans of earlier reviews, and what became of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import Connection, Row, func, select, text, update

from services.core.records import Course
from services.core.results import has_failed
from services.core.weekly import PLAN_WEEKS, Adherence, FollowUp, FollowUpTotals
from services.store.people.sections import in_view
from services.store.tables.cohorts import reviews
from services.store.tables.people import enrolments

_LATE_EVENT_DAYS = 7


def due(db: Connection, course: Course, last_day: int) -> Sequence[Row[int, date, int]]:
    """List the id, date and day of each review up to `last_day` whose follow-up may yet change."""
    # The course's start may have been corrected since the review counted its days.
    assert course.review_dates
    whole_days = reviews.c.as_of - course.review_dates[0]
    day = func.greatest(whole_days, func.least(reviews.c.days, whole_days + 1))
    open_still = ~reviews.c.followed | (day > last_day - _LATE_EVENT_DAYS)
    found = select(reviews.c.id, reviews.c.as_of, day).where(
        reviews.c.course_id == course.id, day.between(1, last_day), open_still
    )
    return db.execute(found).all()


def save(db: Connection, review_id: int, verdicts: Mapping[int, Adherence]) -> None:
    """Record who kept their plan, except for students who were added in mid-week and so had less time."""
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


def summarise(db: Connection, course: Course, *, ended: bool) -> tuple[FollowUp, ...]:
    """Total what became of each review's students, the newest review first.

    Later risk is from the first review after the plan's weeks. Results count once the course has ended and
    somebody has passed, since early ones are no fair sample.
    """
    results = select(enrolments.c.result).distinct().filter_by(course_id=course.id, role="student")
    reported = set(db.scalars(results)) if ended else set()
    # Those who left stay in, since leaving is one of the outcomes.
    viewed = db.scalars(select(enrolments.c.id).where(enrolments.c.course_id == course.id, in_view(course)))
    statement = """
        WITH pairs AS MATERIALIZED (
            SELECT id, as_of, (
                SELECT id FROM reviews later WHERE course_id = :course AND as_of >= reviews.as_of + :days
                ORDER BY as_of LIMIT 1) AS later_id
            FROM reviews WHERE course_id = :course AND followed
        )
        SELECT as_of, earlier.follow_up, count(*), avg(earlier.risk), avg(later.risk),
            count(*) FILTER (WHERE NOT later.at_risk),
            array_agg(result) FILTER (WHERE :with_results),
            array_agg(coalesce(left_at < now(), false)) FILTER (WHERE :with_results)
        FROM pairs
        JOIN risks earlier ON earlier.review_id = pairs.id AND earlier.follow_up IS NOT NULL
        JOIN enrolments e ON e.id = earlier.enrolment_id AND e.id = ANY(CAST(:ids AS bigint[]))
        JOIN people ON people.id = e.person_id AND opted_out_at IS NULL
        LEFT JOIN risks later ON (later.review_id, later.enrolment_id) = (later_id, e.id)
        GROUP BY as_of, earlier.follow_up ORDER BY as_of DESC
    """
    outcomes: dict[date, dict[Adherence, FollowUpTotals]] = defaultdict(lambda: defaultdict(FollowUpTotals))
    values = {
        "course": course.id,
        "ids": viewed.all(),
        "days": 7 * PLAN_WEEKS,
        "with_results": "pass" in reported,
    }
    for row in db.execute(text(statement), values):
        as_of, adherence, students, risk_before, risk_after, out_of_risk, own_results, have_left = row
        failed = [
            has_failed(result, left=left, reported=reported)
            for result, left in zip(own_results or (), have_left or (), strict=True)
        ]
        with_result, passed = len(failed) - failed.count(None), failed.count(False)
        outcomes[as_of][adherence] = FollowUpTotals(
            students, risk_before, risk_after, out_of_risk, with_result, passed
        )
    return tuple(
        FollowUp(day, own["kept"], own["others"], own["left"].students) for day, own in outcomes.items()
    )
