"""What teachers did about the advice."""

from sqlalchemy import BigInteger, Column, Date, ForeignKey, Integer, Table, Text, UniqueConstraint
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp


def teacher_column() -> Column[int]:
    return Column("teacher_id", BigInteger, ForeignKey("people.id", ondelete="SET NULL"), index=True)


plan_actions = Table(
    "plan_actions",
    metadata,
    identity(),
    belongs_to("plan_id", "plans", index=True),
    Column("revision", Integer, nullable=False),
    Column("action", Text, nullable=False),
    teacher_column(),
    stamp("created_at"),
)

dropped_steps = Table(
    "dropped_steps",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("concept", Text, primary_key=True),
)

# Concepts that the teacher has left out of the whole class's plans.
untaught_concepts = Table(
    "untaught_concepts",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("concept", Text, primary_key=True),
)

# The text that a teacher previewed and sent.
notes = Table(
    "notes",
    metadata,
    identity(),
    belongs_to("enrolment_id", "enrolments"),
    Column("key", Text, nullable=False, index=True),  # of its draft, so that a double click sends once
    Column("plan_id", BigInteger, ForeignKey("plans.id", ondelete="SET NULL"), index=True),  # that it sent
    Column("purpose", Text, nullable=False, server_default="personal"),  # a `NotePurpose`
    Column("subject", Text, nullable=False),
    Column("text", Text, nullable=False),
    teacher_column(),
    stamp("created_at"),
    Column("seen_at", Moment),  # when the student next opened their page
    Column("weekly_plan", JSONB(none_as_null=True)),  # the facts of the `PersonalPlan` that it gave
    Column("reviewed_on", Date),  # the date of that plan's review
    UniqueConstraint("enrolment_id", "key"),
)
