"""Teachers' verdicts on plans, and the steps that they dropped."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.students import plans
from services.store.tables.teaching import dropped_steps, plan_actions


def log_action(db: Connection, plan_id: int, revision: int, action: str, teacher_id: int | None) -> None:
    db.execute(
        insert(plan_actions).values(plan_id=plan_id, revision=revision, action=action, teacher_id=teacher_id)
    )


def log_sharing(db: Connection, enrolment_id: int, plan_id: int, teacher_id: int | None) -> None:
    """The plan may have closed since its preview; it was shared all the same."""
    if revision := db.scalar(select(plans.c.revision).filter_by(id=plan_id, enrolment_id=enrolment_id)):
        log_action(db, plan_id, revision, "shared", teacher_id)


def set_verdict(db: Connection, plan_id: int, verdict: str | None, set_aside_until: datetime | None) -> None:
    db.execute(
        update(plans).where(plans.c.id == plan_id).values(verdict=verdict, set_aside_until=set_aside_until)
    )


def last_shared(db: Connection, enrolment_ids: Collection[int]) -> dict[tuple[int, str], datetime]:
    """When a plan was last sent, by enrolment and target."""
    key = plans.c.enrolment_id, plans.c.target
    rows = select(*key, func.max(plan_actions.c.created_at)).join_from(plans, plan_actions).group_by(*key)
    rows = rows.where(plans.c.enrolment_id.in_(enrolment_ids), plan_actions.c.action == "shared")
    return {(enrolment_id, target): when for enrolment_id, target, when in db.execute(rows)}


def verdicts_of_lapsed_plans(
    db: Connection, enrolment_ids: Collection[int]
) -> dict[tuple[int, str], dict[str, Any]]:
    """Find, by enrolment and target, the verdict on a last plan that lapsed while it was set aside."""
    key = plans.c.enrolment_id, plans.c.target
    last = select(func.max(plans.c.id)).where(plans.c.enrolment_id.in_(enrolment_ids)).group_by(*key)
    rows = select(*key, plans.c.verdict, plans.c.set_aside_until).where(
        plans.c.id.in_(last.correlate(None)),
        plans.c.state == "unconfirmed",
        plans.c.set_aside_until > func.now(),
    )
    return {
        (row.enrolment_id, row.target): {"verdict": row.verdict, "set_aside_until": row.set_aside_until}
        for row in db.execute(rows)
    }


def drop_step(db: Connection, enrolment_id: int, concept: str) -> None:
    db.execute(
        insert(dropped_steps).values(enrolment_id=enrolment_id, concept=concept).on_conflict_do_nothing()
    )


def restore_step(db: Connection, enrolment_id: int, concept: str) -> None:
    db.execute(delete(dropped_steps).filter_by(enrolment_id=enrolment_id, concept=concept))


def dropped_concepts(db: Connection, enrolment_ids: Collection[int]) -> defaultdict[int, list[str]]:
    found = defaultdict(list)
    rows = select(dropped_steps).where(dropped_steps.c.enrolment_id.in_(enrolment_ids))
    for enrolment_id, concept in db.execute(rows.order_by(dropped_steps.c.concept)):
        found[enrolment_id].append(concept)
    return found
