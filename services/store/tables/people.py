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
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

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
    Column("name", Text),  # the latest from an operator's roster or the LMS
    Column("lms_name", Text),
    Column("lms_named_at", Moment),  # null if only an event gave it, which outranks no roster
    Column("opted_out_at", Moment),  # while it is set, they get no plan or risk, and nothing trains on them
    UniqueConstraint("source_id", "key"),
)


aliases = Table(
    "aliases",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("alias", Text, primary_key=True),
    belongs_to("person_id", "people", index=True),
    Column("lms_owner", Text),  # the id that the LMS tied it to, which stands if no file gives it an owner
    Column("merged", JSONB),  # the person whom a file's alias merged in: see `merging.describe_merge`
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
    Column("lms_seen_at", Moment),  # the earliest sign of them in an event, a snapshot or a launch
    Column("roster_role", Text),  # from a file, so it counts only where the LMS and teachers give none
    Column("roster_name", Text),  # from a teacher's file, so for this course alone
    Column("roster_key", Text),  # the id or alias by which a teacher's file first named them
    # A teacher's file can name any id. Until the LMS or an operator agrees, it opens nothing of the person.
    Column("confirmed", Boolean, nullable=False, server_default=true()),
    Column("roster_sections", ARRAY(Text), nullable=False, server_default="{}"),
    Column("lms_sections", ARRAY(Text), nullable=False, server_default="{}"),
    Column("lms_section_ids", ARRAY(Text), nullable=False, server_default="{}"),
    Column("own_sections_only", Boolean, nullable=False, server_default=false()),  # the LMS limits them
    Column("lms_language", Text),  # in which the LMS shows them this course
    Column("last_active_at", Moment),  # derived from answers and activity
    UniqueConstraint("course_id", "person_id"),
)


KEY_IN_COURSE = case((enrolments.c.confirmed, people.c.key), else_=enrolments.c.roster_key)


NAME_IN_COURSE = func.coalesce(enrolments.c.roster_name, case((enrolments.c.confirmed, people.c.name))).label(
    "name"
)
