"""The plans on a student's own page."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Row, func, null, select, update

from services.core.advice import PlanState, Verdict
from services.core.records import Course
from services.store.students.plans import IS_OPEN
from services.store.tables.people import enrolments, people
from services.store.tables.students import plans
from services.store.tables.teaching import plan_actions

FINISHED_STAYS = timedelta(days=14)
_KEEPS_ITS_PLACE = timedelta(hours=1)  # so that a plan does not jump away as the student finishes it
_TAKEN_BACK_FOR = timedelta(days=14)

_NOT_HELD_BACK = plans.c.verdict.is_distinct_from(Verdict.WRONG) & func.coalesce(
    plans.c.set_aside_until <= func.now(), True
)


def _is_shown(course: Course, enrolment_id: int) -> ColumnElement[bool]:
    taken = plans.c.assigned_at.is_not(None) & _NOT_HELD_BACK & course.self_service
    return (plans.c.enrolment_id == enrolment_id) & (plans.c.sent_at.is_not(None) | taken)


def list_shown(db: Connection, course: Course, enrolment_id: int) -> Sequence[Row]:
    """List the plans that a student has to do, then those that they finished lately."""
    lately_achieved = (plans.c.state == PlanState.ACHIEVED) & (
        plans.c.closed_at > func.now() - FINISHED_STAYS
    )
    rows = select(plans, people.c.key.label("student"), null().label("student_name"))
    rows = rows.select_from(plans.join(enrolments).join(people)).where(
        _is_shown(course, enrolment_id), lately_achieved | (plans.c.state == PlanState.OPEN)
    )
    is_past = func.coalesce(plans.c.closed_at < func.now() - _KEEPS_ITS_PLACE, False)
    return db.execute(rows.order_by(is_past, plans.c.assigned_at, plans.c.id)).all()


def find_given(db: Connection, course: Course, enrolment_id: int, plan_id: int) -> Row | None:
    """Find and lock a plan that is, or once was, on this student's page."""
    found = select(plans).where(_is_shown(course, enrolment_id), plans.c.id == plan_id)
    return db.execute(found.with_for_update(key_share=True)).first()


def mark_seen(db: Connection, plan_ids: Collection[int]) -> None:
    # A row that a worker holds is left for the next visit, as waiting for several could deadlock.
    unseen = select(plans.c.id).where(plans.c.id.in_(plan_ids), plans.c.seen_at.is_(None))
    free = unseen.with_for_update(key_share=True, skip_locked=True).correlate(None)
    db.execute(update(plans).where(plans.c.id.in_(free)).values(seen_at=func.now()))


def save_reviewed(db: Connection, plan_id: int, concepts: Collection[str]) -> None:
    db.execute(update(plans).filter_by(id=plan_id).values(reviewed=sorted(concepts)))


def list_on_offer(db: Connection, enrolment_id: int) -> Sequence[Row]:
    """List the id, revision and target of each plan that a student could take by self-service.

    A target whose plan the teacher took back lately waits for them, or it would come straight back.
    """
    taken_back = (
        select(plans.c.target)
        .join(plan_actions)
        .where(plans.c.enrolment_id == enrolment_id, plan_actions.c.action == "taken_back")
        .where(plan_actions.c.created_at > func.now() - _TAKEN_BACK_FOR)
        .correlate(None)
    )
    waiting = IS_OPEN, plans.c.assigned_at.is_(None), plans.c.progress.is_not(None), _NOT_HELD_BACK
    rows = select(*plans.c["id", "revision", "target"]).filter_by(enrolment_id=enrolment_id).where(*waiting)
    return db.execute(rows.where(plans.c.target.not_in(taken_back)).order_by(plans.c.rank)).all()


def list_taken(db: Connection, course_id: int) -> dict[int, int]:
    """Map each open plan that was taken by self-service, and never sent, to its enrolment."""
    taken = IS_OPEN, plans.c.assigned_at.is_not(None), plans.c.sent_at.is_(None)
    rows = select(plans.c.id, plans.c.enrolment_id).join(enrolments).filter_by(course_id=course_id)
    return dict(db.execute(rows.where(*taken)).all())
