"""The weekly plans that notes gave to students."""

from dataclasses import dataclass
from datetime import date

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from services.core.note_kinds import NotePurpose
from services.core.weekly import PersonalPlan
from services.store.tables.people import enrolments
from services.store.tables.teaching import notes

_PERSONAL_PLAN = TypeAdapter(PersonalPlan)


@dataclass(frozen=True)
class SentPlans:
    plans: dict[int, PersonalPlan]  # the latest of each enrolment
    in_group_notes: set[int]  # the enrolments that got one in a note to a group


def load_sent_plans(db: Connection, course_id: int, first: date, last: date) -> SentPlans:
    """Load the plans that were sent from a course's reviews of these days."""
    found = select(notes.c.enrolment_id, notes.c.purpose, notes.c.weekly_plan).join(enrolments)
    found = found.where(enrolments.c.course_id == course_id, notes.c.reviewed_on.between(first, last))
    rows = db.execute(found.order_by(notes.c.id)).all()
    return SentPlans(
        {row.enrolment_id: _PERSONAL_PLAN.validate_python(row.weekly_plan) for row in rows},
        {row.enrolment_id for row in rows if row.purpose == NotePurpose.GROUP},
    )
