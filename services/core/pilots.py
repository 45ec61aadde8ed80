"""A pilot with a comparison group: its terms, what it measures, and what it found."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING

from services.core.errors import FieldError
from services.core.language import _

if TYPE_CHECKING:
    from pandas import DataFrame

DEFAULT_WAIT_WEEKS = 8
MIN_WAIT_WEEKS, MAX_WAIT_WEEKS = 2, 52
MIN_STUDENTS_IN_ARM = 10  # for an interval. Smaller classes still count when pilots are pooled


class Arm(StrEnum):
    NOW = "now"
    LATER = "later"


class PilotOutcome(StrEnum):
    ANSWERS = "answers"
    WORK = "work"
    PASSING = "passing"

    @property
    def label(self) -> str:
        return {
            PilotOutcome.ANSWERS: _("Graded questions right at the first attempt"),
            PilotOutcome.WORK: _("Work handed in"),
            PilotOutcome.PASSING: _("Passing the course"),
        }[self]


class Look(StrEnum):
    """The times at which the arms are compared. Passing has only the final one, once results are in."""

    HALFWAY = "halfway"
    FINAL = "final"


@dataclass(frozen=True)
class Pilot:
    course_id: int
    share: float  # of the students, who wait
    seed: int
    started_at: datetime
    ends_at: datetime  # when the wait is over
    stopped_at: datetime | None  # when somebody ended the wait early

    @property
    def is_running(self) -> bool:
        return self.stopped_at is None and datetime.now(UTC) < self.ends_at

    @property
    def is_void(self) -> bool:
        """Whether it was stopped before anyone could see a result, so that another may take its place."""
        return self.stopped_at is not None and self.stopped_at < self.time_of(Look.HALFWAY)

    @property
    def is_before_first_look(self) -> bool:
        return datetime.now(UTC) < self.time_of(Look.HALFWAY)

    def time_of(self, look: Look) -> datetime:
        return self.ends_at if look is Look.FINAL else self.started_at + (self.ends_at - self.started_at) / 2


def check_terms(share: float, weeks: int) -> None:
    if not 0 < share < 1:
        raise FieldError({"share": _("The share that waits must be over 0 and under 1, such as 0.5.")})
    if not MIN_WAIT_WEEKS <= weeks <= MAX_WAIT_WEEKS:
        fault = _("The wait must be %(least)s to %(most)s weeks.", least=MIN_WAIT_WEEKS, most=MAX_WAIT_WEEKS)
        raise FieldError({"weeks": fault})


@dataclass(frozen=True)
class ClassRecord:
    """What some students did. A `day` counts from the pilot's start, and `student` from 0 to `size`.

    `asked_on` is the day on which a plan first set that question or assessment as new practice, or NaN.
    """

    size: int
    answers: "DataFrame"  # first attempts: student, question, assessment, day, right, graded, asked_on
    work: "DataFrame"  # first hand-ins: student, assessment, day, mark (0 to 1, or NaN), graded, asked_on
    activity: "DataFrame"  # before the start: student, day, count


@dataclass(frozen=True)
class ArmDifference:
    """How much better the `now` arm did on one outcome, adjusted, on a scale from 0 to 1."""

    effect: float
    variance: float
    degrees_of_freedom: float
    students_now: int
    students_later: int
    mean_later: float

    @property
    def students(self) -> int:
        return self.students_now + self.students_later


@dataclass(frozen=True)
class LookResult:
    outcome: PilotOutcome
    look: Look
    difference: ArmDifference | None  # None: there was nothing to compare
