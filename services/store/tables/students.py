"""Tracing models, and the mastery and study plans that they produce."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

tracing_models = Table(
    "tracing_models",
    metadata,
    identity(),
    belongs_to("curriculum_id", "curricula", index=True),
    Column("kind", Text, nullable=False),
    Column("weights", LargeBinary, nullable=False),
    Column(
        "checksum", LargeBinary
    ),  # SHA-256 of the weights; null if an earlier release's worker stored them
    Column("damaged_at", Moment),
    Column("metrics", JSONB, nullable=False),
    Column("in_use", Boolean, nullable=False, server_default=false()),
    Column("promoted_at", Moment),
    stamp("created_at"),
    Index("tracing_models_in_use_idx", "curriculum_id", unique=True, postgresql_where=text("in_use")),
)

# A row for each day with answers; a student's last row is their mastery now.
mastery = Table(
    "mastery",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("day", Date, primary_key=True),
    Column("concepts", JSONB, nullable=False),  # concept -> mastery
    Column("average", Double),  # of those; an earlier day may lack it
    Column("answers", Integer, nullable=False),  # that it rests on
    Column("needs_help", ARRAY(Text), nullable=False),  # the most pressing first
    Column("plans_by_threshold", ARRAY(Integer), nullable=False),  # for each of `THRESHOLD_CHOICES`
)

# An open plan that sets no question on its target, which is its last step.
LACKS_PRACTICE = text("state = 'open' AND advice #>> '{steps,-1,correct_answers}' = '0'")

plans = Table(
    "plans",
    metadata,
    identity(),
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("target", Text, nullable=False),
    Column("state", Text, nullable=False, server_default="open"),  # a `PlanState`
    Column("rank", Integer, nullable=False),
    Column("revision", Integer, nullable=False, server_default="1"),
    Column("model_id", BigInteger, ForeignKey("tracing_models.id")),  # null: the starter's preset weights
    Column("advice", JSONB, nullable=False),
    Column("inputs", JSONB, nullable=False),
    Column("correct_at_opening", Integer, nullable=False),  # answers on the target
    Column("verdict", Text),  # the teacher's latest
    Column("earlier_verdict", Text),  # one that still holds beside it
    Column("set_aside_until", Moment),
    stamp("opened_at"),
    stamp("updated_at"),
    Column("closed_at", Moment),
    Column("assigned_at", Moment),  # the student has had it since, so its steps no longer change
    Column("sent_at", Moment),  # null for one that they took by self-service
    Column("seen_at", Moment),  # when they first opened it
    Column("reviewed", ARRAY(Text), nullable=False, server_default="{}"),  # steps that they ticked by hand
    Column("progress", JSONB(none_as_null=True)),  # a `PlanProgress`
    # A target has at most one plan that the student has, and one that waits for the teacher.
    Index(
        "plans_open_idx",
        "enrolment_id",
        "target",
        text("(assigned_at IS NULL)"),
        unique=True,
        postgresql_where=text("state = 'open'"),
    ),
    Index("plans_without_practice_idx", "enrolment_id", "target", postgresql_where=LACKS_PRACTICE),
)

# A plan as it stood each time that its steps changed.
plan_revisions = Table(
    "plan_revisions",
    metadata,
    belongs_to("plan_id", "plans", primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("model_id", BigInteger, ForeignKey("tracing_models.id")),
    Column("advice", JSONB, nullable=False),
    Column("inputs", JSONB, nullable=False),
    Column("announced", Boolean, nullable=False),
    stamp("created_at"),
)


# Each student's counted answers: how many, and where they were given.
answer_counts = Table(
    "answer_counts",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("answers", Integer, nullable=False),
    Column("unmapped", Integer, nullable=False),
    Column("assessments", ARRAY(Text), nullable=False, server_default="{}"),  # that the answers name
    Column("loose_questions", ARRAY(Text), nullable=False, server_default="{}"),  # of those that name none
)
