"""Imports, and what each one said. What is in force is derived from the statements that survive."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Table, Text, false, true

from services.store.tables.base import Moment, belongs_to, identity, metadata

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
)
