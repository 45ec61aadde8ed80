"""How a course writes to its students, and what its teachers keep about them."""

from sqlalchemy import Boolean, Column, Integer, Table, Text, UniqueConstraint

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp
from services.store.tables.teaching import teacher_column

note_templates = Table(
    "note_templates",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    Column("name", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("text", Text, nullable=False),
    UniqueConstraint("course_id", "name"),
)

writing_limits = Table(
    "writing_limits",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("days", Integer, nullable=False),  # between notes to one student; 0 is no limit
)

private_notes = Table(
    "private_notes",
    metadata,
    identity(),
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("text", Text, nullable=False),
    teacher_column(),
    stamp("created_at"),
)

referrals = Table(
    "referrals",
    metadata,
    identity(),
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("reason", Text, nullable=False),
    teacher_column(),
    Column("announced", Boolean, nullable=False),  # a webhook was there to pass it on
    Column("revision", Integer, nullable=False, server_default="1"),  # rises as it closes or opens again
    stamp("created_at"),
    Column("closed_at", Moment),
    Column("outcome", Text),  # a `ReferralOutcome`
    Column("comment", Text),  # on the outcome
)
