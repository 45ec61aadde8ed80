"""How badly a student needs the teacher, and whether they have been dealt with, as SQL.

A query that uses these has `enrolments`, outer-joined to `LATEST_MASTERY` and to the shown review's `risks`.
"""

from sqlalchemy import ColumnElement, case, func, select

from services.core.advice import PAUSES
from services.store.cohorts.reviews import SCORE
from services.store.students.plans import IS_OPEN
from services.store.tables.cohorts import risks
from services.store.tables.people import enrolments
from services.store.tables.students import mastery, plans
from services.store.teaching.sent_notes import RECENTLY_HELPED

LATEST_MASTERY = (
    select(mastery)
    .where(mastery.c.enrolment_id == enrolments.c.id)
    .order_by(mastery.c.day.desc())
    .limit(1)
    .lateral()
)

_is_at_risk = func.coalesce(risks.c.at_risk, False)
_is_stuck = func.coalesce(func.cardinality(LATEST_MASTERY.c.needs_help), 0) > 0

NEEDS_HELP = _is_at_risk | _is_stuck

URGENCY = case((_is_at_risk, 2 + func.coalesce(SCORE, 0.0)), (_is_stuck, 1.0), else_=0.0)

MOST_URGENT_FIRST = (URGENCY.desc(), LATEST_MASTERY.c.average.asc().nulls_last())
"""Those at risk, by their risk, and then those who are stuck. Among equals, the lowest mastery is first."""

_open_plans = plans.c.enrolment_id == enrolments.c.id, IS_OPEN
_is_set_aside = func.coalesce(plans.c.set_aside_until >= func.now(), False)
_is_paused = plans.c.verdict.in_(PAUSES) | plans.c.earlier_verdict.in_(PAUSES)


def is_dealt_with(at_risk: ColumnElement[bool]) -> ColumnElement[bool]:
    """Return the condition that a student was helped this week, or that all their plans are set aside.

    "Wrong" and "Not useful" judge a plan and not its student, so they alone never hide someone at risk.
    """
    nothing_to_send = func.bool_and(_is_set_aside) & (func.bool_or(_is_paused) | at_risk.is_not(True))
    set_aside = select(nothing_to_send).where(*_open_plans).correlate_except(plans).scalar_subquery()
    return RECENTLY_HELPED | func.coalesce(set_aside, False)
