"""Records who kept their plan, once its weeks are over."""

from services.core.records import Course
from services.core.runs import Run
from services.core.weekly import PLAN_WEEKS, AsOf
from services.flows.transaction import transaction
from services.groups.conduct import adherence_of
from services.store.cohorts import follow_ups, reviews


def follow_up(course: Course, run: Run, as_of: AsOf) -> None:
    """Record who kept the plans of each earlier review whose weeks are over."""
    with transaction() as db:
        for review_id, day in follow_ups.due(db, course, as_of.days - 7 * PLAN_WEEKS):
            planned = reviews.load_groups(db, review_id).values()
            found = adherence_of(run, day, planned, reviews.load_risks(db, review_id))
            follow_ups.save(db, review_id, found)
