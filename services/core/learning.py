"""What the flows hand to the student-plan methods, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Answer(NamedTuple):
    question: str | None
    concepts: tuple[str, ...]
    correct: bool
    time: float  # Unix seconds


History = Sequence[Answer]
"""One student's mapped answers in one course, oldest first."""

RECENT_ANSWERS = 3


def keeps_failing(correct: Sequence[bool]) -> bool:
    """Say whether two of the last three answers on a concept were wrong. `correct` has the oldest first."""
    return correct[-RECENT_ANSWERS:].count(False) >= 2


class Link(NamedTuple):
    source: str
    target: str
    kind: Literal["prerequisite", "related"]  # a prerequisite source comes before its target


@dataclass(frozen=True)
class Syllabus:
    concepts: tuple[str, ...]
    links: tuple[Link, ...]
    questions: Mapping[str, tuple[str, ...]]  # question -> its concepts


@dataclass(frozen=True)
class Need:
    concept: str
    mastery: float


@dataclass(frozen=True)
class Trace:
    mastery: Mapping[str, float]  # each concept that the student has answered
    needs: tuple[Need, ...]  # every concept that needs help, the most pressing first


@dataclass(frozen=True)
class Counterfactual:
    target: str
    mastery: float
    goal: float
    flips: tuple[int, ...]  # positions in the history
    valid: bool
    timed_out: bool = False  # the solver's deadline passed, and this is the best that it had


@dataclass(frozen=True)
class Step:
    concept: str
    correct_answers: int
    review: bool  # the questions left to get right run out, after `correct_answers` (maybe 0) of them
    questions: tuple[str, ...] = ()  # the ones that the model was shown as right, where answers name them


@dataclass(frozen=True)
class Plan:
    target: str
    mastery: float
    mastery_after: float
    goal: float
    reaches_goal: bool
    steps: tuple[Step, ...]  # in study order, ending at the target
    evidence: tuple[int, ...]  # positions of the wrong answers behind the plan
    inferred_graph: bool
