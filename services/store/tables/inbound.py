"""Raw events, and the facts that come from them or from imports (where `event_id` is null)."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    false,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp


def _fact(name: str, identity: tuple[str, ...], *columns: Column[Any]) -> Table:
    """`event_id` has no foreign key, so that a fact outlives its raw event."""
    return Table(
        name,
        metadata,
        belongs_to("enrolment_id", "enrolments"),
        Column("event_id", BigInteger),
        *columns,
        # Imported with no zone.
        Column("local_time", Boolean, nullable=False, server_default=false()),
        Index(f"{name}_identity_idx", "enrolment_id", *identity, text("coalesce(event_id, 0)"), unique=True),
        Index(f"{name}_event_id_idx", "event_id", postgresql_where=text("event_id IS NOT NULL")),
    )


# Append-only, and free of foreign keys: checking them would slow intake.
events = Table(
    "events",
    metadata,
    identity(),
    Column("source_id", BigInteger, nullable=False),
    Column("occurred_at", Moment, nullable=False),
    Column("fingerprint", Uuid, nullable=False),
    Column("format", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    stamp("received_at"),
    UniqueConstraint("source_id", "occurred_at", "fingerprint"),
)

pending_events = Table(
    "pending_events",
    metadata,
    Column("backfill", Boolean, primary_key=True),
    Column("event_id", BigInteger, primary_key=True),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("replay", Boolean, nullable=False, server_default=false()),  # it has been interpreted before
)

interpretations = Table(
    "interpretations",
    metadata,
    Column("event_id", BigInteger, primary_key=True, autoincrement=False),
    Column("source_id", BigInteger, nullable=False),
    Column("key", Text),  # the sender's id for the event
    Column("voids", Text),
    Column("person", Text),  # a key or an alias; it finds a person's rejected events too
    Column("mentions", ARRAY(Text)),  # the other people whom its text names
    Column("course", Text),
    Column("rejection", Text),
    Index("interpretations_person_idx", "source_id", "person"),
    Index("interpretations_course_idx", "source_id", "course"),
    Index(
        "interpretations_mentions_idx",
        "mentions",
        postgresql_using="gin",
        postgresql_where=text("mentions IS NOT NULL"),
    ),
    Index("interpretations_key_idx", "source_id", "key", postgresql_where=text("key IS NOT NULL")),
    Index("interpretations_voids_idx", "source_id", "voids", postgresql_where=text("voids IS NOT NULL")),
    Index("interpretations_rejected_idx", "source_id", postgresql_where=text("rejection IS NOT NULL")),
)

backfills = Table(
    "backfills",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("file_digest", LargeBinary, primary_key=True),
    Column("lines_done", BigInteger, nullable=False),
)

# The latest snapshot of each thing that an LMS reports. Its facts are those of `event_id`.
snapshots = Table(
    "snapshots",
    metadata,
    belongs_to("course_id", "courses"),
    belongs_to("enrolment_id", "enrolments", nullable=True, index=True),
    Column("kind", Text, nullable=False),
    Column("item", BigInteger, nullable=False),
    Column("taken_at", Moment, nullable=False),
    Column("event_id", BigInteger, nullable=False, index=True),
    Column("assessments", ARRAY(Text), nullable=False),
    Column("details", JSONB),
    Index("snapshots_thing_idx", "course_id", "kind", text("coalesce(enrolment_id, 0)"), "item", unique=True),
)

plugin_sites = Table(
    "plugin_sites",
    metadata,
    Column(
        "secret_digest",
        LargeBinary,
        ForeignKey("source_secrets.digest", ondelete="CASCADE"),
        primary_key=True,
    ),
    belongs_to("source_id", "sources"),
    Column("url", Text, nullable=False),
    Column("signing_key", LargeBinary, nullable=False),  # encrypted
    stamp("heard_at"),
)


# Read these through `histories.counted_answers`: not every row counts.
answers = _fact(
    "answers",
    ("occurred_at", "question", "attempt"),
    Column("question", Text),
    Column("part", Text, nullable=False, server_default=""),
    Column("quiz", Text),
    Column("concept", Text),  # for an answer with no question
    Column("correct", Boolean),  # null: the sender did not say
    Column("occurred_at", Moment, nullable=False),
    Column("attempt", BigInteger, nullable=False),
    Column("result", Text),  # a Canvas result, which later events revise
    Column("revised_at", Moment),
    Column("if_mapped", Boolean, nullable=False, server_default=false()),
    Column("response", Text),  # what the student answered
    Column("to_minute", Boolean, nullable=False, server_default=false()),  # its time may lack the seconds
    # A Grades report or the attempt's score has replaced an event's mark, which `sent_correct` then keeps.
    Column("overruled", Boolean, nullable=False, server_default=false()),
    Column("sent_correct", Boolean),
    # A row of a Grades report whose mark now counts in the event of the same answer.
    Column("merged", Boolean, nullable=False, server_default=false()),
)

Index("answers_weighed_idx", answers.c.enrolment_id, postgresql_where=text("to_minute OR overruled"))

Index(
    "answers_imported_response_idx",
    answers.c.occurred_at,
    postgresql_where=text("event_id IS NULL AND response IS NOT NULL"),
)

Index(
    "answers_unusual_idx",
    answers.c.enrolment_id,
    postgresql_where=text("correct IS NULL OR result IS NOT NULL"),
)

activity = _fact(
    "activity",
    ("occurred_at", "type"),
    Column("type", Text, nullable=False),
    Column("occurred_at", Moment, nullable=False),
    Column("count", Integer, nullable=False, server_default="1"),
)


# A regrade or a retake is a further row: the latest is the one that stands.
scores = _fact(
    "scores",
    ("assessment_id", "occurred_at"),
    belongs_to("assessment_id", "assessments"),
    Column("score", Double),  # null while the work waits for its mark
    Column("max_score", Double, nullable=False),
    Column("occurred_at", Moment, nullable=False),
    Column("to_minute", Boolean, nullable=False, server_default=false()),  # from a Grades report
)

# The scores of events to which a Grades report has given its own. They go back if the report is undone.
replaced_scores = _fact(
    "replaced_scores",
    ("assessment_id", "occurred_at"),
    belongs_to("assessment_id", "assessments"),
    Column("score", Double),
    Column("max_score", Double, nullable=False),
    Column("occurred_at", Moment, nullable=False),
)

attempt_reports = _fact(
    "attempt_reports",
    (),
    Column("quiz", Text, nullable=False),
    Column("attempt", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("score_share", Double),
    Column("occurred_at", Moment, nullable=False),
)

# Changes of role, enrolment and result. A roster has one row for each person, timed only if they left.
standings = _fact(
    "standings",
    (),
    Column("role", Text),
    Column("enrolled", Boolean),
    Column("result", Text),
    Column("membership", Text),  # Canvas enrols a person once for each section
    Column("occurred_at", Moment),
)
