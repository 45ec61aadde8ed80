"""Teachers' verdicts on plans, the steps that they dropped, and the notes that they sent."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from services.core.records import Work
from services.store.jobs import MAX_ATTEMPTS
from services.store.tables.inbound import enrolments, people
from services.store.tables.jobs import jobs
from services.store.tables.plans import plans
from services.store.tables.teaching import dropped_steps, notes, plan_actions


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


def lapsed_aside(db: Connection, enrolment_ids: Collection[int]) -> dict[tuple[int, str], dict[str, Any]]:
    """By enrolment and target, the verdict on a last plan that lapsed and would still be set aside."""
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


def dropped(db: Connection, enrolment_ids: Collection[int]) -> defaultdict[int, list[str]]:
    found = defaultdict(list)
    rows = select(dropped_steps).where(dropped_steps.c.enrolment_id.in_(enrolment_ids))
    for enrolment_id, concept in db.execute(rows.order_by(dropped_steps.c.concept)):
        found[enrolment_id].append(concept)
    return found


def is_being_planned(db: Connection, course_id: int, enrolment_id: int) -> bool:
    return _has_job(db, course_id, jobs.c.enrolment_id == enrolment_id)


def is_catching_up(db: Connection, course_id: int) -> bool:
    """Whether plans are being redone after an import, or a change of model or settings."""
    return _has_job(db, course_id, jobs.c.backfill | (jobs.c.kind == Work.REPLAN))


def _has_job(db: Connection, course_id: int, condition: ColumnElement[bool]) -> bool:
    return bool(
        db.scalar(
            select(exists().where(jobs.c.course_id == course_id, jobs.c.attempts < MAX_ATTEMPTS, condition))
        )
    )


def add_notes(db: Connection, enrolment_ids: Collection[int], **note: Any) -> int:
    """Returns how many are new."""
    new = insert(notes).on_conflict_do_nothing().returning(notes.c.id)
    return len(db.execute(new, [{"enrolment_id": key, **note} for key in enrolment_ids]).all())


def list_notes(db: Connection, course_id: int, person_id: int | None) -> Sequence[Row]:
    mine = (enrolments.c.course_id == course_id) & (enrolments.c.person_id == person_id)
    rows = select(notes, people.c.name.label("teacher")).join(
        enrolments, enrolments.c.id == notes.c.enrolment_id
    )
    rows = rows.outerjoin(people, people.c.id == notes.c.teacher_id).where(mine)
    return db.execute(rows.order_by(notes.c.id.desc())).all()
