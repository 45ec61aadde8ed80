"""The API's lists, and the shapes of its questions and answers."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated
from urllib.parse import urlencode

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from services.core.advice import StudyPlan
from services.core.records import Course
from services.core.settings import settings
from services.core.weekly import Advice, Basis, ChartStep, Quality
from services.flows.cohorts import weekly_results
from services.flows.students.study_plans import read_plans
from services.store import courses, people, plans
from services.store.database import snapshot

Key = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]


class CourseQuery(BaseModel):
    source: Key
    course: Key


class StudentQuery(CourseQuery):
    student: Key = Field("", description="Only this student, by id or alias.")
    limit: int = Field(500, ge=1, le=2000, description="Students on a page.")
    after: Key = Field("", description="Where the page starts; follow `next` rather than set this.")


class Listing(BaseModel):
    next: str | None = Field(default=None, description="The next page's URL.")


class PlanList(Listing):
    items: list[StudyPlan]


class Reviewed(Listing):
    as_of: date | None = Field(
        default=None, description="The review used data from before this day. Null: none yet."
    )
    basis: Basis | None = None
    threshold: float | None = None
    quality: Quality | None = None


class Risk(BaseModel):
    student: str
    risk: float | None = Field(description="The chance of failing or withdrawing. Null under the rule.")
    at_risk: bool
    reasons: Sequence[str]
    plan: Advice | None = Field(description="For a student at risk whom no group's plan reaches.")


class RiskList(Reviewed):
    items: list[Risk]


class Group(BaseModel):
    id: int = Field(description="The same from week to week.")
    name: str
    profile: Sequence[str]
    members: list[str]
    minimums: dict[str, int] = Field(description="Actions a week, by activity type.")
    validity: float | None = Field(
        description="The share of members whom the model expects the plan to move."
    )
    plan: Advice
    first_step: Advice | None = Field(
        description="An easier start, where few similar students kept the plan."
    )
    similar: int | None = Field(description="Students like these in earlier runs.")
    managed: float | None = Field(description="The share of them who did all that the plan asks.")
    chart: Sequence[ChartStep]


class GroupList(Reviewed):
    items: list[Group]


def list_plans(query: StudentQuery, path: str) -> PlanList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        keys = list(_students(db, course, query.student).values()) if query.student else None
        items = read_plans(db, course, keys=keys, after=query.after, limit=query.limit)
    return PlanList(items=items, next=_next_page(query, path, [plan.student for plan in items]))


def list_risks(query: StudentQuery, path: str) -> RiskList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        key_of = _students(db, course, query.student)
        only = min(key_of, default=None) if query.student else None
        review = weekly_results.latest_review(db, course, enrolment_id=only)
    if review is None:
        return RiskList(items=[])
    risks = {key_of[risk.student]: risk for risk in review.risks if risk.student in key_of}
    page = sorted(key for key in risks if key > query.after)[: query.limit]
    items = [vars(risks[key]) | {"student": key} for key in page]
    return RiskList.model_validate(vars(review) | {"items": items, "next": _next_page(query, path, page)})


def list_groups(query: CourseQuery) -> GroupList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        review, key_of = weekly_results.latest_review(db, course), _students(db, course)
    if review is None:
        return GroupList(items=[])
    items = [
        vars(group)
        | {
            "members": sorted(key_of[m] for m in group.members if m in key_of),
            "minimums": group.plan.minimums,
        }
        for group in review.groups
    ]
    return GroupList.model_validate(vars(review) | {"items": items})


def _students(db: Connection, course: Course, only: str = "") -> dict[int, str]:
    """Each enrolment's student id; with `only`, just that of the person who goes by it."""
    found = list(people.find_people(db, course.source_id, [only]).values()) if only else None
    return plans.person_keys(db, course.id, found)


def _next_page(query: StudentQuery, path: str, students: Sequence[str]) -> str | None:
    if len(set(students)) < query.limit:
        return None
    following = query.model_dump(exclude_defaults=True) | {"after": students[-1]}
    return f"{settings().public_url}{path}?{urlencode(following)}"
