"""Mastery and study plans."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, delete, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.inbound import NAME_IN_COURSE, enrolments, people
from services.store.tables.plans import mastery, plan_revisions, plans

IS_OPEN = text("state = 'open'")  # spelt out, so that the partial index matches
_IS_STUDYING = (enrolments.c.role == "student") & or_(
    enrolments.c.left_at.is_(None), enrolments.c.left_at > func.now()
)


def person_keys(db: Connection, course_id: int, person_ids: Collection[int] | None = None) -> dict[int, str]:
    """The LMS's id for the person behind each of a course's enrolments, past and present."""
    rows = (
        select(enrolments.c.id, people.c.key)
        .join_from(enrolments, people)
        .where(enrolments.c.course_id == course_id)
    )
    return {
        row.id: row.key
        for row in db.execute(rows if person_ids is None else rows.where(people.c.id.in_(person_ids)))
    }


def students(course_id: int) -> Select:
    """The course's present students."""
    columns = enrolments.c.id, people.c.key, NAME_IN_COURSE
    return (
        select(*columns)
        .join_from(enrolments, people)
        .where(enrolments.c.course_id == course_id, _IS_STUDYING)
    )


def save_mastery(db: Connection, days: Sequence[Mapping[str, Any]], stale_after: Mapping[int, date]) -> None:
    """Drop each enrolment's days after the given one, then store these."""
    own = mastery.c.enrolment_id == bindparam("enrolment"), mastery.c.day > bindparam("last")
    if stale_after:
        db.execute(
            delete(mastery).where(*own), [{"enrolment": k, "last": day} for k, day in stale_after.items()]
        )
    if days:
        new = insert(mastery)
        fresh = {column.name: new.excluded[column.name] for column in mastery.c if not column.primary_key}
        db.execute(new.on_conflict_do_update(constraint=mastery.primary_key, set_=fresh), days)


def open_plans(db: Connection, enrolment_ids: Collection[int]) -> dict[tuple[int, str], Row]:
    rows = db.execute(select(plans).where(plans.c.enrolment_id.in_(enrolment_ids), IS_OPEN))
    return {(row.enrolment_id, row.target): row for row in rows}


def close_plans(db: Connection, states: Mapping[int, str]) -> None:
    if states:
        closing = update(plans).where(plans.c.id == bindparam("plan")).values(closed_at=func.now())
        db.execute(closing, [{"plan": plan_id, "state": state} for plan_id, state in states.items()])


def save_plans(db: Connection, rows: Sequence[Mapping[str, Any]], *, backfill: bool) -> None:
    """Open or refresh plans, and keep a copy of each revision that is new."""
    if not rows:
        return
    new = insert(plans)
    fresh = {
        name: new.excluded[name]
        for name in ("rank", "revision", "model_id", "advice", "inputs", "updated_at")
    }
    upsert = new.on_conflict_do_update(
        index_elements=["enrolment_id", "target"], index_where=IS_OPEN, set_=fresh
    )
    ids = list(db.scalars(upsert.returning(plans.c.id), rows))
    kept = ["revision", "model_id", "advice", "inputs"]
    current = select(plans.c.id, bindparam("backfill", backfill), *plans.c[*kept]).where(plans.c.id.in_(ids))
    db.execute(
        insert(plan_revisions).from_select(["plan_id", "backfill", *kept], current).on_conflict_do_nothing()
    )


def list_open_plans(
    db: Connection,
    course_id: int,
    *,
    keys: Collection[str] | None = None,
    after: str = "",
    limit: int | None = None,
) -> Sequence[Row]:
    """The open plans of up to `limit` students whose id sorts after `after`, by student and then by rank."""
    has_plan = select(plans.c.id).where(plans.c.enrolment_id == enrolments.c.id, IS_OPEN).exists()
    chosen = students(course_id).where(has_plan, people.c.key > after).order_by(people.c.key).limit(limit)
    page = (chosen if keys is None else chosen.where(people.c.key.in_(keys))).subquery()
    rows = select(plans, page.c.key.label("student"), page.c.name.label("student_name"))
    rows = rows.join(page, page.c.id == plans.c.enrolment_id).where(IS_OPEN)
    return db.execute(rows.order_by(page.c.key, plans.c.rank)).all()
