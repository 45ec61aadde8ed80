"""Weekly reviews: each student's risk, and the groups with their plans."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date, datetime
from typing import Any

import orjson
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, insert, select, text, update

from services.core.weekly import AsOf, Findings, Group, StudentRisk, WeeklyPlan
from services.store.bulk import copy_rows
from services.store.database import engine
from services.store.tables.cohorts import review_groups, reviews, risks
from services.store.tables.people import enrolments

_GROUP = TypeAdapter(Group)
_ADVICE: TypeAdapter[WeeklyPlan | None] = TypeAdapter(WeeklyPlan | None)


@contextmanager
def course_lock(course_id: int) -> Iterator[None]:
    """One review of a course at a time, across all processes."""
    with engine().begin() as db:
        db.execute(
            text("SELECT pg_advisory_xact_lock(hashtext('weekly'), CAST(:id AS integer))"), {"id": course_id}
        )
        yield


def has_students(db: Connection, course_id: int, moment: datetime) -> bool:
    present = exists().where(
        enrolments.c.course_id == course_id,
        enrolments.c.role == "student",
        func.coalesce(enrolments.c.joined_at < moment, True),
        func.coalesce(enrolments.c.left_at >= moment, True),
    )
    return bool(db.scalar(select(present)))


def shown_review(db: Connection, course_id: int) -> Row[Any] | None:
    return _latest(db, course_id, reviews.c.shown)


def review_on(db: Connection, course_id: int, as_of: date) -> Row[Any] | None:
    return _latest(db, course_id, reviews.c.as_of == as_of)


def review_before(db: Connection, course_id: int, day: date) -> Row[Any] | None:
    return _latest(db, course_id, reviews.c.as_of < day)


def _latest(db: Connection, course_id: int, condition: ColumnElement[bool]) -> Row[Any] | None:
    found = select(reviews).where(reviews.c.course_id == course_id, condition)
    return db.execute(found.order_by(reviews.c.as_of.desc()).limit(1)).first()


def first_free_number(db: Connection, course_id: int, as_of: date) -> int:
    used = select(func.max(review_groups.c.number)).join(reviews)
    return (db.scalar(used.where(reviews.c.course_id == course_id, reviews.c.as_of < as_of)) or 0) + 1


def load_groups(db: Connection, review_id: int, *, known_on: date = date.max) -> dict[int, Group]:
    """The groups by number, without members who were added after `known_on`."""
    members = defaultdict(list)
    grouped = select(risks.c.group_number, risks.c.enrolment_id).where(
        risks.c.review_id == review_id,
        risks.c.group_number.is_not(None),
        func.coalesce(risks.c.added_on < known_on, True),
    )
    for number, enrolment_id in db.execute(grouped.order_by(risks.c.enrolment_id)).all():
        members[number].append(enrolment_id)
    stored = (
        select(review_groups).where(review_groups.c.review_id == review_id).order_by(review_groups.c.position)
    )
    return {
        row.number: _GROUP.validate_python(row.details | {"members": members[row.number]})
        for row in db.execute(stored)
    }


def load_risks(db: Connection, review_id: int, enrolment_id: int | None = None) -> tuple[StudentRisk, ...]:
    found = select(*risks.c["enrolment_id", "risk", "at_risk", "reasons", "plan"]).where(
        risks.c.review_id == review_id
    )
    if enrolment_id is not None:
        found = found.where(risks.c.enrolment_id == enrolment_id)
    return tuple(
        StudentRisk(student, risk, at_risk, tuple(reasons), plan and _ADVICE.validate_python(plan))
        for student, risk, at_risk, reasons, plan in db.execute(found.order_by(risks.c.enrolment_id)).all()
    )


def save_review(
    db: Connection, course_id: int, as_of: AsOf, findings: Findings, numbers: list[int], **columns: Any
) -> int:
    """Store a review, not yet shown, in place of any of the same date."""
    db.execute(delete(reviews).where(reviews.c.course_id == course_id, reviews.c.as_of == as_of.date))
    new = insert(reviews).values(
        course_id=course_id,
        as_of=as_of.date,
        days=as_of.days,
        shown=False,
        basis=findings.basis,
        threshold=findings.threshold,
        quality=findings.quality and asdict(findings.quality),
        checked_at=as_of.cutoff,
        **columns,
    )
    review_id = db.execute(new.returning(reviews.c.id)).scalar_one()
    number_of: dict[int, int] = {}
    for position, (number, group) in enumerate(zip(numbers, findings.groups, strict=True)):
        details = _GROUP.dump_python(group, exclude={"members"})
        db.execute(
            insert(review_groups).values(
                review_id=review_id, number=number, position=position, details=details
            )
        )
        number_of |= dict.fromkeys(group.members, number)
    _save_risks(db, review_id, findings.risks, number_of, None)
    return review_id


def add_newcomers(
    db: Connection, review_id: int, students: list[StudentRisk], number_of: Mapping[int, int], as_of: AsOf
) -> None:
    replaced = risks.c.enrolment_id.in_([own.student for own in students])
    db.execute(delete(risks).where(risks.c.review_id == review_id, replaced))
    _save_risks(db, review_id, students, number_of, as_of.date)
    update_review(db, review_id, checked_at=as_of.cutoff)


def _save_risks(
    db: Connection,
    review_id: int,
    students: Iterable[StudentRisk],
    number_of: Mapping[int, int],
    added_on: date | None,
) -> None:
    # A student may have been erased, or merged with another, since the review read them.
    course_id = select(reviews.c.course_id).where(reviews.c.id == review_id).scalar_subquery()
    enrolled = select(enrolments.c.id).where(enrolments.c.course_id == course_id)
    present = set(db.scalars(enrolled.order_by(enrolments.c.id).with_for_update(read=True, key_share=True)))
    rows = (
        (
            review_id,
            own.student,
            own.risk,
            own.at_risk,
            list(own.reasons),
            own.plan and orjson.dumps(own.plan).decode(),
            number_of.get(own.student),
            added_on,
            None,
        )
        for own in students
        if own.student in present
    )
    copy_rows(db, risks.name, ", ".join(risks.c.keys()), rows)


def update_review(db: Connection, review_id: int, **columns: Any) -> None:
    db.execute(update(reviews).where(reviews.c.id == review_id).values(columns))


def show_review(db: Connection, course_id: int, review_id: int) -> None:
    others = (reviews.c.course_id == course_id) & reviews.c.shown & (reviews.c.id != review_id)
    db.execute(update(reviews).where(others).values(shown=False))
    db.execute(update(reviews).where(reviews.c.id == review_id, ~reviews.c.shown).values(shown=True))
