"""What a course is made of: concepts, their links, questions and assessments."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    Column,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

# Linked runs have the same concepts and names, and each has its own addresses.
concepts = Table(
    "concepts",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text),
    Column("url", Text),
    Column("suggested", Boolean, nullable=False, server_default=false()),
    Column("url_suggested", Boolean, nullable=False, server_default=false()),
    Column("description", Text),
)


links = Table(
    "links",
    metadata,
    belongs_to("curriculum_id", "curricula", primary_key=True),
    Column("source", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("kind", Text, nullable=False),
)


questions = Table(
    "questions",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text),
    Column("url", Text),
    Column("text", Text),
    Column("text_imported", Boolean, nullable=False, server_default=false()),  # so events leave it
    # What events say, which `name` and `text` hold unless an entry says otherwise.
    Column("event_name", Text),
    Column("event_text", Text),
    Column("text_stated_at", Moment),
    Column("in_bank", Boolean, nullable=False, server_default=false()),  # named by a question bank export
    Column("same_as", Text),  # the mapped question that this one is a later version of
    Column("concepts", ARRAY(Text)),  # a copy from question_concepts, of its own or those of `same_as`
    Column("concepts_from", Text),  # their `Origin`
)


question_concepts = Table(
    "question_concepts",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("question", Text, primary_key=True),
    Column("concept", Text, primary_key=True),
    Column("origin", Text, nullable=False),
)


# The assessments that each question is in. They stand in for the concepts of a question that has none.
quiz_questions = Table(
    "quiz_questions",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("quiz", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("placed_by", ARRAY(Text), nullable=False, server_default="{}"),  # each a `placements.Origin`
    Index("quiz_questions_question_idx", "course_id", "question"),
)


# What a teacher took out of an assessment, so that an earlier answer does not put it back.
removed_questions = Table(
    "removed_questions",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("quiz", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("removed_at", Moment, nullable=False),
)


assessed_outcomes = Table(
    "assessed_outcomes",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("outcome", Text, primary_key=True),
)


# Canvas results name an outcome by its id, and outcome files by its vendor_guid.
outcomes = Table(
    "outcomes",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("concept", Text, nullable=False),
    Column("name", Text),
    Column("described_at", Moment, nullable=False),
)


assessments = Table(
    "assessments",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    Column("key", Text, nullable=False),
    Column("name", Text),
    Column("due_at", Moment),
    Column("due_stated_at", Moment),  # by an event; null with a due date: imported, so events leave it
    Column("local_time", Boolean, nullable=False, server_default=false()),
    Column("url", Text),
    # Its terms. Null means that nothing is known, and unlimited attempts.
    Column("opens_at", Moment),
    Column("closes_at", Moment),
    Column("attempts", Integer),
    Column("visible", Boolean),
    stamp("clock_checked_at"),  # plans have followed any opening or closing before this
    UniqueConstraint("course_id", "key"),
)

# The assessments and questions that the class has come to.
class_progress = Table(
    "class_progress",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("assessments", ARRAY(Text), nullable=False),
    Column("questions", ARRAY(Text), nullable=False),
)
