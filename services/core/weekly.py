"""What a weekly review of a course holds. Students are enrolment ids."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

Basis = Literal["model", "rule"]
GroupMethod = Literal["search", "paper"]

MIN_STUDENTS = 10
"""A figure from another course never describes fewer."""
NAVIGATION = frozenset({"course", "homepage", "navigation", "sharedsubpage", "subpage"})
"""Activity types that are never levers: asking for them would ask for empty clicks."""
ANSWERING = "questions"
"""The activity type under which answers count."""
MISSED_WORK = "missed work"
"""Locking this lever keeps plans from asking for overdue work."""


@dataclass(frozen=True)
class Advice:
    sentence: str  # the whole plan, for a teacher
    tasks: tuple[str, ...] = ()  # the same for the student, with no word of risk or groups
    minimums: dict[str, int] = field(default_factory=dict)  # activity type -> actions a week
    catch_up: bool = False  # the plan also needs missed work to be handed in
    concepts: tuple[str, ...] = ()  # to go over
    within_reach: bool = True  # false when nothing that can be asked for is expected to help


@dataclass(frozen=True)
class StudentRisk:
    student: int
    risk: float | None  # None under the rule
    at_risk: bool
    reasons: tuple[str, ...]
    plan: Advice | None = None  # for a student at risk whom no group's plan reaches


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
    plan: Advice
    centre: tuple[float, ...] = ()  # where newcomers are measured from
    validity: float | None = None  # the share of members whom the model expects the plan to move
    similar: int | None = None  # students like these, in earlier runs or earlier in this one; None under ten
    managed: float | None = None  # the share of them who kept the pace
    caught_up: float | None = None  # the share of them who caught up, if the plan asks for that
    first_step: Advice | None = None  # an easier start, where few managed
    chart: tuple[ChartStep, ...] = ()


@dataclass(frozen=True)
class Quality:
    """A risk model on held-out students of earlier runs, at one point of the course."""

    students: int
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
