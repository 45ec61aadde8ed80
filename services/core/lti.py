"""LTI platforms, and what they tell us."""

from dataclasses import dataclass
from enum import StrEnum

from services.core.readings import Role
from services.core.records import LmsSections, SourceKind

SUBJECT_PREFIX = "lti:"
"""A person's LTI subject is one of their aliases, under this prefix."""


class MatchBy(StrEnum):
    """What a source's events call a person."""

    ID = "id"
    USERNAME = "username"
    EMAIL = "email"


@dataclass(frozen=True)
class Registration:
    issuer: str
    client_id: str
    deployment_id: str | None  # None accepts any, and the first launch may then pin one
    auth_url: str
    token_url: str
    jwks_url: str


@dataclass(frozen=True)
class Platform(Registration):
    id: int
    source_id: int
    source: str
    kind: SourceKind
    origins: list[str]  # where the LMS is: these may frame our pages, and serve rosters
    match_by: MatchBy


@dataclass(frozen=True)
class Participant:
    subject: str
    key: str | None  # their id in events, if the platform told us
    aliases: tuple[str, ...]
    name: str | None
    role: Role
    sections: LmsSections | None = None


@dataclass(frozen=True)
class Launch:
    participant: Participant
    course: str  # its id in events
    course_name: str | None
    link_id: str
    roster_url: str | None
    language: str | None = None  # in which the LMS is showing the course
