"""Raw events, and the facts that come from them or from imports (where `event_id` is null)."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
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

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

events = Table(
    "events",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("occurred_at", Moment, nullable=False),
    Column("fingerprint", Uuid, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("backfill", Boolean, nullable=False, server_default=false()),
    Column("state", Text, nullable=False, server_default="pending"),
    Column("reason", Text),
    stamp("received_at"),
    UniqueConstraint("source_id", "occurred_at", "fingerprint"),
    Index("events_pending_idx", "backfill", "id", postgresql_where=text("state = 'pending'")),
)

people = Table(
    "people",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("key", Text, nullable=False),  # the id that the LMS shows
    Column("name", Text),
    UniqueConstraint("source_id", "key"),
)

aliases = Table(
    "aliases",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("alias", Text, primary_key=True),
    belongs_to("person_id", "people", index=True),
)

erasures = Table(
    "erasures",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("alias_digest", LargeBinary, primary_key=True),
    stamp("erased_at"),
)

enrolments = Table(
    "enrolments",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    belongs_to("person_id", "people", index=True),
    Column("role", Text, nullable=False, server_default="student"),
    Column("joined_at", Moment),
    Column("left_at", Moment),
    Column("result", Text),
    UniqueConstraint("course_id", "person_id"),
)

concepts = Table(
    "concepts",
    metadata,
    belongs_to("curriculum_id", "curricula", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text),
    Column("url", Text),
)

links = Table(
    "links",
    metadata,
    belongs_to("curriculum_id", "curricula", primary_key=True),
    Column("source", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("kind", Text, nullable=False),
)

questions = Table(
    "questions",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text),
    Column("url", Text),
)

question_concepts = Table(
    "question_concepts",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("question", Text, primary_key=True),
    Column("concept", Text, primary_key=True),
)

answers = Table(
    "answers",
    metadata,
    identity(),
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("event_id", BigInteger),
    Column("question", Text),
    Column("concept", Text),  # for an answer with no question
    Column("correct", Boolean, nullable=False),
    Column("occurred_at", Moment, nullable=False),
    Column("attempt", BigInteger, nullable=False, server_default="0"),
    Column("part", Integer, nullable=False, server_default="0"),
)

activity = Table(
    "activity",
    metadata,
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("event_id", BigInteger),
    Column("type", Text, nullable=False),
    Column("occurred_at", Moment, nullable=False),
    Column("count", Integer, nullable=False),
)

assessments = Table(
    "assessments",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    Column("key", Text, nullable=False),
    Column("name", Text),
    Column("due_at", Moment),
    UniqueConstraint("course_id", "key"),
)

scores = Table(
    "scores",
    metadata,
    belongs_to("enrolment_id", "enrolments", index=True),
    belongs_to("assessment_id", "assessments"),
    Column("event_id", BigInteger),
    Column("score", Double, nullable=False),
    Column("max_score", Double, nullable=False),
    Column("occurred_at", Moment, nullable=False),
)
