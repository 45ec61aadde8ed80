"""What a weekly review of a course holds. Students are enrolment ids."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from typing import Literal

Basis = Literal["model", "rule"]
GroupMethod = Literal["search", "paper"]
Adherence = Literal["kept", "others", "left"]  # of a student who had a plan, when its weeks are over

MIN_STUDENTS = 10
"""A figure from another course never describes fewer."""
NAVIGATION = frozenset({"course", "homepage", "navigation", "sharedsubpage", "subpage"})
"""Activity types that are never levers: asking for them would ask for empty clicks."""
ANSWERING = "questions"
"""The activity type under which answers count."""
AS_KEPT = "as kept"
"""A chart's last step: the plan as similar students kept it, which is mostly more than it asks."""
PLAN_WEEKS = 4


class Coursework(Enum):
    """What a plan can ask of assessed work. Teachers lock these by value, as they do activity types."""

    NEXT = "next assessment"
    MARK = "next mark"
    MISSED = "missed work"


Lever = str | Coursework


@dataclass(frozen=True)
class WeeklyPlan:
    sentence: str  # the whole plan, for a teacher
    tasks: tuple[str, ...] = ()  # the same for the student, with no word of risk or groups
    minimums: dict[str, int] = field(default_factory=dict)  # activity type -> actions a week
    catch_up: bool = False  # missed work is to be handed in
    hand_in: bool = False  # so is the next assessment
    mark: float | None = None  # the least to aim for in it, from 0 to 1
    concepts: tuple[str, ...] = ()  # to go over
    within_reach: bool = True  # false when nothing that can be asked for is expected to help

    def asks(self) -> dict[Lever, float]:
        """The least that keeps the plan. Handing in counts as 1."""
        work = {Coursework.NEXT: self.hand_in, Coursework.MARK: self.mark, Coursework.MISSED: self.catch_up}
        levels: list[tuple[Lever, float | None]] = [*work.items(), *self.minimums.items()]
        return {lever: float(at) for lever, at in levels if at}


@dataclass(frozen=True)
class StudentRisk:
    student: int
    risk: float | None  # None under the rule
    at_risk: bool
    reasons: tuple[str, ...]
    plan: WeeklyPlan | None = None  # for a student at risk whom no group's plan reaches


@dataclass(frozen=True)
class ChartStep:
    """A point on the greedy chart. The first has no lever: it is the group at its present pace."""

    lever: str | None
    before: float | None  # the members' median
    after: float | None
    risk: float  # the members' mean, with this step and those before it


@dataclass(frozen=True)
class Group:
    name: str
    profile: tuple[str, ...]  # facts about the typical member, in plain words
    members: tuple[int, ...]
    plan: WeeklyPlan
    centre: tuple[float, ...] = ()  # where newcomers are measured from
    validity: float | None = None  # the share of members whom the model expects the plan to move
    similar: int | None = None  # students like these, in earlier runs or earlier in this one; None under ten
    managed: float | None = None  # the share of them who did all that the plan asks
    first_step: WeeklyPlan | None = None  # an easier start, where few managed
    chart: tuple[ChartStep, ...] = ()


@dataclass(frozen=True)
class Quality:
    """A risk model on held-out students of earlier runs, at one point of the course."""

    students: int
    failed: int  # or withdrew
    auc: float
    log_loss: float
    baseline_log_loss: float  # of giving everyone the same risk
    threshold: float
    recall: float
    f2: float
    flagged: float  # the share at or over the threshold


@dataclass(frozen=True)
class Findings:
    basis: Basis
    risks: tuple[StudentRisk, ...]
    groups: tuple[Group, ...]
    threshold: float | None = None
    quality: Quality | None = None


@dataclass(frozen=True)
class AsOf:
    """A point of a course. Nothing from `cutoff` onwards may be looked at."""

    date: date
    cutoff: datetime
    days: int  # of the course, counting one that is under way


@dataclass(frozen=True)
class GroupResult(Group):
    id: int = 0  # the same from week to week within a course
    joined: tuple[int, ...] = ()  # since the review of an earlier week
    left: tuple[int, ...] = ()


@dataclass(frozen=True)
class Review:
    as_of: date
    basis: Basis
    model_version: int | None
    threshold: float | None
    quality: Quality | None
    risks: tuple[StudentRisk, ...]
    groups: tuple[GroupResult, ...]


@dataclass(frozen=True)
class ModelFacts:
    version: int
    trained_at: datetime
    courses: tuple[str, ...]  # the finished runs that it learned from
    students: int
    failed: int  # or withdrew
    gain: float  # the share of log loss saved on held-out students, against giving everyone the same risk


@dataclass(frozen=True)
class FollowUpTotals:
    """What became of some students who had a plan."""

    students: int = 0
    risk_before: float | None = None  # means
    risk_after: float | None = None  # when the plan's weeks were over
    out_of_risk: int = 0  # by then
    with_result: int = 0
    passed: int = 0


@dataclass(frozen=True)
class FollowUp:
    """How the plans of one review turned out."""

    as_of: date
    kept: FollowUpTotals
    others: FollowUpTotals
    left: int  # during the plan's weeks; they are in neither of the above


@dataclass(frozen=True)
class WeeklyCard:
    """What a course's model card says of its weekly reviews."""

    basis: Basis | None = None
    as_of: date | None = None
    model: ModelFacts | None = None
    quality: Quality | None = None
    follow_ups: tuple[FollowUp, ...] = ()  # the newest first
