"""Sources, courses and jobs, as the layers pass them around."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from services.core.language import ENGLISH, choose_language

GroupMethod = Literal["search", "paper"]


class SourceKind(StrEnum):
    MOODLE = "moodle"
    OPENEDX = "openedx"
    CANVAS = "canvas"
    XAPI = "xapi"
    CALIPER = "caliper"


@dataclass(frozen=True)
class Source:
    id: int
    name: str
    kind: SourceKind


@dataclass(frozen=True)
class LmsSections:
    """What the LMS says of one person's sections in a course."""

    names: tuple[str, ...]
    ids: tuple[str, ...]  # not always in the order of the names
    limited: bool | None = None  # they may see only the people in these sections; None if it does not say


@dataclass(frozen=True)
class SectionLimit:
    """The sections to which the LMS limits a tutor. With none, the tutor sees nobody."""

    names: tuple[str, ...]
    ids: tuple[str, ...]  # the LMS's own


@dataclass(frozen=True)
class Course:
    id: int
    source_id: int
    curriculum_id: int
    key: str  # the id that the LMS shows
    name: str | None
    starts_on: date | None
    ends_on: date | None
    timezone: str
    threshold: float
    solver: str
    group_method: GroupMethod
    locked_levers: list[str]
    self_service: bool  # students see their own plans, unsent
    revision: int  # rises with every change to the contents, model or settings behind its plans
    assumed_start: date | None = None  # worked out from its activity, while it has no dates
    assumed_end: date | None = None
    chosen_language: str | None = None  # by a teacher or an operator
    lms_language: str | None = None  # the LMS's code for the course's language, or else the site's
    # These two are not stored. They say whom the teacher who has opened its pages has in view.
    sections: tuple[str, ...] | None = None  # a tutor's own, or the one chosen; None for everyone
    section_limit: SectionLimit | None = None

    @property
    def language(self) -> str:
        """The language of its notes, and of its pages for anyone whose own we do not know or have."""
        return choose_language(self.chosen_language, self.lms_language)

    @property
    def review_dates(self) -> tuple[date, date] | None:
        """The first and last day for the weekly review: the course's own, or else the assumed ones."""
        if self.starts_on and self.ends_on:
            return self.starts_on, self.ends_on
        return (self.assumed_start, self.assumed_end) if self.assumed_start and self.assumed_end else None

    @property
    def sql_timezone(self) -> str:
        """The zone for PostgreSQL, which without the colon takes "CET" for an offset with no summer time."""
        return f":{self.timezone}"

    @property
    def is_limited(self) -> bool:
        return self.section_limit is not None

    def visible_sections(self, names: Iterable[str]) -> tuple[str, ...]:
        """Sort the names of sections, leaving out repeats and those beyond a tutor's limit."""
        limit = self.section_limit
        return sort_sections(name for name in names if not limit or name in limit.names)


def sort_sections(names: Iterable[str]) -> tuple[str, ...]:
    """Sort names without repeats, and with "Lab 2" before "Lab 10"."""
    return tuple(sorted(set(names), key=natural_order))


def natural_order(name: str) -> tuple[str, str]:
    """Make a key under which "Week 2" comes before "Week 10"."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name.casefold()), name


@dataclass(frozen=True)
class Visitor:
    """Whoever opened a course's pages."""

    course: Course
    person_id: int | None  # None: they came by an operator's link
    frame_ancestors: Sequence[str]  # the LMS origins that may show the pages in a frame
    language: str = ENGLISH


class WorkKind(StrEnum):
    """The kinds of pending work. Events and deliveries wait in their own tables, and the rest in `jobs`."""

    INTERPRET = "interpret"
    REPLAN = "replan"
    FOLLOW_CLASS = "follow_class"
    CHECK_QUESTIONS = "check_questions"
    SUGGEST = "suggest"
    TRACE = "trace"
    EXPLAIN = "explain"
    SIZE = "size"
    TRAIN_TRACING = "train_tracing"
    WEEKLY = "weekly"
    ROSTER = "roster"
    FETCH = "fetch"
    DELIVER = "deliver"


@dataclass(frozen=True)
class JobOptions:
    """How a student's job is to be run. Two requests for one student get the most that either asks."""

    background: bool  # it waits until no live work does
    announce: bool  # its plans are news, for webhooks and digests
    redraw: bool  # earlier points of the mastery timeline are out of date too


LIVE = JobOptions(background=False, announce=True, redraw=False)
"""For an answer that has just been given, or a teacher's choice about one student."""

REWRITE = JobOptions(background=True, announce=False, redraw=True)
"""For a past that now reads differently: after an import, a replay, a new map or a new model."""

REFRESH = JobOptions(background=True, announce=False, redraw=False)
"""For a change in what can be set, which leaves mastery as it was."""


@dataclass(frozen=True)
class Job:
    id: int
    course_id: int
    enrolment_id: int | None
    options: JobOptions
    payload: Any
    events: list[int]  # the live events that it answers to


class JobRequest(NamedTuple):
    options: JobOptions
    payload: Any = None
    events: Sequence[int] = ()
