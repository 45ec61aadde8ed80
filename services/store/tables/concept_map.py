"""All that is said of concepts, links and questions. Their tables in `content` are worked out from it."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, false, text
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

# An import keeps its own entries, so that it can be undone. Any other origin has one on each thing.
map_entries = Table(
    "map_entries",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    Column("origin", Text, nullable=False),  # an `Origin`
    belongs_to("import_id", "imports", nullable=True, index=True),
    Column("subject", Text, nullable=False),  # a `Subject`
    Column("key", Text, nullable=False),
    Column("target", Text, nullable=False, server_default=""),
    Column("value", JSONB, nullable=False),
    Column("yielded", Integer, nullable=False, server_default="0"),
    Index("map_entries_thing_idx", "course_id", "subject", "key"),
)

# Concepts that are no longer in force. Sent plans and earlier reviews still name them.
former_concepts = Table(
    "former_concepts",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text),
    Column("url", Text),
    Column("successor", Text),  # the concept that it was merged into
    Column("deleted", Boolean, nullable=False, server_default=false()),  # by a teacher
)

# What each import, and the latest event, says of an outcome. `outcomes` holds the latest of them.
outcome_descriptions = Table(
    "outcome_descriptions",
    metadata,
    belongs_to("source_id", "sources"),
    Column("key", Text, nullable=False),
    belongs_to("import_id", "imports", nullable=True, index=True),
    Column("concept", Text, nullable=False),
    Column("name", Text),
    Column("described_at", Moment, nullable=False),
    Index("outcome_descriptions_idx", "source_id", "key", text("coalesce(import_id, 0)"), unique=True),
)

# What a change in a linked run did to a course, kept until one of its teachers has read it.
map_notices = Table(
    "map_notices",
    metadata,
    identity(),
    belongs_to("course_id", "courses", index=True),
    belongs_to("changed_in", "courses", index=True),
    Column("changes", JSONB, nullable=False),  # a list of `MapChange`
    stamp("created_at"),
)
