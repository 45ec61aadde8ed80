"""What an event is when it arrives, and what it means once read. Ids are the sender's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from services.core.reach import Terms
from services.core.snapshots import Snapshot

Role = Literal["student", "teacher", "other"]
FinalResult = Literal["pass", "fail", "withdrawn"]
AttemptState = Literal["finished", "abandoned", "needs marking"]
Format = Literal["xapi", "caliper", "canvas", "snapshot", "fetched"]

AS_MARKER = "marked work"  # the membership of someone taken for a teacher, whom a file can correct
NO_COURSE = "no course"  # why an event is rejected
YEARS = range(1971, 2200)
# Something dated further ahead is a mistake, and would stay the latest word whatever came after it.
MAX_AHEAD = timedelta(days=366)
MAX_ATTEMPT_LIMIT = 10_000


class RawEvent(NamedTuple):
    """One event as stored. A resent event has the same time and fingerprint."""

    time: datetime
    fingerprint: bytes
    body: bytes


class Answered(NamedTuple):
    question: str | None
    correct: bool | None  # None when the sender does not say
    part: str = ""  # question + part is the sender's id for one part of a problem
    attempt: int = 0
    quiz: str | None = None
    concept: str | None = None
    result: str | None = None  # a result that later events may revise or retract
    revised_at: datetime | None = None
    if_mapped: bool = False  # it may be a whole quiz, so it counts only if the question map names it
    response: str | None = None


RETRACTION = -1
"""The `attempt` of a record that withdraws every earlier attempt of its result."""


class Activity(NamedTuple):
    type: str


class Scored(NamedTuple):
    assessment: str
    score: float | None  # None while the work waits for its mark
    max_score: float

    @property
    def share_earned(self) -> float:
        """The share of full marks that it has so far, from 0 to 1."""
        return min(max((self.score or 0) / self.max_score, 0), 1)


class AttemptReport(NamedTuple):
    """What one statement shows of a whole quiz attempt. Its answers' verdicts are checked against it."""

    quiz: str
    attempt: int
    state: AttemptState
    score_share: float | None = None  # from 0 to 1


class EnrolmentChange(NamedTuple):
    """A change in someone's place in a course. None leaves that part as it was."""

    role: Role | None = None
    enrolled: bool | None = None
    result: FinalResult | None = None
    membership: str | None = None  # which of several enrolments in the course, as in Canvas's sections


class QuestionTitle(NamedTuple):
    question: str
    name: str | None
    text: str | None = None


class Assessment(NamedTuple):
    """What is said of an assessment. None says nothing of a detail, unless `blanks` names that detail."""

    assessment: str
    name: str | None = None
    url: str | None = None
    due_at: datetime | None = None
    opens_at: datetime | None = None
    closes_at: datetime | None = None
    attempts: int | None = None
    visible: bool | None = None
    blanks: frozenset[str] = frozenset()  # the details for which None means that it has none

    @property
    def terms(self) -> Terms:
        return Terms(self.opens_at, self.closes_at, self.attempts, self.visible)

    @property
    def closes_before_opening(self) -> bool:
        return bool(self.opens_at and self.closes_at and self.closes_at < self.opens_at)


ALL_TERMS = frozenset({"due_at", "opens_at", "closes_at", "attempts", "visible"})
"""The `blanks` of an LMS that states all of an assessment's terms."""


class LearningOutcome(NamedTuple):
    """Ties the id that results carry to the id that an outcomes file carries."""

    outcome: str
    concept: str
    name: str | None


Fact = Answered | Activity | Scored | AttemptReport | EnrolmentChange
Description = QuestionTitle | Assessment | LearningOutcome


@dataclass(slots=True)
class Reading:
    """One event's meaning. With no facts and no rejection, it is of a kind that we have no use for."""

    id: str | None = None
    time: datetime | None = None
    person: str | None = None  # whom the facts are about
    person_name: str | None = None
    alias: str | None = None  # another id of that person
    course: str | None = None
    course_name: str | None = None
    teacher: str | None = None  # someone else whom the event shows to teach the course
    mentions: Sequence[str] = ()  # everyone but `person` whom the event names
    facts: tuple[Fact, ...] = ()
    fact_times: tuple[datetime, ...] = ()  # one for each fact, if they did not all happen at `time`
    descriptions: tuple[Description, ...] = ()
    snapshot: Snapshot | None = None
    prompts_fetch: bool = False  # the LMS's API has more to say of it
    voids: str | None = None
    rejection: str | None = None

    def reject(self, reason: str) -> "Reading":
        """Reject the event. Its people are kept, so that it can be exported and erased with them."""
        return Reading(
            id=self.id, person=self.person, mentions=self.mentions, course=self.course, rejection=reason
        )

    def checked(self) -> "Reading":
        """Rejects facts that have no place to go."""
        if self.facts and not self.person:
            return self.reject("malformed: no usable id for the person")
        if self.facts and not self.course:
            return self.reject(NO_COURSE)
        if (self.facts or self.descriptions) and not self.time:
            return self.reject("malformed: no usable time")
        return self
