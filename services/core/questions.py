"""What a class's answers say about a question, and what its teacher has decided."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from enum import StrEnum
from math import sqrt
from typing import NamedTuple

from services.core.language import N_, _

MIN_ANSWERS = 10
"""With fewer first attempts, a question gets neither a flag nor a discrimination."""


class FlagKind(StrEnum):
    RIVAL_ANSWER = "rival_answer"
    REVERSED = "reversed"
    FEW_RIGHT = "few_right"
    NO_BETTER = "no_better"

    @property
    def reason(self) -> str:
        return _(_REASONS[self])


_REASONS = {
    FlagKind.RIVAL_ANSWER: N_(
        "Most students, the stronger ones too, gave one and the same answer, and it is marked wrong."
    ),
    FlagKind.REVERSED: N_(
        "Students who do well on other questions get this one wrong more often than the rest."
    ),
    FlagKind.NO_BETTER: N_(
        "Many get it wrong, and students who do well on other questions do little or no better."
    ),
    FlagKind.FEW_RIGHT: N_("Few get it right, even among the students who do well on other questions."),
}


class QuestionFlag(NamedTuple):
    kind: FlagKind
    evidence: float  # the log of how much better a wrong key explains the marks than a right one does


class QuestionStatus(NamedTuple):
    flag: QuestionFlag | None = None
    cleared: bool = False  # the teacher says that it is fine
    left_out: bool = False  # of mastery

    @property
    def evidence(self) -> float:
        return self.flag.evidence if self.flag else 0

    @property
    def needs_check(self) -> bool:
        return self.flag is not None and not (self.cleared or self.left_out)

    @property
    def is_withheld(self) -> bool:
        """Whether no plan may set it. A right answer to one that is left out would tick nothing off."""
        return self.needs_check or self.left_out


class FirstAnswer(NamedTuple):
    """A student's first attempt at a question."""

    student: int
    question: str
    correct: bool
    response: str | None = None


@dataclass(frozen=True)
class QuestionTally:
    """Sums over first attempts, which can be added up across sections.

    A student's "rest" is their share right on the other questions of the same assessment. For a
    question that stands alone, it is their share right on the rest of the course.
    """

    answers: int = 0
    right_answers: int = 0
    paired: int = 0  # the answers whose student has a rest
    paired_right: int = 0
    rest_sum: float = 0
    rest_squares: float = 0
    rest_when_right: float = 0

    def __add__(self, other: "QuestionTally") -> "QuestionTally":
        return QuestionTally(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    @property
    def share_right(self) -> float | None:
        return self.right_answers / self.answers if self.answers else None

    @property
    def discrimination(self) -> float | None:
        """Correlate the mark with the rest, as Moodle's discrimination index does, if both vary."""
        if self.paired < MIN_ANSWERS:
            return None
        mean_mark, mean_rest = self.paired_right / self.paired, self.rest_sum / self.paired
        mark_variance = mean_mark * (1 - mean_mark)
        rest_variance = self.rest_squares / self.paired - mean_rest**2
        if min(mark_variance, rest_variance) < 1e-9:
            return None
        covariance = self.rest_when_right / self.paired - mean_mark * mean_rest
        return covariance / sqrt(mark_variance * rest_variance)


def start_of_week(now: datetime) -> datetime:
    """Find the midnight that begins the seven days which end today, in the time zone of `now`."""
    return datetime.combine(now.date() - timedelta(days=6), time(), now.tzinfo)
