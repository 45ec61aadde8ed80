"""The inbox copies of teachers' notes to the students in view."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Select, func, update

from services.core.deliveries import MESSAGE_KEY_PREFIX, DeliveryState
from services.core.records import Course
from services.store.outbound.outbox import STOPPED, requeue
from services.store.people.sections import students_in_view
from services.store.tables.outbound import deliveries
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments

_NEEDS_A_TEACHER = STOPPED & deliveries.c.error.is_not(None)  # the error lets an index find them


@dataclass(frozen=True)
class UndeliveredNote:
    id: int  # of the delivery
    enrolment_id: int
    name: str | None
    shown_key: str
    subject: str
    state: DeliveryState
    error: str
    created_at: datetime


def count_stopped(db: Connection, course: Course) -> dict[DeliveryState, int]:
    return _count_by_state(db, course, _NEEDS_A_TEACHER)


def count_sent_with(db: Connection, course: Course, key: str) -> dict[DeliveryState, int]:
    return _count_by_state(db, course, deliveries.c.key == f"{MESSAGE_KEY_PREFIX}{key}")


def list_stopped(db: Connection, course: Course, limit: int) -> list[UndeliveredNote]:
    rows = _to_students(course).with_only_columns(
        deliveries.c.id,
        enrolments.c.id,
        NAME_IN_COURSE,
        KEY_IN_COURSE,
        *deliveries.c["subject", "state", "error", "created_at"],
    )
    rows = rows.where(_NEEDS_A_TEACHER).order_by(deliveries.c.id.desc()).limit(limit)
    return [UndeliveredNote(*row) for row in db.execute(rows)]


def resend(db: Connection, course: Course, delivery_id: int | None) -> int:
    """Queue one again, or all that failed. One that is uncertain could arrive twice, so it must be named."""
    state = STOPPED if delivery_id else deliveries.c.state == "failed"
    return requeue(db, state, _chosen(course, delivery_id))


def dismiss(db: Connection, course: Course, delivery_id: int | None) -> int:
    change = update(deliveries).where(STOPPED, _chosen(course, delivery_id))
    return db.execute(change.values(state="dismissed", error=None)).rowcount


def _chosen(course: Course, delivery_id: int | None) -> ColumnElement[bool]:
    ids = _to_students(course).with_only_columns(deliveries.c.id).where(_NEEDS_A_TEACHER).correlate(None)
    return deliveries.c.id.in_(ids.where(deliveries.c.id == delivery_id) if delivery_id else ids)


def _count_by_state(db: Connection, course: Course, which: ColumnElement[bool]) -> dict[DeliveryState, int]:
    counts = _to_students(course).with_only_columns(deliveries.c.state, func.count()).where(which)
    return dict(db.execute(counts.group_by(deliveries.c.state)).all())


def _to_students(course: Course) -> Select:
    theirs = students_in_view(course).join(deliveries, deliveries.c.person_id == enrolments.c.person_id)
    return theirs.where(deliveries.c.course_id == course.id, deliveries.c.kind == "message")
