"""The LMS sites whose API is read with a token, and how far each of their courses has been fetched."""

from sqlalchemy import ARRAY, Boolean, Column, Double, Integer, LargeBinary, Table, Text, true
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, metadata, stamp

lms_connections = Table(
    "lms_connections",
    metadata,
    belongs_to("source_id", "sources", primary_key=True),
    Column("url", Text, nullable=False),
    Column("token", LargeBinary, nullable=False),  # encrypted
    Column("accounts", ARRAY(Text), nullable=False),
    Column("courses", ARRAY(Text), nullable=False),
    Column("pass_mark", Double),
    stamp("connected_at"),
    stamp("paused_until"),
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("error", Text),  # why it was paused
    Column("listing_error", Text),
)

course_fetches = Table(
    "course_fetches",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("chosen", Boolean, nullable=False, server_default=true()),  # in the latest list of courses
    Column("state", JSONB),  # the fetcher's own
    Column("due_at", Moment),  # null: never again, unless an event prompts it
    Column("fetched_at", Moment),  # when a turn last read all that there was
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("error", Text),
    Column("problems", ARRAY(Text), nullable=False, server_default="{}"),
)

# The students whose work an event has said is new.
fetch_prompts = Table(
    "fetch_prompts",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    stamp("prompted_at"),
)
