"""The audit log."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, or_, select, text

from services.core.records import Course
from services.store.tables.people import people
from services.store.tables.upkeep import audit_log


def add(
    db: Connection,
    actor: str,
    action: str,
    *,
    source: str | None = None,
    course: str | None = None,
    student_id: int | None = None,
    details: Mapping[str, Any] | None = None,
) -> None:
    where = {"source": source, "course": course, "student_id": student_id}
    db.execute(insert(audit_log).values(actor=actor, action=action, details=details or {}, **where))


def add_visit(
    db: Connection, actor: str, actor_id: int | None, action: str, course: Course, enrolments: Collection[int]
) -> None:
    """Add an entry for each of the course's students that was named, or else one for the course."""
    statement = """
        INSERT INTO audit_log (actor, actor_id, action, source, course, student_id, details)
        SELECT :actor, :actor_id, :action, sources.name, :key, person_id, '{}' FROM sources
        LEFT JOIN enrolments ON course_id = :course AND enrolments.id = ANY(CAST(:ids AS bigint[]))
        WHERE sources.id = :source
    """
    ids = [each for each in enrolments if 0 < each < 2**63]
    where = {"source": course.source_id, "course": course.id, "key": course.key, "ids": ids}
    db.execute(text(statement), {"actor": actor, "actor_id": actor_id, "action": action} | where)


def entries(
    db: Connection,
    *,
    source: str | None = None,
    course: str | None = None,
    person_ids: Collection[int] | None = None,
    since: datetime | None = None,
    limit: int | None = None,
) -> Sequence[Row]:
    """The newest first."""
    log, actor, student = audit_log.c, people.alias(), people.alias()
    rows = (
        select(log.at, func.concat_ws(" ", log.actor, actor.c.key).label("actor"), log.action)
        .add_columns(log.source, log.course, student.c.key.label("student"), log.details)
        .outerjoin_from(audit_log, actor, actor.c.id == log.actor_id)
        .outerjoin(student, student.c.id == log.student_id)
    )
    if source:
        rows = rows.where(log.source == source)
    if course:
        rows = rows.where(log.course == course)
    if person_ids is not None:
        rows = rows.where(or_(log.student_id.in_(person_ids), log.actor_id.in_(person_ids)))
    if since:
        rows = rows.where(log.at >= since)
    return db.execute(rows.order_by(log.id.desc()).limit(limit)).all()


def delete_older(db: Connection, age: timedelta) -> int:
    return db.execute(delete(audit_log).where(audit_log.c.at < func.now() - age)).rowcount
