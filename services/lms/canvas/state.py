"""What is kept of a Canvas course from one fetch to the next. It names nobody."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from pydantic import BaseModel

from services.core.readings import LearningOutcome
from services.lms.canvas.client import RefusedError, Resource

KEPT_FOR = timedelta(days=1)  # what no poll shows a change in


class QuestionWording(BaseModel):
    name: str | None = None
    text: str | None = None


class QuizQuestion(BaseModel):
    """A Classic Quiz's own copy of a question, which is what its marks name."""

    question: str | None = None  # None if Canvas would not say
    points: float | None = None
    group: str | None = None
    is_marked_by_hand: bool = False
    is_listed: bool = False  # rather than drawn from a bank, or since taken out


class QuizGroup(BaseModel):
    points: float | None = None  # for each of its questions, whatever they say themselves
    bank: str | None = None


class QuizContents(BaseModel):
    version: str = ""
    read_at: datetime | None = None
    can_be_listed: bool = True
    copies: dict[str, QuizQuestion] = {}
    groups: dict[str, QuizGroup] = {}


class Bank(BaseModel):
    title: str | None = None  # None for one that Canvas made for unsorted questions
    questions: list[str] = []


class PageContents(BaseModel):
    text: str = ""
    is_for_all: bool = False
    opens_at: datetime | None = None
    closes_at: datetime | None = None


class Report(BaseModel):
    """A quiz whose marks come only in a report that Canvas must first make."""

    is_wanted: bool = False
    is_being_made: bool = False
    is_past: bool = True  # its first report will hold attempts from before the course was connected
    asked_at: datetime | None = None
    job: str | None = None  # which is making it
    file: str | None = None  # which was read last
    problem: str | None = None
    questions: dict[str, str | None] = {}  # those that a New Quiz's showed, each with its bank's title

    def begin(self, now: datetime) -> None:
        self.is_wanted, self.is_being_made, self.asked_at = False, True, now


class CourseState(BaseModel):
    connected_at: datetime | None = None
    terms: str = ""  # a digest of what students could open, when all their work was last read
    full_read_at: datetime | None = None
    next_page: str | None = None  # of a full read that is under way
    has_past: bool = False  # the first full read has ended
    members_read_at: datetime | None = None
    banks_read_at: datetime | None = None
    pages_read_at: datetime | None = None
    polled_at: datetime | None = None
    recent_work: set[str] = set()  # digests of the submissions that the next poll will list again
    active_at: datetime | None = None  # when work was last handed in or marked
    wordings: dict[str, QuestionWording] = {}  # by question
    quizzes: dict[str, QuizContents] = {}  # by Classic Quiz
    banks: dict[str, Bank] = {}
    outcomes: dict[str, list[LearningOutcome]] = {}  # by the bank that is aligned with them
    pages: dict[str, PageContents] = {}  # by the last part of their address
    reports: dict[str, Report] = {}  # by assessment
    problems: dict[str, str] = {}  # by resource

    @contextmanager
    def if_allowed(self, resource: Resource, otherwise: str) -> Iterator[None]:
        """Do without something that Canvas refuses, and note what is then lacking."""
        try:
            yield
        except RefusedError as error:
            self.problems[resource.name] = f"{error} {otherwise}"
