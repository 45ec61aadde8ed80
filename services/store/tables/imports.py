"""Imports, and what each one said. What is in force is derived from what survives."""

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    LargeBinary,
    Table,
    Text,
    Uuid,
    false,
    text,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

# Undoing an import deletes its row, and with it all that it said.
imports = Table(
    "imports",
    metadata,
    identity(),
    belongs_to("course_id", "courses", index=True),
    Column("kind", Text, nullable=False),
    Column("file_name", Text),
    Column("rows", BigInteger, nullable=False),
    Column("imported_at", Moment),  # null: before imports were recorded, so it stands for several files
    Column("assessment", Text),  # the one that all its rows are about, if that tells it from other imports
    Column("by_teacher", Boolean, nullable=False, server_default=false()),
    Column("teacher_id", BigInteger, ForeignKey("people.id", ondelete="SET NULL"), index=True),
    Column("finished", Boolean, nullable=False, server_default=true()),
    Column("upload_key", Uuid, unique=True),
)

# One import's answers, activity or scores for one student. A row each would double a large import's time.
imported_rows = Table(
    "imported_rows",
    metadata,
    belongs_to("import_id", "imports", primary_key=True),
    Column("kind", Text, primary_key=True),  # the table of facts that they go to
    Column("student", Text, primary_key=True),  # the id or alias that the file used
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("fields", ARRAY(Text), nullable=False),
    Column("rows", JSON, nullable=False),  # a list of values for each row, in the order of `fields`
    Column("oldest_response_at", Moment),
    Index(
        "imported_rows_responses_idx",
        "oldest_response_at",
        postgresql_where=text("oldest_response_at IS NOT NULL"),
    ),
)

# What the LMS, a teacher and each import last said of one detail. See `store.stated_details`.
stated_details = Table(
    "stated_details",
    metadata,
    belongs_to("course_id", "courses"),
    Column("subject", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("speaker", Text, nullable=False),
    belongs_to("import_id", "imports", nullable=True, index=True),
    belongs_to("enrolment_id", "enrolments", nullable=True, index=True),
    Column("value", JSONB, nullable=False),
    Column("stated_at", Moment, nullable=False),
    Index(
        "stated_details_identity_idx",
        *("course_id", "subject", "key", "detail", "speaker", text("coalesce(import_id, 0)")),
        unique=True,
    ),
    Index("stated_details_alias_idx", "detail", postgresql_where=text("subject = 'alias'")),
)

# A teacher's file, from its preview until it is confirmed or expires.
waiting_uploads = Table(
    "waiting_uploads",
    metadata,
    Column("key", Uuid, primary_key=True),
    belongs_to("course_id", "courses", index=True),
    Column("file_name", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
    stamp("created_at"),
)
