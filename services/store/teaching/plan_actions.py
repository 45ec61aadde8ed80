"""Teachers' verdicts on plans, and the concepts that they left out as not taught yet."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.students import plans
from services.store.tables.teaching import dropped_steps, plan_actions, untaught_concepts


def log_action(db: Connection, plan_id: int, revision: int, action: str, teacher_id: int | None) -> None:
    db.execute(
        insert(plan_actions).values(plan_id=plan_id, revision=revision, action=action, teacher_id=teacher_id)
    )


def set_verdicts(
    db: Connection, plan_id: int, verdicts: Sequence[str], set_aside_until: datetime | None
) -> None:
    """Store the verdicts that hold: at most two, the latest first."""
    latest, earlier = [*verdicts, None, None][:2]
    change = update(plans).where(plans.c.id == plan_id)
    db.execute(change.values(verdict=latest, earlier_verdict=earlier, set_aside_until=set_aside_until))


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


def mark_untaught(db: Connection, course_id: int, concept: str) -> bool:
    """Leave a concept out of the class's plans, and say whether that is a change."""
    new = insert(untaught_concepts).values(course_id=course_id, concept=concept).on_conflict_do_nothing()
    return db.scalar(new.returning(untaught_concepts.c.concept)) is not None


def mark_taught(db: Connection, course_id: int, concept: str) -> bool:
    return bool(
        db.execute(delete(untaught_concepts).filter_by(course_id=course_id, concept=concept)).rowcount
    )


def list_untaught(db: Connection, course_id: int) -> list[str]:
    """List the concepts that are left out of the whole class's plans."""
    found = select(untaught_concepts.c.concept).filter_by(course_id=course_id)
    return list(db.scalars(found.order_by(untaught_concepts.c.concept)))


def excluded_concepts(db: Connection, course_id: int, enrolment_ids: Collection[int]) -> dict[int, set[str]]:
    """Find what is not taught yet for each student: their own dropped concepts, and the class's."""
    dropped, untaught = dropped_concepts(db, enrolment_ids), list_untaught(db, course_id)
    return {key: {*dropped[key], *untaught} for key in enrolment_ids}
