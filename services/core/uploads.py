"""What a file holds. A time with a ZoneInfo was written with no zone, and is in the course's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from services.core.language import _, ngettext
from services.core.readings import YEARS, Assessment, FinalResult, LearningOutcome, Role
from services.core.records import LmsSections

LinkKind = Literal["prerequisite", "related", "none"]  # "none" removes a link
OmittedUnit = Literal["rows", "columns", "cells"]
MAX_COURSE_YEARS = 10  # the weekly review holds a cell for each student and day


class Named(NamedTuple):
    """A concept or a question."""

    id: str
    name: str | None = None
    url: str | None = None


class AnswerRow(NamedTuple):
    student: str
    time: datetime
    question: str
    correct: bool
    quiz: str | None = None
    response: str | None = None
    to_minute: bool = False  # its time may lack the seconds


class ActivityRow(NamedTuple):
    student: str
    time: datetime
    type: str
    total: int


class ScoreRow(NamedTuple):
    student: str
    time: datetime
    assessment: str
    score: float
    max_score: float


class StoredScore(NamedTuple):
    student: str
    time: datetime
    assessment: str
    score: float | None  # None while the work waits for its mark
    max_score: float
    from_lms: bool  # an event or a Grades report gave it, with its real time


class Member(NamedTuple):
    id: str
    name: str | None = None
    role: Role | None = None
    left: datetime | None = None
    result: FinalResult | None = None
    aliases: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()  # from a file
    lms_sections: LmsSections | None = None


class CourseRow(NamedTuple):
    start: date
    end: date
    name: str | None
    curriculum: str | None
    timezone: str | None


def fault_in_dates(start: date, end: date) -> str | None:
    if start.year not in YEARS or end.year not in YEARS:
        return _("the years must lie between %(first)s and %(last)s", first=YEARS[0], last=YEARS[-1])
    if end <= start:
        return _("the last day must come after the first")
    if (end - start).days > 366 * MAX_COURSE_YEARS:
        return ngettext(
            "a course lasts at most %(count)s year",
            "a course lasts at most %(count)s years",
            MAX_COURSE_YEARS,
        )
    return None


@dataclass(frozen=True)
class Omission:
    """The rows, columns or cells of a file that were not taken for one reason."""

    reason: str  # in the reader's language
    count: int
    examples: Sequence[str]  # the first few, as the file names them
    unmatched: bool = False  # they name a person or a thing that the course does not know
    unit: OmittedUnit = "rows"


@dataclass
class Upload:
    rows: int
    kind: str = ""  # what the file was read as
    left_out: Sequence[Omission] = ()
    ignored_columns: Sequence[str] = ()
    concepts: Sequence[Named] = ()
    concept_descriptions: Mapping[str, str] = field(default_factory=dict)
    links: Mapping[tuple[str, str], LinkKind] = field(default_factory=dict)
    outcomes: Sequence[LearningOutcome] = ()
    questions: Sequence[Named] = ()
    question_map: Sequence[tuple[str, str | None]] = ()  # a question with no concept becomes unmapped
    question_texts: Mapping[str, str] = field(default_factory=dict)
    assessments_of: Mapping[str, Collection[str]] = field(default_factory=dict)  # by question
    assessments: Sequence[Assessment] = ()
    assessment_lines: Mapping[str, int] = field(default_factory=dict)
    shows_assessments: bool = False  # those that are not known to be hidden
    from_question_bank: bool = False  # so the names are the ones that Moodle's events carry
    from_grades_report: bool = False  # so its marks are Moodle's own, and its times lack the seconds
    answers: Sequence[AnswerRow] = ()
    answer_details: Sequence[str] = ()  # the optional fields of AnswerRow that the file speaks for
    activity: Sequence[ActivityRow] = ()
    scores: Sequence[ScoreRow] = ()
    due_dates: Mapping[str, datetime] = field(default_factory=dict)
    roster: Sequence[Member] = ()
    roster_columns: Sequence[str] = ()  # those of role, left, result and section that the file speaks for
    course: CourseRow | None = None
    by_teacher: bool = False  # so it must not reach beyond their course

    @property
    def skipped_rows(self) -> int:
        return sum(each.count for each in self.left_out if each.unit == "rows")


def is_local(time: datetime | None) -> bool:
    return time is not None and isinstance(time.tzinfo, ZoneInfo)
