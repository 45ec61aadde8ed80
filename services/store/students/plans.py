"""Study plans and their revisions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Row,
    Select,
    any_,
    func,
    literal,
    select,
    text,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from services.core.advice import PlanState, StoredPlan
from services.store.bulk import as_table
from services.store.people.enrolments import present_students
from services.store.tables.people import enrolments, people
from services.store.tables.students import plan_revisions, plans

IS_OPEN = text("state = 'open'")  # spelt out, so that the partial index matches


_STORED = select(*plans.c[*(field.name for field in fields(StoredPlan))])
_STORED_PLANS = TypeAdapter(list[StoredPlan])
_REVISION = ["revision", "model_id", "advice", "inputs"]


def load_open_plans(
    db: Connection, enrolment_ids: Collection[int], *, lock: bool = False
) -> defaultdict[int, list[StoredPlan]]:
    found = _STORED.where(plans.c.enrolment_id.in_(enrolment_ids), IS_OPEN)
    return _by_student(db, found.with_for_update(key_share=True) if lock else found)


def load_assigned_plans(db: Connection, enrolment_ids: Collection[int]) -> defaultdict[int, list[StoredPlan]]:
    """Load the open plans that these students have been given."""
    given = plans.c.assigned_at.is_not(None)
    return _by_student(db, _STORED.where(plans.c.enrolment_id.in_(enrolment_ids), IS_OPEN, given))


def list_students_with_assigned(db: Connection, course_id: int) -> list[int]:
    """List the course's enrolments that have been given a plan which is still open."""
    given = select(plans.c.enrolment_id).distinct().where(IS_OPEN, plans.c.assigned_at.is_not(None))
    return list(db.scalars(given.join(enrolments).where(enrolments.c.course_id == course_id)))


def load_last_closed(db: Connection, enrolment_ids: Collection[int]) -> defaultdict[int, list[StoredPlan]]:
    """Load each target's last closed plan, if it bears on the next: it is set aside, or was assigned."""
    closed = plans.c.enrolment_id.in_(enrolment_ids), plans.c.closed_at.is_not(None)
    last = select(func.max(plans.c.id)).where(*closed).group_by(plans.c.enrolment_id, plans.c.target)
    matters = (plans.c.set_aside_until > func.now()) | plans.c.assigned_at.is_not(None)
    return _by_student(db, _STORED.where(plans.c.id.in_(last.correlate(None)), matters))


def _by_student(db: Connection, query: Select) -> defaultdict[int, list[StoredPlan]]:
    found = defaultdict(list)
    for plan in _STORED_PLANS.validate_python(
        [*map(dict, db.execute(query.order_by(plans.c.id)).mappings())]
    ):
        found[plan.enrolment_id].append(plan)
    return found


def close_plans(db: Connection, states: Mapping[int, PlanState]) -> None:
    if states:
        new = as_table(plans, [{"id": plan_id, "state": state} for plan_id, state in states.items()])
        closing = update(plans).where(_is_among(new, states), plans.c.state == PlanState.OPEN)
        db.execute(closing.values(state=new.c.state, closed_at=func.now()))


def save_plans(db: Connection, rows: Sequence[Mapping[str, Any]], *, announced: Collection[int]) -> None:
    """Open or refresh unassigned plans, and keep a copy of each revision. `announced` holds enrolments."""
    if not rows:
        return
    new = insert(plans).from_select(list(rows[0]), select(as_table(plans, rows)))
    fresh = {name: new.excluded[name] for name in ("rank", "progress", "updated_at", *_REVISION)}
    upsert = new.on_conflict_do_update(
        index_elements=["enrolment_id", "target", text("(assigned_at IS NULL)")],
        index_where=IS_OPEN,
        set_=fresh,
    )
    _keep_revisions(db, list(db.scalars(upsert.returning(plans.c.id))), announced)


def save_progress(db: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Update what moves on a plan whose steps do not. Each row has `id`, `rank` and `progress`."""
    if rows:
        new = as_table(plans, rows)
        moving = update(plans).where(_is_among(new, [row["id"] for row in rows]))
        db.execute(moving.values(rank=new.c.rank, progress=new.c.progress, updated_at=func.now()))


def _is_among(new: FromClause, plan_ids: Collection[int]) -> ColumnElement[bool]:
    """Join plans to their new values. The list of ids keeps PostgreSQL from reading every plan."""
    return (plans.c.id == new.c.id) & (plans.c.id == any_(literal([*plan_ids], ARRAY(BigInteger))))


def _keep_revisions(db: Connection, plan_ids: Collection[int], announced: Collection[int]) -> None:
    current = select(plans.c.id, plans.c.enrolment_id.in_(announced), *plans.c[*_REVISION])
    copies = insert(plan_revisions).from_select(
        ["plan_id", "announced", *_REVISION], current.where(plans.c.id.in_(plan_ids))
    )
    db.execute(copies.on_conflict_do_nothing())


def restore_revision(db: Connection, plan_id: int, revision: int) -> bool:
    """Give a plan the steps of an earlier revision, as its newest. False if it never had that one."""
    earlier = plan_revisions.c
    restoring = update(plans).where(
        plans.c.id == plan_id, earlier.plan_id == plans.c.id, earlier.revision == revision
    )
    values = {name: earlier[name] for name in _REVISION} | {
        "revision": plans.c.revision + 1,
        "progress": None,
    }
    restored = bool(db.execute(restoring.values(values)).rowcount)
    _keep_revisions(db, [plan_id], ())
    return restored


def mark_assigned(db: Connection, plan_ids: Collection[int], *, sent: bool) -> None:
    """Record that their students have these plans. The first time of each kind stands."""
    times = ("assigned_at", "sent_at") if sent else ("assigned_at",)
    db.execute(
        update(plans)
        .where(plans.c.id.in_(plan_ids))
        .values({name: func.coalesce(plans.c[name], func.now()) for name in times})
    )


def list_open_plans(
    db: Connection,
    course_id: int,
    *,
    keys: Collection[str] | None = None,
    after: str = "",
    limit: int | None = None,
) -> Sequence[Row]:
    """List the open plans of up to `limit` students whose id sorts after `after`, by student and rank."""
    has_plan = select(plans.c.id).where(plans.c.enrolment_id == enrolments.c.id, IS_OPEN).exists()
    chosen = (
        present_students(course_id).where(has_plan, people.c.key > after).order_by(people.c.key).limit(limit)
    )
    page = (chosen if keys is None else chosen.where(people.c.key.in_(keys))).subquery()
    rows = select(plans, page.c.key.label("student"), page.c.name.label("student_name"))
    rows = rows.join(page, page.c.id == plans.c.enrolment_id).where(IS_OPEN)
    return db.execute(rows.order_by(page.c.key, plans.c.rank)).all()


def concepts_in_assigned_plans(db: Connection, course_ids: Collection[int]) -> set[str]:
    """Find the concepts in the open plans that these courses' students have been given."""
    statement = """
        SELECT DISTINCT jsonb_array_elements(advice -> 'steps') ->> 'concept'
        FROM plans JOIN enrolments e ON e.id = enrolment_id
        WHERE e.course_id = ANY(CAST(:courses AS bigint[])) AND state = 'open' AND assigned_at IS NOT NULL
    """
    return set(db.scalars(text(statement), {"courses": list(course_ids)}))
