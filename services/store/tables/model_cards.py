"""The figures of a large course's model card, which take too long to count while a teacher waits."""

from sqlalchemy import Column, Table
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import belongs_to, metadata, stamp

model_cards = Table(
    "model_cards",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("figures", JSONB, nullable=False),  # only totals
    stamp("counted_at"),
)
