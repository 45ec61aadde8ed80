"""Records who kept their plan, once its weeks are over."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy import Connection

from services.core.records import Course
from services.core.runs import Run
from services.core.weekly import PLAN_WEEKS, AsOf, StudentRisk
from services.flows.transaction import transaction
from services.groups.conduct import adherence_of
from services.store.cohorts import follow_ups, reviews
from services.store.cohorts.sent_plans import load_sent_plans


def follow_up(course: Course, run: Run, as_of: AsOf) -> None:
    """Record who kept the plans of each earlier review whose weeks are over."""
    with transaction() as db:
        for review_id, reviewed_on, day in follow_ups.due(db, course, as_of.days - 7 * PLAN_WEEKS):
            planned = reviews.load_groups(db, review_id).values()
            risks = _as_sent(db, course, reviewed_on, reviews.load_risks(db, review_id))
            follow_ups.save(db, review_id, adherence_of(run, day, planned, risks))


def _as_sent(
    db: Connection, course: Course, reviewed_on: date, risks: Iterable[StudentRisk]
) -> list[StudentRisk]:
    """Give students the plan that they were sent. Those still on an earlier review's are left out."""
    sent = load_sent_plans(db, course.id, reviewed_on, reviewed_on).plans
    lately = load_sent_plans(db, course.id, reviewed_on - timedelta(7 * PLAN_WEEKS - 1), reviewed_on).plans
    return [
        replace(risk, personal=sent.get(risk.student, risk.personal))
        for risk in risks
        if risk.student in sent or risk.student not in lately
    ]
