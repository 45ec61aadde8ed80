"""What a weekly review of a course holds. Students are enrolment ids.

Plans, reasons and groups are facts. Their properties word them in the present language.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import Enum
from typing import Literal, Self

from services.core import plan_wording
from services.core.concept_map import QUIZ_PREFIX
from services.core.group_kinds import GroupKind, group_name
from services.core.reasons import Reason, WarningSign

Basis = Literal["model", "preset", "rule"]
"""What a review rests on. Only "model" gives probabilities, and only old reviews have "rule"."""
Adherence = Literal["kept", "others", "left"]  # of a student who had a plan, when its weeks are over

WORSE_THAN_AVERAGE = 0.51
"""The least score under the preset that is worse than an average classmate's."""
MIN_STUDENTS = 10
"""The fewest students that a figure from another course may describe."""
NAVIGATION = frozenset({"course", "homepage", "navigation", "sharedsubpage", "subpage"})
"""Activity types that are never levers: asking for them would ask for empty clicks."""
ANSWERING = "questions"
"""The activity type under which answers count."""
AS_KEPT = "as kept"
"""The last step of an old review's chart: the plan as similar students kept it, beyond what it asks."""
PLAN_WEEKS = 4
"""The weeks after which a plan is followed up. It lasts a multiple of them, or the rest of the course."""


class Coursework(Enum):
    """What a plan can ask of assessed work. Teachers lock these by value, as they do activity types."""

    NEXT = "next assessment"  # and every later one in the plan's weeks
    MARK = "next mark"  # the average of those
    MISSED = "missed work"
    RIGHT = "right answers"  # their share of the answers in the plan's weeks; locked with MARK


Lever = str | Coursework


@dataclass(frozen=True)
class NamedWork:
    """An assessment as a plan names it."""

    key: str
    name: str | None = field(default=None, compare=False)  # never stored, so that a new one shows at once
    due: date | None = None

    def with_name(self, concept_names: Mapping[str, str]) -> Self:
        return replace(self, name=concept_names.get(QUIZ_PREFIX + self.key, self.name))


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
    weeks: int  # for which it is to be kept; 0 if it does not say
    next_work: NamedWork | None
    share_right: float | None


@dataclass(frozen=True, kw_only=True)
class WeeklyPlan:
    """What a group or a student is advised to do in the coming weeks."""

    minimums: dict[str, int] = field(default_factory=dict)  # activity type -> actions a week
    weeks: int = 0  # for which to keep it
    days: int = 1  # a week, to spread the minimums over
    catch_up: bool = False  # missed work is to be handed in
    hand_in: bool = False  # so is the next assessment
    hand_in_all: bool = False  # and so are the later ones in its weeks
    mark: float | None = None  # the least to aim for in them, from 0 to 1
    share_right: float | None = None  # the least to aim for in answers to questions
    next_work: NamedWork | None = None
    missed_work: tuple[NamedWork, ...] = ()  # of one student
    # Where one student already does more than is asked, they are asked to keep to their own level.
    own_mark: float | None = None
    own_share_right: float | None = None
    own_counts: dict[str, int] = field(default_factory=dict)
    keep_up: bool = False  # the plan counts on their going on with whatever else they do
    come_back: bool = False  # any activity in its weeks will do
    go_over_feedback: bool = False  # on marked work
    get_in_touch: bool = False  # the teacher is to do so first, since the students have stopped coming
    not_started: bool = False  # they have never come at all
    remedy: WarningSign | None = None  # the standard advice for this sign is given in place of the above
    concepts: tuple[str, ...] = ()  # the keys of those to go over
    within_reach: bool = True  # false when nothing that can be asked for is expected to help
    marks_unmatched: bool = False  # no similar student got the mark, or the share right, that it asks for
    refer: bool = False  # the teacher is to think of other support
    written_sentence: str | None = None  # of a stored plan whose facts are not all known
    written_tasks: tuple[str, ...] = ()
    concept_names: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # never stored

    @property
    def sentence(self) -> str:
        return plan_wording.for_teacher(self)

    @property
    def tasks(self) -> tuple[str, ...]:
        return plan_wording.for_student(self)

    @property
    def stated_minimums(self) -> dict[str, int]:
        return self.minimums | self.own_counts

    @property
    def is_for_next_work(self) -> bool:
        """Whether all that it asks is done once the next assessment is in."""
        return self.hand_in and not (self.hand_in_all or self.minimums or self.share_right)

    def concept_name(self, concept: str) -> str:
        return self.concept_names.get(concept, concept)

    def with_names(self, concept_names: Mapping[str, str]) -> Self:
        """Name the plan's concepts and assessments. An assessment's name is that of its stand-in concept."""
        return replace(
            self,
            concept_names=concept_names if self.concepts else {},
            next_work=self.next_work.with_name(concept_names) if self.next_work else None,
            missed_work=tuple(work.with_name(concept_names) for work in self.missed_work),
        )

    def worded(self) -> WordedPlan:
        return WordedPlan(
            sentence=self.sentence,
            tasks=self.tasks,
            minimums=self.stated_minimums,
            catch_up=self.catch_up,
            hand_in=self.hand_in,
            mark=self.own_mark or self.mark,
            concepts=self.concepts,
            within_reach=self.within_reach,
            weeks=self.weeks,
            next_work=self.next_work,
            share_right=self.own_share_right or self.share_right,
        )

    def asks(self) -> dict[Lever, float]:
        """Return the least level of each lever that keeps the plan. Handing in counts as 1."""
        work = {
            Coursework.NEXT: self.hand_in,
            Coursework.MARK: self.mark,
            Coursework.MISSED: self.catch_up,
            Coursework.RIGHT: self.share_right,
        }
        levels: list[tuple[Lever, float | None]] = [*work.items(), *self.minimums.items()]
        return {lever: float(at) for lever, at in levels if at}


@dataclass(frozen=True)
class WordedPersonalPlan:
    plan: WordedPlan
    first_step: WordedPlan | None


@dataclass(frozen=True)
class PersonalPlan:
    """What one student is asked: their group's plan as it fits them, or else their own."""

    plan: WeeklyPlan
    first_step: WeeklyPlan | None = None

    def with_names(self, concept_names: Mapping[str, str]) -> Self:
        first_step = self.first_step.with_names(concept_names) if self.first_step else None
        return replace(self, plan=self.plan.with_names(concept_names), first_step=first_step)

    def worded(self) -> WordedPersonalPlan:
        return WordedPersonalPlan(self.plan.worded(), self.first_step.worded() if self.first_step else None)


@dataclass(frozen=True)
class StudentRisk:
    student: int
    risk: float | None  # the chance of not passing; None unless the basis is "model"
    at_risk: bool
    reason_facts: tuple[Reason, ...]
    plan: WeeklyPlan | None = None  # for a student at risk whom no group's plan reaches
    score: float | None = None  # orders the class, the most at risk highest; never shown
    personal: PersonalPlan | None = None  # for every student at risk, except in old reviews

    @property
    def ranks_worse_than_average(self) -> bool:
        """Whether the preset finds cause for concern, even if too little to flag the student."""
        return self.risk is None and (self.score or 0) >= WORSE_THAN_AVERAGE

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(reason.worded() for reason in self.reason_facts)


@dataclass(frozen=True)
class ChartStep:
    """A point on the greedy chart. The first has no lever: it is the group exactly as it works now."""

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
    validity: float | None = (
        None  # the share of members whom the asks alone take out of risk by the plan's end
    )
    similar: int | None = None  # students like these, in earlier runs or earlier in this one; None under ten
    managed: float | None = None  # the share of them who did all that the plan asks
    first_step: WeeklyPlan | None = None  # the part of the plan to start with
    chart: tuple[ChartStep, ...] = ()
    concept: str | None = None  # the key of the one that the group is stuck on, which its plan goes over
    written_name: str = ""  # for the kind AS_WRITTEN
    validity_if_unchanged: float | None = None  # the share expected to be out of risk by then with no plan
    first_step_managed: float | None = None  # the share of similar students who did the first step
    chart_threshold: float | None = None  # the risk from which a student is at risk at the plan's end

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
    def is_called_quiet(self) -> bool:
        """Whether its name says "quiet", which everywhere else means away for a week."""
        return self.kind in (GroupKind.QUIET_MISSING_WORK, GroupKind.QUIET_SCORING_LOW)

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
