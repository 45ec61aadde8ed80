"""How badly a student needs the teacher, and whether they have been dealt with, as SQL.

A query that uses these has `enrolments`, outer-joined to `LATEST_MASTERY` and to the shown review's `risks`.
"""

from datetime import timedelta

from sqlalchemy import Double, case, cast, func, select

from services.store.students.plans import IS_OPEN
from services.store.tables.cohorts import risks
from services.store.tables.people import enrolments
from services.store.tables.students import mastery, plans
from services.store.tables.teaching import notes

RECENTLY = timedelta(days=7)

LATEST_MASTERY = (
    select(mastery)
    .where(mastery.c.enrolment_id == enrolments.c.id)
    .order_by(mastery.c.day.desc())
    .limit(1)
    .lateral()
)

_concepts_needing_help = func.coalesce(func.cardinality(LATEST_MASTERY.c.needs_help), 0)
_risk = case((risks.c.at_risk, func.coalesce(risks.c.risk, 0.5)), else_=0.0)

URGENCY = _risk + cast(func.least(_concepts_needing_help, 5), Double) * 0.1
"""The risk of failing, plus a tenth for each of up to five concepts that need help."""

MOST_URGENT_FIRST = (URGENCY.desc(), _concepts_needing_help.desc())

_written_to = select(notes.c.id).where(
    notes.c.enrolment_id == enrolments.c.id, notes.c.created_at > func.now() - RECENTLY
)
_is_set_aside = func.coalesce(plans.c.set_aside_until >= func.now(), False)
_all_set_aside = select(func.bool_and(_is_set_aside)).where(plans.c.enrolment_id == enrolments.c.id, IS_OPEN)

DEALT_WITH = _written_to.exists() | func.coalesce(_all_set_aside.scalar_subquery(), False)
"""They were written to this week, or all their plans are set aside."""
