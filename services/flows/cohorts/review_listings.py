"""The API's lists of risks and groups."""

from collections.abc import Mapping, Sequence, Set
from datetime import date

from pydantic import BaseModel, Field

from services.core.weekly import (
    Basis,
    ChartStep,
    GroupResult,
    Quality,
    StudentRisk,
    WordedPersonalPlan,
    WordedPlan,
)
from services.flows.cohorts import weekly_results
from services.flows.listings import CourseQuery, Listing, StudentQuery, next_page, student_keys
from services.store import courses
from services.store.database import snapshot
from services.store.pilot.waiting import find_waiting


class ReviewListing(Listing):
    as_of: date | None = Field(
        default=None, description="The review used data from before this day. Null: none yet."
    )
    basis: Basis | None = None
    threshold: float | None = None
    quality: Quality | None = None


class RiskItem(BaseModel):
    student: str
    risk: float | None = Field(description="The chance of failing or withdrawing. Null under the preset.")
    rank: int = Field(description="The student's place in the class, from 1 for the most at risk.")
    at_risk: bool
    reasons: Sequence[str]
    plan: WordedPlan | None = Field(description="For a student at risk whom no group's plan reaches.")
    waiting: bool = Field(description="They wait in a pilot. Do not pass advice on to them.")
    personal: WordedPersonalPlan | None = Field(
        description="What a student at risk is asked: their group's plan as it fits them, or their own."
    )


class RiskList(ReviewListing):
    items: list[RiskItem]


class GroupQuery(CourseQuery):
    without_waiting: bool = Field(False, description="Leave out the members who wait in a pilot.")


class GroupItem(BaseModel):
    id: int = Field(description="The same from week to week.")
    name: str
    profile: Sequence[str]
    members: list[str]
    waiting: list[str] = Field(description="The members who wait in a pilot, and are to get no advice.")
    minimums: dict[str, int] = Field(description="Actions a week, by activity type.")
    validity: float | None = Field(
        description="The share of members whom the model expects the asks alone to take out of risk."
    )
    validity_if_unchanged: float | None = Field(
        description="The share expected to be out of risk by the plan's end without it."
    )
    plan: WordedPlan
    first_step: WordedPlan | None = Field(description="The part of the plan to start with.")
    first_step_managed: float | None = Field(description="The share of similar students who did that.")
    similar: int | None = Field(description="Students like these in earlier runs.")
    managed: float | None = Field(description="The share of them who did all that the plan asks.")
    chart: Sequence[ChartStep]


class GroupList(ReviewListing):
    items: list[GroupItem]


def list_risks(query: StudentQuery, path: str) -> RiskList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        key_of = student_keys(db, course, query.student)
        only = min(key_of, default=None) if query.student else None
        review = weekly_results.latest_review(db, course, enrolment_id=only)
        ranks, waiting = weekly_results.ranks(db, course), find_waiting(db, key_of)
    if review is None:
        return RiskList(items=[])
    risks = {key_of[risk.student]: risk for risk in review.risks if risk.student in key_of}
    page = sorted(key for key in risks if key > query.after)[: query.limit]
    items = [_risk_item(risks[key], key, ranks[risks[key].student], waiting) for key in page]
    return RiskList.model_validate(vars(review) | {"items": items, "next": next_page(query, path, page)})


def list_groups(query: GroupQuery) -> GroupList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        review, key_of = weekly_results.latest_review(db, course), student_keys(db, course)
        waiting = find_waiting(db, key_of)
    if review is None:
        return GroupList(items=[])
    if query.without_waiting:
        key_of = {member: key for member, key in key_of.items() if member not in waiting}
    items = [_group_item(group, key_of, waiting) for group in review.groups]
    return GroupList.model_validate(vars(review) | {"items": items})


def _risk_item(risk: StudentRisk, student_key: str, rank: int, waiting: Set[int]) -> RiskItem:
    return RiskItem(
        student=student_key,
        risk=risk.risk,
        rank=rank,
        at_risk=risk.at_risk,
        reasons=risk.reasons,
        plan=risk.plan.worded() if risk.plan else None,
        waiting=risk.student in waiting,
        personal=risk.personal.worded() if risk.personal else None,
    )


def _group_item(group: GroupResult, key_of: Mapping[int, str], waiting: Set[int]) -> GroupItem:
    return GroupItem(
        id=group.id,
        name=group.name,
        profile=group.profile,
        members=sorted(key_of[member] for member in group.members if member in key_of),
        waiting=sorted(key_of[member] for member in group.members if member in key_of and member in waiting),
        minimums=group.plan.minimums,
        validity=group.validity,
        validity_if_unchanged=group.validity_if_unchanged,
        first_step_managed=group.first_step_managed,
        plan=group.plan.worded(),
        first_step=group.first_step.worded() if group.first_step else None,
        similar=group.similar,
        managed=group.managed,
        chart=group.chart,
    )
