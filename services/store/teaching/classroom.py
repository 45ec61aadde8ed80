"""A course's students at a glance, for the teacher's pages. Each query serves any number of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select, true

from services.core.advice import MasteryOnDay, PlanState
from services.core.records import Course
from services.store.courses import list_courses
from services.store.people.enrolments import present_students
from services.store.tables.courses import courses
from services.store.tables.inbound import activity
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, page_links, people
from services.store.tables.students import mastery, plans
from services.store.teaching.urgency import LATEST_MASTERY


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


def list_non_students(db: Connection, course_id: int) -> list[NonStudent]:
    """List the course's people who neither study nor teach it."""
    shown = func.coalesce(NAME_IN_COURSE, KEY_IN_COURSE).label("name")
    rows = select(enrolments.c.id, KEY_IN_COURSE.label("shown_key"), shown).join_from(enrolments, people)
    others = enrolments.c.course_id == course_id, enrolments.c.role == "other"
    return [NonStudent(*row) for row in db.execute(rows.where(*others).order_by(shown))]


def latest_mastery(db: Connection, enrolment_ids: Collection[int]) -> dict[int, dict[str, float]]:
    rows = select(enrolments.c.id, LATEST_MASTERY.c.concepts).join_from(enrolments, LATEST_MASTERY, true())
    return {row.id: row.concepts for row in db.execute(rows.where(enrolments.c.id.in_(enrolment_ids)))}


def mastery_over_time(db: Connection, enrolment_id: int) -> list[MasteryOnDay]:
    rows = select(mastery.c.day, mastery.c.concepts).where(mastery.c.enrolment_id == enrolment_id)
    return [MasteryOnDay(*row) for row in db.execute(rows.order_by(mastery.c.day))]


def count_plans_by_threshold(db: Connection, course_id: int) -> list[tuple[list[int], int]]:
    """List the numbers of plans that the threshold choices would give a student, and to how many students."""
    by_choice = LATEST_MASTERY.c.plans_by_threshold
    rows = present_students(course_id).join(LATEST_MASTERY, true()).with_only_columns(by_choice, func.count())
    return [(own, students) for own, students in db.execute(rows.group_by(by_choice))]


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
    """List the courses into which the LMS has lately launched this person as a teacher of all sections."""
    launched = select(page_links.c.course_id).filter_by(person_id=person_id, role="teacher")
    limited = select(enrolments.c.course_id).filter_by(person_id=person_id, own_sections_only=True)
    taught = launched.where(page_links.c.expires_at > func.now()).except_(limited)
    return list_courses(db, courses.c.id.in_(taught))
