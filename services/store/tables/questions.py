"""What the class's answers say about each question and concept, as a worker last counted it."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Date, Double, Integer, Table, Text, false
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from services.store.tables.base import belongs_to, metadata

SECTION_COLUMNS = ("roster_sections", "lms_sections", "lms_section_ids")


def _tally(name: str, *columns: Column[Any]) -> Table:
    """Make a table of counts over students who have the same sections. Null sections mean the whole class."""
    sections: list[Column[Any]] = [Column(each, ARRAY(Text)) for each in SECTION_COLUMNS]
    return Table(name, metadata, belongs_to("course_id", "courses", index=True), *sections, *columns)


question_tallies = _tally(
    "question_tallies",
    Column("question", Text, nullable=False),
    # The fields of a `QuestionTally`.
    *(
        Column(name, Integer, nullable=False)
        for name in ("answers", "right_answers", "paired", "paired_right")
    ),
    *(Column(name, Double, nullable=False) for name in ("rest_sum", "rest_squares", "rest_when_right")),
    Column("wrong_responses", JSONB, nullable=False),  # the commonest, each with its number of students
)

week_tallies = _tally(
    "week_tallies",
    Column("concept", Text, nullable=False),
    Column("question", Text),  # null: the concept as a whole
    Column("students", Integer, nullable=False),
    Column("missed", Integer, nullable=False),
)

# When each course was last counted, and a digest of who was in it and in which sections.
question_checks = Table(
    "question_checks",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("day", Date, nullable=False),
    Column("class_digest", BigInteger, nullable=False),
)

question_flags = Table(
    "question_flags",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("question", Text, primary_key=True),
    Column("kind", Text, nullable=False),  # a `FlagKind`
    Column("evidence", Double, nullable=False),
)

question_choices = Table(
    "question_choices",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("question", Text, primary_key=True),
    Column("cleared", Boolean, nullable=False, server_default=false()),  # it may be set, whatever its flag
    Column("left_out", Boolean, nullable=False, server_default=false()),  # of mastery, and so of practice
)
