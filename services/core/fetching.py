"""Fetching a course from an LMS's API: what a fetcher is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from services.core.readings import (
    Activity,
    Answered,
    Assessment,
    EnrolmentChange,
    LearningOutcome,
    QuestionTitle,
    Scored,
)
from services.core.snapshots import SnapshotDetails, SnapshotKind


@dataclass(frozen=True)
class LmsAccount:
    url: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class CourseChoice:
    """The courses that an operator has asked for. With none named, all that the token manages."""

    accounts: tuple[str, ...] = ()
    courses: tuple[str, ...] = ()


@dataclass(frozen=True)
class KnownMember:
    section_ids: tuple[str, ...]
    memberships: tuple[str, ...]  # the LMS's ids of their enrolments in the course
    events_from: datetime | None = None  # when events first told of their activity


@dataclass(frozen=True)
class FetchOrder:
    """What a fetcher is told of a course."""

    course: str
    state: Any  # as its last part left it; None at first
    members: Mapping[str, KnownMember]
    students: frozenset[str]  # those whose work events have said is new
    pass_mark: float | None  # a percentage
    connected_at: datetime  # when the token was given; what was refused before then may now be allowed


@dataclass(frozen=True)
class FetchedSnapshot:
    """How one thing is now. It is stored as an event, so its fields may only be added to."""

    kind: SnapshotKind
    thing: str  # tells it from the person's, or the course's, other things of its kind
    person: str | None = None
    person_name: str | None = None
    alias: str | None = None
    outranks: tuple[str, ...] = ()  # the assessments in which it replaces what events and files have said
    answers: tuple[tuple[datetime, Answered], ...] = ()
    scores: tuple[tuple[datetime, Scored], ...] = ()
    activity: tuple[tuple[datetime, Activity], ...] = ()
    standing: EnrolmentChange | None = None
    standing_since: datetime | None = None  # None: since it was first seen
    assessments: tuple[Assessment, ...] = ()
    questions: tuple[QuestionTitle, ...] = ()
    outcomes: tuple[LearningOutcome, ...] = ()
    details: SnapshotDetails | None = None

    @property
    def is_empty(self) -> bool:
        """Whether it only says that there is no such thing."""
        return self == FetchedSnapshot(self.kind, self.thing, self.person)


@dataclass(frozen=True)
class FetchedPart:
    """Snapshots that are stored together with the state from which fetching goes on."""

    snapshots: tuple[FetchedSnapshot, ...]
    state: Any  # JSON, which names nobody
    problems: tuple[str, ...]  # what could not be read, in words for an operator
    next_in: timedelta | None  # until the next fetch if this part is the last; None for never
    is_past: bool = False  # it is no news
    has_served_prompts: bool = False  # the work of the order's students has been read
    may_pause: bool = False  # nobody is waiting for what follows it
