"""Study plans and their revisions."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.store.people.enrolments import present_students
from services.store.tables.people import enrolments, people
from services.store.tables.students import plan_revisions, plans

IS_OPEN = text("state = 'open'")  # spelt out, so that the partial index matches


def open_plans(db: Connection, enrolment_ids: Collection[int]) -> dict[tuple[int, str], Row]:
    rows = db.execute(select(plans).where(plans.c.enrolment_id.in_(enrolment_ids), IS_OPEN))
    return {(row.enrolment_id, row.target): row for row in rows}


def close_plans(db: Connection, states: Mapping[int, str]) -> None:
    if states:
        closing = update(plans).where(plans.c.id == bindparam("plan")).values(closed_at=func.now())
        db.execute(closing, [{"plan": plan_id, "state": state} for plan_id, state in states.items()])


def save_plans(db: Connection, rows: Sequence[Mapping[str, Any]], *, announced: Collection[int]) -> None:
    """Open or refresh plans, and keep a copy of each new revision. `announced` holds enrolments."""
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
    current = select(plans.c.id, plans.c.enrolment_id.in_(announced), *plans.c[*kept]).where(
        plans.c.id.in_(ids)
    )
    db.execute(
        insert(plan_revisions).from_select(["plan_id", "announced", *kept], current).on_conflict_do_nothing()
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
    chosen = (
        present_students(course_id).where(has_plan, people.c.key > after).order_by(people.c.key).limit(limit)
    )
    page = (chosen if keys is None else chosen.where(people.c.key.in_(keys))).subquery()
    rows = select(plans, page.c.key.label("student"), page.c.name.label("student_name"))
    rows = rows.join(page, page.c.id == plans.c.enrolment_id).where(IS_OPEN)
    return db.execute(rows.order_by(page.c.key, plans.c.rank)).all()
