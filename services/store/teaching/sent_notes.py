"""The notes that teachers have sent to students."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select, update
from sqlalchemy.dialects.postgresql import insert

from services.store.tables.people import enrolments, people
from services.store.tables.teaching import notes


def add_notes(db: Connection, enrolment_ids: Collection[int], **note: Any) -> int:
    """Store a note for each student, and return how many are new."""
    new = insert(notes).on_conflict_do_nothing().returning(notes.c.id)
    return len(db.execute(new, [{"enrolment_id": key, **note} for key in enrolment_ids]).all())


def attach_plan(db: Connection, enrolment_id: int, key: str, plan_id: int) -> None:
    db.execute(update(notes).filter_by(enrolment_id=enrolment_id, key=key).values(plan_id=plan_id))


def list_notes(db: Connection, course_id: int, person_id: int | None) -> Sequence[Row]:
    mine = (enrolments.c.course_id == course_id) & (enrolments.c.person_id == person_id)
    rows = select(notes, people.c.name.label("teacher")).join(
        enrolments, enrolments.c.id == notes.c.enrolment_id
    )
    rows = rows.outerjoin(people, people.c.id == notes.c.teacher_id).where(mine)
    return db.execute(rows.order_by(notes.c.id.desc())).all()
