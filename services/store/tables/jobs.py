"""Pending work."""

from sqlalchemy import ARRAY, BigInteger, Boolean, Column, Index, Integer, Table, Text, Uuid, false, text
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

jobs = Table(
    "jobs",
    metadata,
    identity(),
    Column("kind", Text, nullable=False),
    belongs_to("course_id", "courses"),
    belongs_to("enrolment_id", "enrolments", nullable=True),
    Column("background", Boolean, nullable=False),
    # What has been asked since the last claim. A claim moves it to `owes_*`, until a turn succeeds.
    Column("announce", Boolean, nullable=False, server_default=false()),
    Column("redraw", Boolean, nullable=False, server_default=false()),
    Column("owes_announce", Boolean, nullable=False, server_default=false()),
    Column("owes_redraw", Boolean, nullable=False, server_default=false()),
    Column("payload", JSONB),
    Column("events", ARRAY(BigInteger), nullable=False, server_default="{}"),  # the live ones behind it
    stamp("due_at"),
    Column("ticket", Uuid),  # names the lease; only its holder may store a result
    Column("leased_until", Moment),
    Column("requeued", Boolean, nullable=False, server_default=false()),  # inputs changed since the claim
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Index("jobs_subject_idx", "kind", "course_id", text("coalesce(enrolment_id, 0)"), unique=True),
    Index("jobs_turn_idx", "kind", "background", "course_id", "due_at"),
    Index("jobs_ticket_idx", "ticket", postgresql_where=text("ticket IS NOT NULL")),
    Index("jobs_enrolment_id_idx", "enrolment_id"),
)

# What each course's `replan` job has yet to act on.
course_changes = Table(
    "course_changes",
    metadata,
    identity(),
    belongs_to("course_id", "courses", index=True),
    Column("effect", Text, nullable=False),
    Column("key", Text, nullable=False),
)
