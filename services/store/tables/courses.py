"""Sources, their curricula and their courses."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    Double,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

sources = Table(
    "sources",
    metadata,
    identity(),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("canvas_account", Text),  # the root account whose signed events need no secret
    Column("origins", ARRAY(Text), nullable=False, server_default="{}"),  # whose pages may send statements
    stamp("created_at"),
)

# The courses that an operator has named for xAPI statements.
named_courses = Table(
    "named_courses",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("activity", Text, primary_key=True),  # blank for the whole source
    Column("course", Text, nullable=False),
)

source_secrets = Table(
    "source_secrets",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    belongs_to("source_id", "sources"),
    Column("expires_at", Moment),  # set once a newer secret replaces it
    stamp("created_at"),
)

curricula = Table(
    "curricula",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("key", Text),  # null: it serves one course alone
    Column("model_pinned", Boolean, nullable=False, server_default="false"),
    Column("answers_at_training", Integer, nullable=False, server_default="0"),
    UniqueConstraint("source_id", "key"),
)

courses = Table(
    "courses",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    belongs_to("curriculum_id", "curricula", index=True),
    Column("key", Text, nullable=False),
    Column("name", Text),
    Column("starts_on", Date),
    Column("ends_on", Date),
    Column("assumed_start", Date),  # these two are worked out from activity, while it has no dates
    Column("assumed_end", Date),
    Column("timezone", Text, nullable=False, server_default="UTC"),
    Column("chosen_language", Text),  # null: it follows the LMS
    Column("lms_language", Text),
    Column("threshold", Double, nullable=False, server_default="0.5"),
    Column("solver", Text, nullable=False, server_default="search"),
    Column("group_method", Text, nullable=False, server_default="search"),
    Column("locked_levers", ARRAY(Text), nullable=False, server_default="{}"),
    Column("self_service", Boolean, nullable=False, server_default="false"),
    Column("revision", Integer, nullable=False, server_default="0"),
    UniqueConstraint("source_id", "key"),
    CheckConstraint("threshold > 0 AND threshold < 1", name="threshold"),
)
