"""What operators watch: running totals, live workers and the audit log."""

from sqlalchemy import ARRAY, BigInteger, Column, Double, ForeignKey, Index, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import identity, metadata, stamp

totals = Table(
    "totals",
    metadata,
    Column("name", Text, primary_key=True),
    Column("labels", ARRAY(Text), primary_key=True),
    Column("value", Double, nullable=False),
)


workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("queues", ARRAY(Text), nullable=False),
    Column("device", Text, nullable=False),
    stamp("seen_at"),
)

# People are named only by reference, so that erasing one leaves an entry that no longer says who.
audit_log = Table(
    "audit_log",
    metadata,
    identity(),
    stamp("at"),
    Column("actor", Text, nullable=False),
    Column("actor_id", BigInteger, ForeignKey("people.id", ondelete="SET NULL")),
    Column("action", Text, nullable=False),
    Column("source", Text),
    Column("course", Text),
    Column("student_id", BigInteger, ForeignKey("people.id", ondelete="SET NULL")),
    Column("details", JSONB, nullable=False),
    Index("audit_log_at_idx", "at"),
    Index("audit_log_actor_id_idx", "actor_id", postgresql_where=text("actor_id IS NOT NULL")),
    Index("audit_log_student_id_idx", "student_id", postgresql_where=text("student_id IS NOT NULL")),
)
