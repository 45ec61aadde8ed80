"""LTI platforms, our keys, and what launches and rosters have said."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    Column,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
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


# Launches from the plugin's menu, each of which works once.
used_launches = Table(
    "used_launches",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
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
