"""Weekly reviews: each student's risk, and the groups with their plans."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date, datetime
from functools import cache
from typing import Any

import orjson
from pydantic import TypeAdapter
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    delete,
    exists,
    func,
    insert,
    select,
    text,
    update,
)

from services.core.facts import facts_of
from services.core.reasons import Reason
from services.core.weekly import AsOf, Findings, Group, PersonalPlan, StudentRisk, WeeklyPlan
from services.store.bulk import copy_rows
from services.store.database import engine
from services.store.tables.cohorts import review_groups, reviews, risks
from services.store.tables.people import enrolments, people

_GROUP = TypeAdapter(Group)
_PLAN = TypeAdapter(WeeklyPlan)
_PERSONAL_PLAN = TypeAdapter(PersonalPlan)
_REASON = TypeAdapter(Reason)

SCORE = func.coalesce(risks.c.risk, risks.c.score)
"""What orders a review's students. The preset gives only a score, and old reviews have none."""


@contextmanager
def course_lock(course_id: int) -> Iterator[None]:
    """Hold the lock that allows one review of a course at a time, across all processes."""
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


def hide_review(db: Connection, course_id: int) -> None:
    """Stop showing a course's review. It loses its inputs, so that the next schedule finds it out of date."""
    db.execute(update(reviews).filter_by(course_id=course_id, shown=True).values(shown=False, inputs=""))


def review_on(db: Connection, course_id: int, as_of: date) -> Row[Any] | None:
    return _latest(db, course_id, reviews.c.as_of == as_of)


def review_before(db: Connection, course_id: int, day: date) -> Row[Any] | None:
    return _latest(db, course_id, reviews.c.as_of < day)


def _latest(db: Connection, course_id: int, condition: ColumnElement[bool]) -> Row[Any] | None:
    found = select(reviews).where(reviews.c.course_id == course_id, condition)
    return db.execute(found.order_by(reviews.c.as_of.desc()).limit(1)).first()


def has_anyone_at_risk(db: Connection, review_id: int) -> bool:
    return bool(db.scalar(select(exists().where(risks.c.review_id == review_id, risks.c.at_risk))))


def first_free_number(db: Connection, course_id: int, as_of: date) -> int:
    used = select(func.max(review_groups.c.number)).join(reviews)
    return (db.scalar(used.where(reviews.c.course_id == course_id, reviews.c.as_of < as_of)) or 0) + 1


def load_groups(
    db: Connection, review_id: int, *, known_on: date = date.max, names: Mapping[str, str] | None = None
) -> dict[int, Group]:
    """Load the groups by number, without members who were added on `known_on` or later.

    Groups that are to be shown need the `names` of their concepts.
    """
    members = defaultdict(list)
    grouped = select(risks.c.group_number, risks.c.enrolment_id).where(
        risks.c.review_id == review_id,
        risks.c.group_number.is_not(None),
        func.coalesce(risks.c.added_on < known_on, True),
    )
    for number, enrolment_id in db.execute(grouped.order_by(risks.c.enrolment_id)).all():
        members[number].append(enrolment_id)
    return describe_groups(db, review_id, members, names)


def describe_groups(
    db: Connection, review_id: int, members: Mapping[int, list[int]], names: Mapping[str, str] | None
) -> dict[int, Group]:
    """Load the groups by number, with the members given for each number."""
    stored = (
        select(review_groups).where(review_groups.c.review_id == review_id).order_by(review_groups.c.position)
    )
    groups = {}
    for row in db.execute(stored):
        group = _GROUP.validate_python(row.details | {"members": members.get(row.number, [])})
        named = PersonalPlan(group.plan, group.first_step).with_names(names or {})
        groups[row.number] = replace(group, plan=named.plan, first_step=named.first_step)
    return groups


def load_risks(
    db: Connection,
    review_id: int,
    enrolment_ids: Collection[int] | None = None,
    *,
    names: Mapping[str, str] | None = None,
) -> tuple[StudentRisk, ...]:
    """Load the risks of everyone, or of some. Plans that are to be shown need their concepts' `names`."""
    statement = """
        SELECT enrolment_id, risk, at_risk,
            ARRAY(SELECT json_array_elements_text(reasons)), CAST(plan AS text), coalesce(risk, score),
            CAST(personal_plan AS text)
        FROM risks WHERE review_id = :review
    """
    if enrolment_ids is not None:
        statement += "AND enrolment_id = ANY(CAST(:students AS bigint[]))"
    values = {"review": review_id, "students": list(enrolment_ids or ())}
    rows = db.execute(text(f"{statement} ORDER BY enrolment_id"), values).all()
    # Many students have the same reason or plan, so each is parsed once.
    parse_reason = cache(_REASON.validate_json)
    parse_plan = cache(lambda stored: _PLAN.validate_json(stored).with_names(names or {}))
    parse_personal = cache(lambda stored: _PERSONAL_PLAN.validate_json(stored).with_names(names or {}))
    return tuple(
        StudentRisk(
            student,
            risk,
            at_risk,
            tuple(map(parse_reason, reasons)),
            plan and parse_plan(plan),
            score,
            personal and parse_personal(personal),
        )
        for student, risk, at_risk, reasons, plan, score, personal in rows
    )


def load_ranks(db: Connection, review_id: int) -> dict[int, int]:
    """Number a review's students from 1, the most at risk first. Those who opted out take no place."""
    ordered = (
        select(risks.c.enrolment_id)
        .join_from(risks, enrolments)
        .join(people, people.c.id == enrolments.c.person_id)
        .where(risks.c.review_id == review_id, people.c.opted_out_at.is_(None))
        .order_by(risks.c.at_risk.desc(), SCORE.desc(), risks.c.enrolment_id)
    )
    return {student: rank for rank, student in enumerate(db.scalars(ordered), 1)}


def holds_findings(db: Connection, review: Row[Any], findings: Findings, numbers: list[int]) -> bool:
    """Say whether a stored review is these findings, apart from students who have become at risk since.

    Plans that have been followed up are a record, and stand for as long as the risks do.
    """
    stored_summary = orjson.dumps([review.basis, review.threshold, review.quality])
    if stored_summary != orjson.dumps([findings.basis, findings.threshold, findings.quality]):
        return False
    if review.followed and _scores(load_risks(db, review.id)) == _scores(findings.risks):
        return True
    stored_groups = load_groups(db, review.id, known_on=review.as_of)
    groups = [replace(group, members=tuple(sorted(group.members))) for group in findings.groups]
    if list(stored_groups.items()) != list(zip(numbers, groups, strict=True)):
        return False
    added = select(risks.c.enrolment_id).where(risks.c.review_id == review.id, risks.c.added_on.is_not(None))
    newcomers = set(db.scalars(added))
    stored_risks = {own.student: own for own in load_risks(db, review.id) if own.student not in newcomers}
    found_risks = {own.student: own for own in findings.risks if own.at_risk or own.student not in newcomers}
    return stored_risks == found_risks


def _scores(students: Iterable[StudentRisk]) -> dict[int, tuple[float | None, bool]]:
    return {own.student: (own.score, own.at_risk) for own in students}


def save_review(
    db: Connection,
    course_id: int,
    as_of: AsOf,
    findings: Findings,
    numbers: list[int],
    *,
    model_id: int | None,
    inputs: str,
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
        model_id=model_id,
        inputs=inputs,
    )
    review_id = db.execute(new.returning(reviews.c.id)).scalar_one()
    number_of: dict[int, int] = {}
    for position, (number, group) in enumerate(zip(numbers, findings.groups, strict=True)):
        details = facts_of(group)
        del details["members"]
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
    """Add students who became at risk after the review, in place of any risk that it gave them."""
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
            orjson.dumps(facts_of(own.reason_facts)).decode(),
            own.plan and orjson.dumps(facts_of(own.plan)).decode(),
            number_of.get(own.student),
            added_on,
            None,
            own.score,
            own.personal and orjson.dumps(facts_of(own.personal)).decode(),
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
