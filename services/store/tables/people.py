"""People, the ids that they go by, their places in courses, and the secrets that let them in."""

from sqlalchemy import (
    Boolean,
    Column,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    case,
    false,
    func,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

api_tokens = Table(
    "api_tokens",
    metadata,
    identity(),
    Column("name", Text, nullable=False, unique=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    belongs_to("source_id", "sources", nullable=True),  # null: every source
    stamp("created_at"),
)


page_links = Table(
    "page_links",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    belongs_to("course_id", "courses"),
    belongs_to("person_id", "people", nullable=True, index=True),  # null: an operator's link
    Column("role", Text, nullable=False),  # teacher or student
    Column("expires_at", Moment, nullable=False, index=True),
)


people = Table(
    "people",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("key", Text, nullable=False),  # the id that the LMS shows
    Column("name", Text),
    Column("opted_out_at", Moment),  # while it is set, they get no plan or risk, and nothing trains on them
    UniqueConstraint("source_id", "key"),
)


aliases = Table(
    "aliases",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("alias", Text, primary_key=True),
    belongs_to("person_id", "people", index=True),
)


erasures = Table(
    "erasures",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("alias_digest", LargeBinary, primary_key=True),
    stamp("erased_at"),
)


# `role`, `left_at` and `result` are derived from standings. `joined_at` is the earliest sign of the
# person in the course, or null once a roster lists them.
enrolments = Table(
    "enrolments",
    metadata,
    identity(),
    belongs_to("course_id", "courses"),
    belongs_to("person_id", "people", index=True),
    Column("role", Text, nullable=False, server_default="student"),
    Column("joined_at", Moment),
    Column("left_at", Moment),
    Column("result", Text),
    Column("roster_name", Text),  # from a teacher's file, so for this course alone
    Column("roster_key", Text),  # the id or alias by which a teacher's file first named them
    # A teacher's file can name any id. Until the LMS or an operator agrees, it opens nothing of the person.
    Column("confirmed", Boolean, nullable=False, server_default=true()),
    Column("roster_sections", ARRAY(Text), nullable=False, server_default="{}"),
    Column("lms_sections", ARRAY(Text), nullable=False, server_default="{}"),
    Column("lms_section_ids", ARRAY(Text), nullable=False, server_default="{}"),
    Column("own_sections_only", Boolean, nullable=False, server_default=false()),  # the LMS limits them
    Column("last_active_at", Moment),  # derived from answers and activity
    UniqueConstraint("course_id", "person_id"),
)


KEY_IN_COURSE = case((enrolments.c.confirmed, people.c.key), else_=enrolments.c.roster_key)


NAME_IN_COURSE = func.coalesce(enrolments.c.roster_name, case((enrolments.c.confirmed, people.c.name))).label(
    "name"
)
