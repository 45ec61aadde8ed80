"""What became of a course's study plans, in totals."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, text

from services.core.records import Course
from services.core.shares import Share
from services.store.inbound.counting import COUNTED_ANSWERS

NOTICED_AFTER = timedelta(days=1)
HORIZON = timedelta(weeks=2)

_PLANS = """
    SELECT plans.id, enrolment_id, target, state, verdict, earlier_verdict, opened_at, closed_at,
        coalesce(assigned_at, sending.sent_at) IS NOT NULL AS given,
        sending.sent_at, greatest(sending.sent_at, opened_at + :noticed_after) AS since
    FROM plans LEFT JOIN LATERAL (
        SELECT min(created_at) AS sent_at FROM plan_actions WHERE plan_id = plans.id AND action = 'shared'
    ) sending ON true
    WHERE enrolment_id = ANY(CAST(:students AS bigint[]))
"""
_GROUPS = {
    "all": "true",
    "sent": "sent_at IS NOT NULL",
    "not_sent": "sent_at IS NULL",
    "in_reach": "reaches_goal",
    "out_of_reach": "NOT reaches_goal",
}


@dataclass(frozen=True)
class PlanTotals:
    opened: int
    students: int
    sent: int
    taken: int  # by self-service
    # These three are of the plans that a student had.
    open: int
    achieved: int
    lapsed: int
    useful: int
    not_useful: int

    @property
    def never_given(self) -> int:
        return self.opened - self.sent - self.taken


def count_plans(db: Connection, enrolment_ids: Sequence[int]) -> PlanTotals:
    statement = f"""
        SELECT count(*) AS opened, count(DISTINCT enrolment_id) AS students, count(sent_at) AS sent,
            count(*) FILTER (WHERE given AND sent_at IS NULL) AS taken,
            count(*) FILTER (WHERE given AND state = 'open') AS open,
            count(*) FILTER (WHERE given AND state = 'achieved') AS achieved,
            count(*) FILTER (WHERE given AND state NOT IN ('open', 'achieved')) AS lapsed,
            -- A plan that lapses while it is set aside comes back with its verdicts.
            count(DISTINCT (enrolment_id, target))
                FILTER (WHERE 'useful' IN (verdict, earlier_verdict)) AS useful,
            count(DISTINCT (enrolment_id, target))
                FILTER (WHERE verdict IN ('not_useful', 'wrong')) AS not_useful
        FROM ({_PLANS}) plans
    """
    values = {"students": enrolment_ids, "noticed_after": NOTICED_AFTER}
    return PlanTotals(**db.execute(text(statement), values).mappings().one())


def went_well(db: Connection, course: Course, enrolment_ids: Sequence[int]) -> dict[str, Share]:
    """Count, in each group, the plans after which the student got more of the target right than wrong.

    A plan's own state would not do: only one that was sent is kept open through newer mistakes. A student's
    plans for one target count once, as the first that was sent or else the first of all.
    """
    shares = ", ".join(
        f"""ARRAY[count(*) FILTER (WHERE {held} AND lead > 0), count(*) FILTER (WHERE {held}),
            count(DISTINCT enrolment_id) FILTER (WHERE {held})]"""
        for held in _GROUPS.values()
    )
    statement = f"""
        WITH due AS MATERIALIZED (
            SELECT chosen.*, CAST(first.advice->>'reaches_goal' AS boolean) AS reaches_goal
            FROM (
                SELECT DISTINCT ON (enrolment_id, target) id, enrolment_id, target, sent_at, since
                FROM ({_PLANS}) plans WHERE state <> 'achieved' OR closed_at > since
                ORDER BY enrolment_id, target, sent_at, opened_at
            ) chosen LEFT JOIN plan_revisions first ON plan_id = id AND first.revision = 1
            WHERE since + :horizon <= least(now(), CAST(:end AS date) + 1)
        ), leads AS (
            SELECT id, sum(CASE WHEN correct THEN 1 ELSE -1 END) AS lead
            FROM (
                SELECT enrolment_id AS student, array_agg(id) AS ids, array_agg(target) AS targets,
                    array_agg(since) AS starts, min(since) AS earliest, max(since) AS latest
                FROM due GROUP BY enrolment_id
            ) students, LATERAL (
                -- Each student's answers are read once, however many plans they had.
                SELECT concepts, correct, occurred_at FROM ({COUNTED_ANSWERS}) counted
                WHERE enrolment_id = student AND occurred_at > earliest AND occurred_at <= latest + :horizon
                OFFSET 0
            ) later, LATERAL (
                SELECT ids[place] AS id, starts[place] AS since
                FROM unnest(concepts) AS concept, array_position(targets, concept) AS place
            ) own
            WHERE occurred_at > since AND occurred_at <= since + :horizon GROUP BY id
        )
        SELECT {shares} FROM due LEFT JOIN leads USING (id)
    """
    values = {
        "students": enrolment_ids,
        "noticed_after": NOTICED_AFTER,
        "horizon": HORIZON,
        "end": course.ends_on,
    }
    row = db.execute(text(statement), values).one()
    return {group: Share(*counts) for group, counts in zip(_GROUPS, row, strict=True)}
