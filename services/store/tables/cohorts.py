"""Risk models, and each week's risks and groups."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

risk_models = Table(
    "risk_models",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("fingerprint", Text, nullable=False),  # of the training data, the code and the libraries
    Column("pickled", LargeBinary, nullable=False),
    Column("signature", LargeBinary, nullable=False),
    Column("facts", JSON, nullable=False),  # what it learned from, for the model card
    stamp("trained_at"),
    UniqueConstraint("source_id", "fingerprint"),
)

reviews = Table(
    "reviews",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    Column("as_of", Date, nullable=False),
    Column("days", Integer, nullable=False),  # of the course that it saw; one more if it saw part of `as_of`
    Column("shown", Boolean, nullable=False),  # the one that teachers and the API see
    Column("basis", Text, nullable=False),
    Column("model_id", BigInteger, ForeignKey("risk_models.id", ondelete="SET NULL")),
    Column("threshold", Double),
    Column("quality", JSON(none_as_null=True)),
    Column("inputs", Text, nullable=False),  # a cheap summary of what it was made from
    Column("checked_at", Moment, nullable=False),  # data before this has been looked at for newcomers
    Column("followed", Boolean, nullable=False, server_default=false()),  # who kept its plans is known
    UniqueConstraint("course_id", "as_of"),
    Index("reviews_shown_idx", "course_id", unique=True, postgresql_where=text("shown")),
)

# Members are found through `risks`, so that erasing a student leaves nothing of them here.
review_groups = Table(
    "review_groups",
    metadata,
    belongs_to("review_id", "reviews", primary_key=True),
    Column("number", Integer, primary_key=True),  # the same from week to week within a course
    Column("position", Integer, nullable=False),
    Column("details", JSON, nullable=False),  # the facts of a `Group`
)

risks = Table(
    "risks",
    metadata,
    belongs_to("review_id", "reviews", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True, index=True),
    Column("risk", Double),
    Column("at_risk", Boolean, nullable=False),
    Column("reasons", JSON, nullable=False),  # the facts of each `Reason`
    Column("plan", JSON(none_as_null=True)),  # the facts of a `WeeklyPlan`
    Column("group_number", Integer),
    Column("added_on", Date),  # for a student who became at risk after the review
    Column("follow_up", Text),  # "kept", "others" or "left", once the plan's weeks are over
    Column("score", Double),  # orders the class, even where `risk` is null
    Column("personal_plan", JSON(none_as_null=True)),  # the facts of a `PersonalPlan`
)
