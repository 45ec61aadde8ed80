"""What students write to their teachers."""

from sqlalchemy import BigInteger, Column, ForeignKey, Table, Text

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

# A reply to a note, or else "I'm stuck" on a plan.
replies = Table(
    "replies",
    metadata,
    identity(),
    belongs_to("enrolment_id", "enrolments", index=True),
    Column("plan_id", BigInteger, ForeignKey("plans.id", ondelete="SET NULL"), index=True),
    Column("note_key", Text),  # unlike a note's id, its key outlives a merge of two records that both got it
    Column("text", Text, nullable=False),  # may be empty for "I'm stuck"
    stamp("created_at"),
    Column("dealt_with_at", Moment),  # by the teacher's button. Writing back needs no mark
)
