"""LTI platforms and keys, channels, and the outbox."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    false,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

lti_platforms = Table(
    "lti_platforms",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("issuer", Text, nullable=False),
    Column("client_id", Text, nullable=False),
    Column("deployment_id", Text),
    Column("auth_url", Text, nullable=False),
    Column("token_url", Text, nullable=False),
    Column("jwks_url", Text, nullable=False),
    Column("origins", ARRAY(Text), nullable=False),
    Column("match_by", Text, nullable=False),
    UniqueConstraint("issuer", "client_id", "deployment_id"),
)

lti_invitations = Table(
    "lti_invitations",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    belongs_to("source_id", "sources"),
    Column("origins", ARRAY(Text), nullable=False),  # the first is the LMS itself
    Column("match_by", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
)

lti_logins = Table(
    "lti_logins",
    metadata,
    Column("state_digest", LargeBinary, primary_key=True),
    Column("nonce", Text, nullable=False),
    belongs_to("platform_id", "lti_platforms"),
    Column("expires_at", Moment, nullable=False, index=True),
)

lti_keys = Table(
    "lti_keys",
    metadata,
    identity(),
    Column("public_key", JSONB, nullable=False),
    Column("secret", LargeBinary, nullable=False),  # the private key, encrypted
    Column("signs_from", Moment, nullable=False),
    Column("expires_at", Moment),  # set once a newer key replaces it
)

# What the latest launch by a teacher said about a course.
lti_courses = Table(
    "lti_courses",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    belongs_to("platform_id", "lti_platforms"),
    Column("link_id", Text, nullable=False),
    Column("roster_url", Text),
    stamp("launched_at"),
    Column("roster_tried_at", Moment),
    Column("roster_error", Text),
)

lti_members = Table(
    "lti_members",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("listed", Boolean),  # on the latest roster; null: never on one
    Column("listed_as_teacher", Boolean, nullable=False, server_default=false()),
    Column("launched_as_teacher", Boolean, nullable=False, server_default=false()),
)

channels = Table(
    "channels",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("secret", LargeBinary, nullable=False),  # encrypted
    Column("earlier_secret", LargeBinary),  # a webhook also signs with this for a while
    stamp("secret_set_at"),
    Column("disabled", Boolean, nullable=False, server_default=false()),
    stamp("ready_at"),  # when it last finished a delivery, or when its pause ends
    UniqueConstraint("source_id", "kind", "url"),
    Index("channels_messenger_idx", "source_id", unique=True, postgresql_where=text("kind <> 'webhook'")),
)

DISPOSABLE = "state = 'sent' AND kind <> 'message'"

deliveries = Table(
    "deliveries",
    metadata,
    identity(),
    belongs_to("channel_id", "channels"),
    belongs_to("course_id", "courses"),
    belongs_to("person_id", "people", nullable=True, index=True),  # whom it is to, or about
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("public_id", Uuid, nullable=False, server_default=func.gen_random_uuid()),
    Column("subject", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("events", ARRAY(BigInteger), nullable=False, server_default="{}"),  # that led to it, for the log
    Column("state", Text, nullable=False, server_default="pending"),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    stamp("due_at"),  # while it is being sent, the end of the lease
    stamp("queued_at"),  # resending starts the period of retries again
    stamp("created_at"),
    Index(
        "deliveries_key_idx", "course_id", "key", "channel_id", text("coalesce(person_id, 0)"), unique=True
    ),
    Index("deliveries_pending_idx", "channel_id", "due_at", "id", postgresql_where=text("state = 'pending'")),
    # One at a time on each channel, as Canvas asks.
    Index("deliveries_sending_idx", "channel_id", unique=True, postgresql_where=text("state = 'sending'")),
    Index("deliveries_disposable_idx", "due_at", postgresql_where=text(DISPOSABLE)),
    Index("deliveries_troubled_idx", "course_id", postgresql_where=text("error IS NOT NULL")),
)

# How far each course's digests have got.
digests = Table(
    "digests",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("plans_until", Moment),
    Column("groups_fingerprint", LargeBinary),
)

digest_choices = Table(
    "digest_choices",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    belongs_to("person_id", "people", primary_key=True, index=True),
    Column("daily", Boolean, nullable=False),
    Column("weekly", Boolean, nullable=False),
)
