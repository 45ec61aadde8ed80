"""People who have opted out of plans, risks and training."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, func, select, update

from services.core.advice import PlanState
from services.core.records import WorkKind
from services.store.tables.courses import courses
from services.store.tables.jobs import jobs
from services.store.tables.people import enrolments, people
from services.store.tables.students import mastery, plans


def list_opted_out(db: Connection, course_id: int) -> set[int]:
    """List the course's enrolments whose people have opted out."""
    rows = select(enrolments.c.id).filter_by(course_id=course_id).join(people)
    return set(db.scalars(rows.where(people.c.opted_out_at.is_not(None))))


def has_opted_out(db: Connection, person_id: int) -> bool:
    return db.scalar(select(people.c.opted_out_at).filter_by(id=person_id)) is not None


def list_enrolments(db: Connection, person_id: int) -> list[int]:
    return list(db.scalars(select(enrolments.c.id).filter_by(person_id=person_id)))


def opt_out(db: Connection, person_id: int) -> None:
    """Mark a person as opted out, end their open plans and drop their mastery. The first time stands."""
    theirs = list_enrolments(db, person_id)
    _cancel_planning(db, theirs)
    db.execute(update(people).filter_by(id=person_id, opted_out_at=None).values(opted_out_at=func.now()))
    closing = update(plans).where(plans.c.enrolment_id.in_(theirs), plans.c.state == PlanState.OPEN)
    closing = closing.values(closed_at=func.now())
    db.execute(closing.where(plans.c.assigned_at.is_not(None)).values(state=PlanState.WITHDRAWN))
    db.execute(closing.values(state=PlanState.LAPSED))
    db.execute(delete(mastery).where(mastery.c.enrolment_id.in_(theirs)))


def _cancel_planning(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Delete these students' jobs. A worker that is running one finds it gone, and stores nothing.

    The stages go in order, so that each statement sees a job that the stage before has just handed on.
    """
    for stage in (WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE):
        db.execute(delete(jobs).where(jobs.c.kind == stage, jobs.c.enrolment_id.in_(enrolment_ids)))


def opt_back_in(db: Connection, person_id: int) -> None:
    """Undo an opt-out, and give back the plans that it took from the student's page."""
    opted_out_at = db.scalar(select(people.c.opted_out_at).filter_by(id=person_id))
    if opted_out_at is None:
        return
    db.execute(update(people).filter_by(id=person_id).values(opted_out_at=None))
    reopening = update(plans).where(
        plans.c.enrolment_id == enrolments.c.id,
        enrolments.c.course_id == courses.c.id,
        enrolments.c.person_id == person_id,
        plans.c.state == PlanState.WITHDRAWN,
        plans.c.closed_at == opted_out_at,
        plans.c.sent_at.is_not(None) | courses.c.self_service,
    )
    db.execute(reopening.values(state=PlanState.OPEN, closed_at=None))
