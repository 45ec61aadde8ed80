"""Pilots, and the arm into which each student was drawn."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, metadata, stamp

pilots = Table(
    "pilots",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("share", Double, nullable=False),
    Column("seed", BigInteger, nullable=False),
    stamp("started_at"),
    Column("ends_at", Moment, nullable=False),
    Column("stopped_at", Moment),
    Column("released", Boolean, nullable=False),  # the plans that waited have been announced
    Column(
        "results", JSONB, nullable=False
    ),  # each a `LookResult`. Only totals, so they outlive the students
    Column("counted_at", Moment),
)

pilot_arms = Table(
    "pilot_arms",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("arm", Text, nullable=False),
    # These two are as they stood at the draw.
    Column("section", Text, nullable=False),
    Column("risk_score", Double),
    stamp("drawn_at"),
)
