"""Channels, the outbox and digests."""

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

from services.store.tables.base import Moment, belongs_to, identity, metadata, stamp

channels = Table(
    "channels",
    metadata,
    identity(),
    belongs_to("source_id", "sources"),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("secret", LargeBinary),  # encrypted; the plugin's channel signs with its site's key instead
    Column("earlier_secret", LargeBinary),  # a webhook also signs with this for a while
    stamp("secret_set_at"),
    Column("disabled", Boolean, nullable=False, server_default=false()),
    stamp("ready_at"),  # when it last finished a delivery, or when its pause ends
    UniqueConstraint("source_id", "kind", "url"),
    Index(
        "channels_messenger_idx", "source_id", "kind", unique=True, postgresql_where=text("kind <> 'webhook'")
    ),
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
    Column("sender", Text),  # the LMS's id of the teacher whom the plugin sends it from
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
