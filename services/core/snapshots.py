"""What an LMS says of how one thing is now. Its latest snapshot of a thing replaces every earlier one."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

ENTRY_PREFIX = "entry-"  # keeps a bank entry's id apart from the ids of its versions


class SnapshotKind(StrEnum):
    COURSE = "course"
    QUESTION = "question"
    MEMBER = "member"
    ACCESS = "access"
    ATTEMPT = "attempt"
    PRACTICE = "practice"
    GRADES = "grades"
    ACTIVITY = "activity"  # its item is a day, counted from 1970


@dataclass(frozen=True)
class OutlinedAssessment:
    key: str
    name: str | None
    visible: bool
    questions: tuple[str, ...]  # with those that it could draw at random


@dataclass(frozen=True)
class CoursePage:
    """Something to read or watch."""

    key: str
    name: str
    url: str
    text: str  # the start of it
    visible: bool
    restricted: bool

    @property
    def is_for_all(self) -> bool:
        return self.visible and not self.restricted

    def can_be_opened(self, access: "StudentAccess | None") -> bool:
        return self.is_for_all if access is None else self.visible and self.key not in access.unavailable


@dataclass(frozen=True)
class CourseOutline:
    name: str | None
    dates: tuple[date, date] | None  # the first and last day
    timezone: str
    assessments: tuple[OutlinedAssessment, ...]
    pages: tuple[CoursePage, ...] = ()
    language: str | None = None


@dataclass(frozen=True)
class BankQuestion:
    key: str
    name: str | None
    categories: tuple[str, ...]  # outermost first; empty if nobody has sorted it into one
    versions: tuple[str, ...]  # the ids that other senders and exports know it by, oldest first
    outcomes: tuple[tuple[str, str | None], ...] = ()  # the id and name of each that it is aligned with


@dataclass(frozen=True)
class Membership:
    joined_at: datetime | None
    groups: tuple[str, ...]
    group_ids: tuple[str, ...]
    own_groups_only: bool | None  # Moodle keeps them from seeing other groups; None if it does not say
    language: str | None = None


@dataclass(frozen=True)
class OwnTerms:
    """An assessment's terms with one student's overrides. None means that there is no such date or limit."""

    assessment: str
    opens_at: datetime | None
    due_at: datetime | None
    closes_at: datetime | None
    attempts: int | None
    attempts_used: int
    has_unfinished_attempt: bool
    can_review: bool  # they have a finished attempt, and may see its right answers


@dataclass(frozen=True)
class StudentAccess:
    unavailable: tuple[str, ...]  # the assessments and material that are hidden or restricted for them
    terms: tuple[OwnTerms, ...]
    practice: tuple[str, ...]  # the questions that the LMS lets them practise
    excused: tuple[str, ...] = ()  # the assessments that are not assigned to them, or that they are let off
    due_dates: tuple[tuple[str, datetime], ...] = ()  # their own, for assessments that are not in `terms`

    def due_from(self, moment: datetime) -> set[str]:
        """Find the assessments that are known to be due for them at this moment or later."""
        dates = [*self.due_dates, *((own.assessment, own.due_at) for own in self.terms)]
        return {assessment for assessment, due_at in dates if due_at and due_at >= moment}


SnapshotDetails = CourseOutline | BankQuestion | Membership | StudentAccess


class Snapshot(NamedTuple):
    """The thing that an event is a snapshot of, beside the event's course and person."""

    kind: SnapshotKind
    item: int
    assessments: tuple[str, ...] = ()  # those in which it outranks other senders and imports
    details: SnapshotDetails | None = None  # what it says that is neither a fact nor a description


@dataclass(frozen=True)
class PluginSite:
    """The Moodle that a source's plugin runs in."""

    url: str
    signing_key: str
