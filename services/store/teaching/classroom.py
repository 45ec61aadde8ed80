"""A course's students at a glance, for the teacher's pages. Each query serves any number of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, func, select, true

from services.core.advice import MasteryOnDay, PlanState
from services.core.records import Course
from services.store.courses import list_courses
from services.store.people.enrolments import present_students
from services.store.students.plans import IS_OPEN
from services.store.tables.courses import courses
from services.store.tables.inbound import activity
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, page_links, people
from services.store.tables.students import mastery, plans
from services.store.tables.teaching import notes

RECENTLY = timedelta(days=7)

_latest = (
    select(mastery)
    .where(mastery.c.enrolment_id == enrolments.c.id)
    .order_by(mastery.c.day.desc())
    .limit(1)
    .lateral()
)


@dataclass(frozen=True)
class StudentSummary:
    id: int  # of the enrolment
    key: str
    name: str | None
    shown_key: str
    person_id: int
    confirmed: bool
    needs_help: Sequence[str] | None  # None before their first answer
    last_answered: date | None
    plans: int  # that are open
    plans_in_view: int  # open, and not set aside
    contacted: bool  # written to recently
    opted_out: bool


@dataclass(frozen=True)
class NonStudent:
    id: int  # of the enrolment
    shown_key: str
    name: str


@dataclass(frozen=True)
class ClosedPlan:
    target: str
    state: PlanState
    closed_at: datetime


def list_students(db: Connection, course_id: int, *, enrolment_id: int | None = None) -> list[StudentSummary]:
    """List the present students with their needs, and whether the teacher has dealt with them lately."""
    in_view = plans.c.set_aside_until.is_(None) | (plans.c.set_aside_until < func.now())
    counts = select(func.count().label("plans"), func.count().filter(in_view).label("plans_in_view"))
    own = counts.where(plans.c.enrolment_id == enrolments.c.id, IS_OPEN).lateral()
    noted = select(notes.c.id).where(
        notes.c.enrolment_id == enrolments.c.id, notes.c.created_at > func.now() - RECENTLY
    )
    rows = present_students(course_id).outerjoin(_latest, true()).join(own, true())
    rows = rows.add_columns(
        KEY_IN_COURSE.label("shown_key"),
        enrolments.c.person_id,
        enrolments.c.confirmed,
        _latest.c.needs_help,
        _latest.c.day,
        *own.c,
        noted.exists().label("contacted"),
        people.c.opted_out_at.is_not(None),
    )
    if enrolment_id is not None:
        rows = rows.where(enrolments.c.id == enrolment_id)
    return [StudentSummary(*row) for row in db.execute(rows)]


def list_non_students(db: Connection, course_id: int) -> list[NonStudent]:
    """List the course's people who neither study nor teach it."""
    shown = func.coalesce(NAME_IN_COURSE, KEY_IN_COURSE).label("name")
    rows = select(enrolments.c.id, KEY_IN_COURSE.label("shown_key"), shown).join_from(enrolments, people)
    others = enrolments.c.course_id == course_id, enrolments.c.role == "other"
    return [NonStudent(*row) for row in db.execute(rows.where(*others).order_by(shown))]


def latest_mastery(db: Connection, enrolment_ids: Collection[int]) -> dict[int, dict[str, float]]:
    rows = select(enrolments.c.id, _latest.c.concepts).join_from(enrolments, _latest, true())
    return {row.id: row.concepts for row in db.execute(rows.where(enrolments.c.id.in_(enrolment_ids)))}


def mastery_over_time(db: Connection, enrolment_id: int) -> list[MasteryOnDay]:
    rows = select(mastery.c.day, mastery.c.concepts).where(mastery.c.enrolment_id == enrolment_id)
    return [MasteryOnDay(*row) for row in db.execute(rows.order_by(mastery.c.day))]


def count_plans_by_threshold(db: Connection, course_id: int) -> Sequence[list[int]]:
    """Count, for each student, the plans that each of the threshold choices would give."""
    rows = present_students(course_id).join(_latest, true()).add_columns(_latest.c.plans_by_threshold)
    return [row.plans_by_threshold for row in db.execute(rows)]


def list_closed_plans(db: Connection, enrolment_id: int, limit: int) -> list[ClosedPlan]:
    """List a student's closed plans, the latest first.

    Those that came and went within a day, unsent, unachieved and with no verdict, are left out.
    """
    lasted = plans.c.closed_at - plans.c.opened_at > timedelta(days=1)
    noticed = (
        lasted
        | (plans.c.state == "achieved")
        | plans.c.verdict.is_not(None)
        | plans.c.assigned_at.is_not(None)
    )
    rows = select(plans.c.target, plans.c.state, plans.c.closed_at)
    rows = rows.where(plans.c.enrolment_id == enrolment_id, plans.c.closed_at.is_not(None), noticed)
    return [ClosedPlan(*row) for row in db.execute(rows.order_by(plans.c.closed_at.desc()).limit(limit))]


def sample_activity_types(db: Connection, course_id: int) -> Sequence[str]:
    """List the kinds of activity of a sample of students. That is quick, and misses only rare kinds."""
    sample = (
        present_students(course_id).with_only_columns(enrolments.c.id).order_by(enrolments.c.id).limit(100)
    )
    return db.scalars(select(activity.c.type).where(activity.c.enrolment_id.in_(sample)).distinct()).all()


def list_courses_taught_by(db: Connection, person_id: int) -> list[Course]:
    """List the courses into which the LMS has lately launched this person as a teacher."""
    launched = select(page_links.c.course_id).filter_by(person_id=person_id, role="teacher")
    return list_courses(db, courses.c.id.in_(launched.where(page_links.c.expires_at > func.now())))
