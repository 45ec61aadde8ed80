"""What a weekly review of a course holds. Students are enrolment ids.

Plans, reasons and groups are facts. Their properties word them in the present language.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import Enum
from typing import Literal, Self

from services.core import plan_wording
from services.core.group_kinds import GroupKind, group_name
from services.core.reasons import Reason, WarningSign

Basis = Literal["model", "preset", "rule"]
"""What a review rests on. Only "model" gives probabilities, and only old reviews have "rule"."""
GroupMethod = Literal["search", "paper"]
Adherence = Literal["kept", "others", "left"]  # of a student who had a plan, when its weeks are over

MIN_STUDENTS = 10
"""The fewest students that a figure from another course may describe."""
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
class WordedPlan:
    """A weekly plan as the API and exports give it."""

    sentence: str  # the whole plan, for a teacher
    tasks: tuple[str, ...]  # the same for the student
    minimums: dict[str, int]
    catch_up: bool
    hand_in: bool
    mark: float | None
    concepts: tuple[str, ...]
    within_reach: bool


@dataclass(frozen=True, kw_only=True)
class WeeklyPlan:
    """What a group or a student is advised to do in the next few weeks."""

    minimums: dict[str, int] = field(default_factory=dict)  # activity type -> actions a week
    weeks: int = 0  # for which to keep up the minimums
    days: int = 1  # a week, to spread them over
    catch_up: bool = False  # missed work is to be handed in
    hand_in: bool = False  # so is the next assessment
    mark: float | None = None  # the least to aim for in it, from 0 to 1
    go_over_feedback: bool = False  # on marked work
    get_in_touch: bool = False  # the teacher is to do so first, since the students have stopped coming
    remedy: WarningSign | None = None  # the standard advice for this sign is given in place of the above
    concepts: tuple[str, ...] = ()  # the keys of those to go over
    within_reach: bool = True  # false when nothing that can be asked for is expected to help
    written_sentence: str | None = None  # of a stored plan whose facts are not all known
    written_tasks: tuple[str, ...] = ()
    concept_names: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # never stored

    @property
    def sentence(self) -> str:
        return plan_wording.for_teacher(self)

    @property
    def tasks(self) -> tuple[str, ...]:
        return plan_wording.for_student(self)

    def concept_name(self, concept: str) -> str:
        return self.concept_names.get(concept, concept)

    def with_names(self, concept_names: Mapping[str, str]) -> Self:
        return replace(self, concept_names=concept_names) if self.concepts else self

    def worded(self) -> WordedPlan:
        return WordedPlan(
            sentence=self.sentence,
            tasks=self.tasks,
            minimums=self.minimums,
            catch_up=self.catch_up,
            hand_in=self.hand_in,
            mark=self.mark,
            concepts=self.concepts,
            within_reach=self.within_reach,
        )

    def asks(self) -> dict[Lever, float]:
        """Return the least level of each lever that keeps the plan. Handing in counts as 1."""
        work = {Coursework.NEXT: self.hand_in, Coursework.MARK: self.mark, Coursework.MISSED: self.catch_up}
        levels: list[tuple[Lever, float | None]] = [*work.items(), *self.minimums.items()]
        return {lever: float(at) for lever, at in levels if at}


@dataclass(frozen=True)
class StudentRisk:
    student: int
    risk: float | None  # the chance of not passing; None unless the basis is "model"
    at_risk: bool
    reason_facts: tuple[Reason, ...]
    plan: WeeklyPlan | None = None  # for a student at risk whom no group's plan reaches
    score: float | None = None  # orders the class, the most at risk highest; never shown

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(reason.worded() for reason in self.reason_facts)


@dataclass(frozen=True)
class ChartStep:
    """A point on the greedy chart. The first has no lever: it is the group at its present pace."""

    lever: str | None
    before: float | None  # the members' median
    after: float | None
    risk: float  # the members' mean, with this step and those before it


@dataclass(frozen=True)
class Group:
    """Students at risk who are alike, and their one plan."""

    kind: GroupKind
    profile_facts: tuple[Reason, ...]  # about the typical member
    members: tuple[int, ...]
    plan: WeeklyPlan
    centre: tuple[float, ...] = ()  # where newcomers are measured from
    validity: float | None = None  # the share of members whom the model expects the plan to move
    similar: int | None = None  # students like these, in earlier runs or earlier in this one; None under ten
    managed: float | None = None  # the share of them who did all that the plan asks
    first_step: WeeklyPlan | None = None  # an easier start, where few managed
    chart: tuple[ChartStep, ...] = ()
    concept: str | None = None  # the key of the one that the group is stuck on, which its plan goes over
    written_name: str = ""  # for the kind AS_WRITTEN

    @property
    def identity(self) -> tuple[GroupKind, str | None]:
        """What tells the group from the others of its review, in any language."""
        return self.kind, self.concept

    @property
    def name(self) -> str:
        if self.kind is GroupKind.AS_WRITTEN:
            return self.written_name
        return group_name(self.kind, self.concept and self.plan.concept_name(self.concept))

    @property
    def profile(self) -> tuple[str, ...]:
        return tuple(fact.worded() for fact in self.profile_facts)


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
    refinement: "ModelFacts | None" = None  # what the preset was refined on, if anything


@dataclass(frozen=True)
class ModelFacts:
    version: int
    trained_at: datetime
    courses: tuple[str, ...]  # the finished runs that it learned from
    students: int
    failed: int  # or withdrew
    gain: float | None  # the share of log loss saved on held-out students; None for a refined preset
    ranks_well: bool = True  # about as well as the preset, or better
    own_runs: bool = True  # whether any of `courses` are runs of the course itself
    other_courses: int = 0  # how many other curricula the rest belong to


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
