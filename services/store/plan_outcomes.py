"""What became of a course's study plans, in totals."""

from datetime import timedelta

from sqlalchemy import Connection, Row, text

from services.core.records import Course
from services.core.shares import Share

NOTICED_AFTER = timedelta(days=1)
HORIZON = timedelta(weeks=2)

_PLANS = """
    SELECT plans.*, sent_at, coalesce(sent_at, opened_at + :noticed_after) AS since
    FROM plans JOIN enrolments ON enrolments.id = enrolment_id AND course_id = :course AND role = 'student'
    LEFT JOIN LATERAL (
        SELECT min(created_at) AS sent_at FROM plan_actions WHERE plan_id = plans.id AND action = 'shared'
    ) sending ON true
"""
_GROUPS = {
    "all": "true",
    "sent": "sent_at IS NOT NULL",
    "not_sent": "sent_at IS NULL",
    "in_reach": "reaches_goal",
    "out_of_reach": "NOT reaches_goal",
}


def count_plans(db: Connection, course: Course) -> Row:
    statement = f"""
        SELECT count(*) AS opened, count(DISTINCT enrolment_id) AS students, count(sent_at) AS sent,
            count(*) FILTER (WHERE state = 'open') AS open,
            count(*) FILTER (WHERE state = 'achieved') AS achieved,
            count(*) FILTER (WHERE state = 'unconfirmed') AS lapsed,
            count(*) FILTER (WHERE verdict = 'useful') AS useful,
            count(*) FILTER (WHERE verdict IN ('not_useful', 'wrong')) AS not_useful
        FROM ({_PLANS}) plans
    """
    return db.execute(text(statement), {"course": course.id, "noticed_after": NOTICED_AFTER}).one()


def achieved_in_time(db: Connection, course: Course) -> dict[str, Share]:
    """Of the plans whose time is up, in each group.

    Counting only closed plans would leave out the ones that drag on. And a plan can be sent only while it is
    open, so the others are compared only if they too stayed open for long enough to be noticed.
    """
    shares = ", ".join(
        f"""ARRAY[count(*) FILTER (WHERE {held} AND achieved), count(*) FILTER (WHERE {held}),
            count(DISTINCT enrolment_id) FILTER (WHERE {held})]"""
        for held in _GROUPS.values()
    )
    statement = f"""
        WITH due AS MATERIALIZED (
            SELECT enrolment_id, sent_at, state = 'achieved' AND closed_at <= since + :horizon AS achieved,
                CAST(first.advice->>'reaches_goal' AS boolean) AS reaches_goal
            FROM ({_PLANS}) plans LEFT JOIN plan_revisions first ON plan_id = id AND first.revision = 1
            WHERE coalesce(closed_at > since, true)
                AND since + :horizon <= least(now(), CAST(:end AS date) + 1)
        )
        SELECT {shares} FROM due
    """
    values = {"course": course.id, "noticed_after": NOTICED_AFTER, "horizon": HORIZON, "end": course.ends_on}
    row = db.execute(text(statement), values).one()
    return {group: Share(*counts) for group, counts in zip(_GROUPS, row, strict=True)}
