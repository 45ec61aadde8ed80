"""A course's assessments and their dates, as they were known at a given moment."""

from datetime import date, datetime

from sqlalchemy import Connection, Date, case, cast, exists, func, select

from services.core.records import Course
from services.core.runs import CalendarEntry
from services.core.weekly import NamedWork
from services.store.tables.content import assessments
from services.store.tables.inbound import scores


def load_calendar(db: Connection, course: Course, start: date, cutoff: datetime) -> list[CalendarEntry]:
    """Load the assessments that students can see. One with no due date is due when it closes."""
    work = assessments.c
    stated_due = case((func.coalesce(work.due_stated_at < cutoff, True), work.due_at))
    due, closes = (
        cast(func.timezone(course.sql_timezone, moment), Date)
        for moment in (func.coalesce(stated_due, work.closes_at), work.closes_at)
    )
    # An assessment that only later scores tell of was not known yet.
    its_scores = exists().where(scores.c.assessment_id == work.id)
    known = work.name.is_not(None) | its_scores.where(scores.c.occurred_at < cutoff) | ~its_scores
    found = select(work.key, work.name, due, closes).where(
        work.course_id == course.id, work.visible.is_not(False), known
    )

    def day_of(day: date | None) -> int | None:
        return (day - start).days if day else None

    return [
        CalendarEntry(NamedWork(key, name, due_on), day_of(due_on), day_of(closes_on))
        for key, name, due_on, closes_on in db.execute(found.order_by(work.key))
    ]
