"""Referrals of the students in view to the institution's own support."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Select, func, insert, select, update

from services.core.deliveries import DeliveryState
from services.core.note_kinds import ReferralDelivery, ReferralOutcome
from services.core.records import Course
from services.store.people.sections import students_in_view
from services.store.tables.outbound import deliveries
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, enrolments, people
from services.store.tables.support import referrals

_teachers = people.alias("teachers")
_IS_OPEN = referrals.c.closed_at.is_(None)


@dataclass(frozen=True)
class Referral:
    id: int
    enrolment_id: int
    person_id: int
    student_key: str
    shown_key: str
    name: str | None
    teacher: str | None
    reason: str
    announced: bool  # a webhook was there to pass it on
    revision: int
    created_at: datetime
    closed_at: datetime | None
    outcome: ReferralOutcome | None
    comment: str | None
    trouble: DeliveryState | None  # of a webhook about it that has not arrived

    @property
    def delivery(self) -> ReferralDelivery:
        if self.trouble:
            return "failed" if self.trouble == "failed" else "pending"
        return "sent" if self.announced else "none"

    @property
    def delivery_key(self) -> str:
        return f"referral:{self.id}:{self.revision}"


def add_referral(
    db: Connection, enrolment_id: int, reason: str, teacher_id: int | None, *, announced: bool
) -> int:
    new = insert(referrals).values(
        enrolment_id=enrolment_id, reason=reason, teacher_id=teacher_id, announced=announced
    )
    return db.execute(new.returning(referrals.c.id)).scalar_one()


def set_outcome(
    db: Connection, referral_id: int, outcome: ReferralOutcome | None, comment: str | None
) -> None:
    """Close a referral, or with None open it again."""
    change = update(referrals).filter_by(id=referral_id).values(revision=referrals.c.revision + 1)
    db.execute(change.values(outcome=outcome, comment=comment, closed_at=func.now() if outcome else None))


def list_of_student(db: Connection, course: Course, enrolment_id: int) -> list[Referral]:
    """List a student's referrals, the latest first."""
    return _list(db, _referrals(course, enrolments.c.id == enrolment_id).order_by(referrals.c.id.desc()))


def list_open(db: Connection, course: Course, limit: int) -> list[Referral]:
    """List the open referrals, the oldest first."""
    return _list(db, _referrals(course, _IS_OPEN).order_by(referrals.c.id).limit(limit))


def count_open_and_closed(db: Connection, course: Course) -> tuple[int, int]:
    counts = _referrals(course).with_only_columns(
        func.count().filter(_IS_OPEN), func.count().filter(~_IS_OPEN)
    )
    still_open, closed = db.execute(counts).one()
    return still_open, closed


def list_by_student(db: Connection, course: Course, student_keys: Collection[str] | None) -> list[Referral]:
    """List the referrals of the students with these ids, or with None of all, by student and then time."""
    chosen = [] if student_keys is None else [people.c.key.in_(student_keys)]
    return _list(db, _referrals(course, *chosen).order_by(people.c.key, referrals.c.id))


def _referrals(course: Course, *conditions: ColumnElement[bool]) -> Select:
    theirs = students_in_view(course).join(referrals, referrals.c.enrolment_id == enrolments.c.id)
    return theirs.outerjoin(_teachers, _teachers.c.id == referrals.c.teacher_id).where(*conditions)


def _list(db: Connection, rows: Select) -> list[Referral]:
    trouble = select(func.min(deliveries.c.state)).where(
        deliveries.c.person_id == enrolments.c.person_id,
        deliveries.c.key.startswith(func.concat("referral:", referrals.c.id, ":")),
        deliveries.c.state != "sent",
    )
    rows = rows.with_only_columns(
        *referrals.c["id", "enrolment_id"],
        *people.c["id", "key"],
        KEY_IN_COURSE,
        NAME_IN_COURSE,
        _teachers.c.name,
        *referrals.c["reason", "announced", "revision", "created_at", "closed_at", "outcome", "comment"],
        trouble.scalar_subquery(),
    )
    return [Referral(*row) for row in db.execute(rows)]
