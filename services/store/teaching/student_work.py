"""One student's marks and activity."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, func, select, text
from sqlalchemy.dialects.postgresql import distinct_on

from services.core.records import Course
from services.store.students.histories import counted_answers
from services.store.tables.content import assessments
from services.store.tables.inbound import scores


@dataclass(frozen=True)
class AssessmentMark:
    key: str
    name: str | None
    url: str | None
    score: float | None  # None while it waits for its mark
    max_score: float
    marked_at: datetime


@dataclass(frozen=True)
class AnswerTotals:
    answers: int
    right: int


@dataclass(frozen=True)
class ActiveWeek:
    first_day: date
    active_days: int


def list_marks(db: Connection, enrolment_id: int) -> list[AssessmentMark]:
    """List the mark that stands in each assessment, the latest first."""
    rows = select(*assessments.c["key", "name", "url"], *scores.c["score", "max_score", "occurred_at"])
    rows = rows.join_from(scores, assessments).where(scores.c.enrolment_id == enrolment_id)
    latest = rows.ext(distinct_on(assessments.c.id)).order_by(assessments.c.id, scores.c.occurred_at.desc())
    marks = [AssessmentMark(*row) for row in db.execute(latest)]
    return sorted(marks, key=lambda mark: mark.marked_at, reverse=True)


def total_answers(db: Connection, enrolment_id: int) -> AnswerTotals:
    totals = select(func.count(), func.count().filter(counted_answers.c.correct))
    return AnswerTotals(*db.execute(totals.where(counted_answers.c.enrolment_id == enrolment_id)).one())


def list_active_weeks(
    db: Connection, course: Course, enrolment_id: int, last_day: date, weeks: int
) -> list[ActiveWeek]:
    """Count the days with activity or an answer in each of the weeks that end on `last_day`."""
    days_in = "SELECT CAST(timezone(:zone, occurred_at) AS date) FROM {} WHERE enrolment_id = :student"
    statement = f"{days_in.format('activity')} UNION {days_in.format('answers')}"
    active = set(db.scalars(text(statement), {"zone": course.sql_timezone, "student": enrolment_id}))
    first_days = [last_day - timedelta(weeks=back, days=-1) for back in range(weeks, 0, -1)]
    return [
        ActiveWeek(first, sum(first + timedelta(day) in active for day in range(7))) for first in first_days
    ]
