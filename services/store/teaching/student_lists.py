"""The students in view: chosen, ordered, paged and counted in SQL, so that a large class is as quick."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Date,
    Numeric,
    Select,
    Text,
    any_,
    cast,
    func,
    literal,
    select,
    true,
)
from sqlalchemy.dialects.postgresql import aggregate_order_by

from services.core.name_search import fold, search_words
from services.core.records import Course
from services.store.people.enrolments import present_students
from services.store.people.sections import SECTIONS, enrolments_in_view, students_in_view
from services.store.pilot.waiting import IS_WAITING
from services.store.tables.cohorts import reviews, risks
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, people
from services.store.teaching.urgency import LATEST_MASTERY, MOST_URGENT_FIRST, NEEDS_HELP

QUIET_AFTER = timedelta(days=7)


class StudentOrder(StrEnum):
    URGENCY = "urgency"
    NAME = "name"
    KEY = "key"
    LAST_ACTIVE = "last_active"  # the longest away first


@dataclass(frozen=True)
class StudentFilter:
    """Which of the students in view are wanted. They must meet every condition that is given."""

    ids: Collection[int] | None = None
    key_after: str = ""
    concept: str | None = None  # that they need help with
    group: int | None = None
    needing_help: bool = False  # at risk, or stuck on a concept
    at_risk: bool = False
    quiet: bool = False


EVERYONE = StudentFilter()


@dataclass(frozen=True)
class StudentSummary:
    id: int  # of the enrolment
    key: str
    name: str | None
    shown_key: str
    person_id: int
    confirmed: bool
    opted_out: bool
    sections: Sequence[str]
    last_active: date | None
    is_quiet: bool
    needs_help: Sequence[str] | None  # None before their first answer
    last_answered: date | None
    group_number: int | None
    is_waiting: bool  # in a pilot


def select_students(course: Course, wanted: StudentFilter = EVERYONE) -> Select:
    """Select the id, key and name of the wanted students, joined to their latest mastery and their risk."""
    shown = select(reviews.c.id).where(reviews.c.course_id == course.id, reviews.c.shown).scalar_subquery()
    own_risk = (risks.c.review_id == shown) & (risks.c.enrolment_id == enrolments.c.id)
    rows = students_in_view(course).outerjoin(LATEST_MASTERY, true())
    rows = rows.outerjoin(risks, own_risk & people.c.opted_out_at.is_(None))
    if wanted.ids is not None:
        rows = rows.where(enrolments.c.id == any_(cast(list(wanted.ids), ARRAY(BigInteger))))
    if wanted.key_after:
        rows = rows.where(people.c.key > wanted.key_after)
    if wanted.concept:
        rows = rows.where(any_(LATEST_MASTERY.c.needs_help) == wanted.concept)
    if wanted.group:
        rows = rows.where(risks.c.group_number == literal(wanted.group, Numeric))
    if wanted.needing_help:
        rows = rows.where(NEEDS_HELP)
    if wanted.at_risk:
        rows = rows.where(risks.c.at_risk)
    if wanted.quiet:
        rows = rows.where(is_quiet(course))
    return rows


def is_quiet(course: Course) -> ColumnElement[bool]:
    """Return the condition that a student has done nothing for a week in which the class was active.

    It counts back from the latest day since which a quarter of the class has been active. Otherwise a
    holiday, even one in which a few go on working, would make everyone else quiet.
    Someone who has never been active is counted from when they joined, or else from the course's start.
    """
    latest_quarter = func.percentile_disc(0.25).within_group(enrolments.c.last_active_at.desc())
    classmates = present_students(course.id).with_only_columns(latest_quarter)
    class_last_active = _day_in(course, classmates.correlate(None).scalar_subquery())
    last_seen = _day_in(course, func.coalesce(enrolments.c.last_active_at, enrolments.c.joined_at))
    away_since = func.coalesce(last_seen, course.starts_on or date.min)
    has_been_away = func.coalesce(class_last_active - away_since >= QUIET_AFTER.days, False)
    return has_been_away & people.c.opted_out_at.is_(None)


def _day_in(course: Course, moment: ColumnElement[Any]) -> ColumnElement[Any]:
    return cast(func.timezone(course.sql_timezone, moment), Date)


def list_students(
    db: Connection,
    course: Course,
    wanted: StudentFilter = EVERYONE,
    order: StudentOrder = StudentOrder.URGENCY,
    *,
    limit: int | None = None,
    offset: int = 0,
) -> list[StudentSummary]:
    """List the wanted students in order, or those of one page."""
    if limit is not None:
        # Finding the page first spares everyone else the costlier columns.
        ids = select_students(course, wanted).with_only_columns(enrolments.c.id)
        wanted = StudentFilter(
            ids=db.scalars(ids.order_by(*ordering(order)).limit(limit).offset(offset)).all()
        )
    rows = select_students(course, wanted).add_columns(
        KEY_IN_COURSE,
        enrolments.c.person_id,
        enrolments.c.confirmed,
        people.c.opted_out_at.is_not(None) & enrolments.c.confirmed,  # an outsider's choice is their own
        SECTIONS,
        _day_in(course, enrolments.c.last_active_at),
        is_quiet(course),
        LATEST_MASTERY.c.needs_help,
        LATEST_MASTERY.c.day,
        risks.c.group_number,
        IS_WAITING,
    )
    return [StudentSummary(*row) for row in db.execute(rows.order_by(*ordering(order)))]


def list_student_ids(db: Connection, course: Course, wanted: StudentFilter, order: StudentOrder) -> list[int]:
    """List the ids of the wanted students in order. One pass over the class gives both a page and a total."""
    ids = func.array_agg(aggregate_order_by(enrolments.c.id, *ordering(order)))
    return db.scalar(select_students(course, wanted).with_only_columns(ids)) or []


def ordering(order: StudentOrder) -> list[ColumnElement[Any]]:
    by_name: list[ColumnElement[Any]] = [func.lower(NAME_IN_COURSE), KEY_IN_COURSE, enrolments.c.id]
    match order:
        case StudentOrder.URGENCY:
            return [*MOST_URGENT_FIRST, *by_name]
        case StudentOrder.NAME:
            return by_name
        case StudentOrder.KEY:
            return [people.c.key]
        case StudentOrder.LAST_ACTIVE:
            return [enrolments.c.last_active_at.asc().nulls_first(), *by_name]


def count_students(db: Connection, course: Course, wanted: StudentFilter = EVERYONE) -> int:
    return db.execute(select_students(course, wanted).with_only_columns(func.count())).scalar_one()


def count_stuck(db: Connection, course: Course) -> Counter[str]:
    """Count the students who need help with each concept. Ties keep the order of the concepts' keys."""
    concept = func.unnest(LATEST_MASTERY.c.needs_help).label("concept")
    latest = select(concept).join_from(enrolments, LATEST_MASTERY, true())
    needs = latest.where(*enrolments_in_view(course)).subquery()
    counts = db.execute(select(needs.c.concept, func.count()).group_by(needs.c.concept))
    return Counter(dict(sorted(counts.all())))


def search_students(db: Connection, course: Course, typed: str) -> list[int]:
    """Find the students in view whose name or id holds every word typed.

    They are matched here, since what PostgreSQL knows of case and accents depends on how it was installed.
    """
    words = search_words(typed)
    rows = students_in_view(course).with_only_columns(
        enrolments.c.id, func.concat_ws(" ", NAME_IN_COURSE, KEY_IN_COURSE)
    )
    folded = [(enrolment_id, fold(known_by)) for enrolment_id, known_by in db.execute(rows).all()]
    for word in set(words):
        folded = [(enrolment_id, known_by) for enrolment_id, known_by in folded if word in known_by]
    return [enrolment_id for enrolment_id, _known_by in folded]


def find_shared_names(db: Connection, course: Course, names: Collection[str]) -> set[str]:
    """Return those of the names that more than one student in view has."""
    rows = students_in_view(course).with_only_columns(NAME_IN_COURSE)
    rows = rows.where(NAME_IN_COURSE.in_(select(func.unnest(cast(list(names), ARRAY(Text))))))
    return set(db.scalars(rows.group_by(NAME_IN_COURSE).having(func.count() > 1)))
