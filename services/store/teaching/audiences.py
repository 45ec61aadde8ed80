"""Whom a draft is for: the students in view who have a plan to send, are stuck, or have gone quiet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    Select,
    any_,
    exists,
    false,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.postgresql import distinct_on

from services.core.advice import PlanState
from services.core.records import Course
from services.store.people.sections import students_in_view
from services.store.pilot.waiting import IS_WAITING
from services.store.tables.cohorts import reviews, risks
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, people
from services.store.tables.students import mastery, plans
from services.store.tables.support import referrals
from services.store.tables.teaching import notes

Audience = ColumnElement[bool]
"""A condition on enrolments."""

_THEIR_NOTES = notes.c.enrolment_id == enrolments.c.id
_LAST_WRITTEN_AT = select(func.max(notes.c.created_at)).where(_THEIR_NOTES).scalar_subquery()
_CAN_BE_SENT = (plans.c.state == literal(PlanState.OPEN.value, literal_execute=True)) & func.coalesce(
    plans.c.set_aside_until < func.now(), True
)
WRITTEN_TO: Audience = exists().where(_THEIR_NOTES)
REFERRED: Audience = exists().where(referrals.c.enrolment_id == enrolments.c.id)


@dataclass(frozen=True)
class Addressee:
    id: int  # of the enrolment
    name: str | None
    shown_key: str
    confirmed: bool  # known from more than a teacher's file, so that they have an inbox
    last_written_at: datetime | None
    is_waiting: bool  # in a pilot


def with_unsent_plan(concept: str | None) -> Audience:
    about = [plans.c.target == concept] if concept else []
    return exists().where(
        plans.c.enrolment_id == enrolments.c.id, _CAN_BE_SENT, plans.c.assigned_at.is_(None), *about
    )


def stuck_on(concept: str) -> Audience:
    latest = select(mastery.c.needs_help.any_() == concept).where(mastery.c.enrolment_id == enrolments.c.id)
    return latest.order_by(mastery.c.day.desc()).limit(1).scalar_subquery()


def in_group(course: Course, group_id: int) -> Audience:
    shown = select(reviews.c.id).where(reviews.c.course_id == course.id, reviews.c.shown).scalar_subquery()
    members = select(risks.c.enrolment_id).where(risks.c.review_id == shown, risks.c.group_number == group_id)
    return enrolments.c.id.in_(members) & people.c.opted_out_at.is_(None)


def among(enrolment_ids: Collection[int]) -> Audience:
    return enrolments.c.id == any_(literal(list(enrolment_ids), ARRAY(BigInteger)))


def named_like(search: str) -> Audience:
    shown = func.concat(NAME_IN_COURSE, " ", KEY_IN_COURSE)
    return func.lower(shown).contains(search.lower(), autoescape=True)


def written_to_within(days: int) -> Audience:
    if not days:
        return false()
    return exists().where(_THEIR_NOTES, notes.c.created_at > func.now() - timedelta(days=days))


def count_students(db: Connection, course: Course, audience: Audience) -> int:
    return db.scalar(students_in_view(course).with_only_columns(func.count()).where(audience)) or 0


def list_ids(db: Connection, course: Course, audience: Audience) -> list[int]:
    """List an audience, those first who have waited longest for a note."""
    ids = students_in_view(course).with_only_columns(enrolments.c.id).where(audience)
    return list(db.scalars(ids.order_by(_LAST_WRITTEN_AT.nulls_first(), enrolments.c.id)))


def list_keys(db: Connection, course: Course, audience: Audience, *, after: str, limit: int) -> list[str]:
    """List a page of an audience's ids in the LMS."""
    keys = students_in_view(course).with_only_columns(people.c.key).where(audience, people.c.key > after)
    return list(db.scalars(keys.order_by(people.c.key).limit(limit)))


def list_addressees(
    db: Connection, course: Course, audience: Audience, limit: int | None = None
) -> list[Addressee]:
    """List an audience by name."""
    columns = enrolments.c.id, NAME_IN_COURSE, KEY_IN_COURSE, enrolments.c.confirmed, _LAST_WRITTEN_AT
    rows = students_in_view(course).with_only_columns(*columns, IS_WAITING).where(audience)
    return [Addressee(*row) for row in db.execute(rows.order_by(NAME_IN_COURSE, KEY_IN_COURSE).limit(limit))]


def choose_plans(db: Connection, enrolment_ids: Collection[int], concept: str | None) -> Sequence[Row]:
    """Choose each student's most pressing plan, or their plan on a concept. An unsent one comes first."""
    theirs = plans.c.enrolment_id == any_(literal(list(enrolment_ids), ARRAY(BigInteger)))
    about = [plans.c.target == concept] if concept else []
    rows = select(*plans.c["enrolment_id", "id", "revision"]).where(theirs, _CAN_BE_SENT, *about)
    rows = rows.order_by(plans.c.enrolment_id, plans.c.assigned_at.is_not(None), plans.c.rank)
    return db.execute(rows.ext(distinct_on(plans.c.enrolment_id))).all()


def list_open_plans(db: Connection, course: Course, plan_ids: Collection[int]) -> Sequence[Row]:
    """List those of these plans that are open and belong to a student in view, ready for `name_plans`."""
    return db.execute(_open_plans(course, plan_ids, plans)).all()


def list_revisions(db: Connection, course: Course, plan_ids: Collection[int]) -> dict[int, int]:
    """Map each of these plans that is still open to its present revision."""
    rows = db.execute(_open_plans(course, plan_ids, *plans.c["id", "revision"]))
    return {row.id: row.revision for row in rows}


def _open_plans(course: Course, plan_ids: Collection[int], *columns: Any) -> Select:
    student = people.c.key.label("student"), NAME_IN_COURSE.label("student_name")
    rows = students_in_view(course).join(plans, plans.c.enrolment_id == enrolments.c.id)
    chosen = plans.c.id == any_(literal(list(plan_ids), ARRAY(BigInteger)))
    return rows.with_only_columns(*columns, *student).where(chosen, plans.c.state == PlanState.OPEN)
