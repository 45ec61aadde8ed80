"""The read-only API, and its OpenAPI description at /api/docs/openapi.json."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, Request, request
from pydantic import BaseModel, ValidationError
from spectree import Response, SecurityScheme, SecuritySchemeData, SpecTree
from spectree.models import SecureType
from werkzeug.exceptions import Forbidden

from services.core.errors import AuthenticationError, InputError
from services.flows.cohorts import review_listings
from services.flows.cohorts.review_listings import GroupList, GroupQuery, RiskList
from services.flows.listings import CourseQuery, StudentQuery
from services.flows.people import access
from services.flows.students import plan_listing
from services.flows.students.plan_listing import PlanList
from services.flows.teaching import question_listings
from services.flows.teaching.question_listings import QuestionList, ReteachList
from services.flows.upkeep import audit

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")


class Failure(BaseModel):
    error: str


def _check_request(incoming: Request, _response: Any, error: Exception | None, *_: Any) -> None:
    if incoming.authorization is None or not incoming.authorization.token:
        raise AuthenticationError("Send an API token as `Authorization: Bearer TOKEN`.")
    name, scope = access.check_token(incoming.authorization.token)
    if isinstance(error, ValidationError):
        raise InputError(" ".join(f"`{fault['loc'][0]}`: {fault['msg']}." for fault in error.errors()))
    if scope not in (None, incoming.args["source"]):
        raise Forbidden(f"This token can read only the source {scope!r}.")
    asked = (getattr(vars(incoming)["context"].query, field, "") for field in ("source", "course", "student"))
    audit.note_api_call(name, f"GET {incoming.path}", *asked)


spec = SpecTree(
    "flask",
    title="Recourse",
    version="1",
    mode="strict",
    path="api/docs",
    page_templates={},  # they would load from a CDN
    before=_check_request,
    validation_error_status=400,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _parent, name: name,
    security_schemes=[
        SecurityScheme(name="token", data=SecuritySchemeData(type=SecureType.HTTP, scheme="bearer"))
    ],
    security={"token": []},
)


def returns(model: type[BaseModel]) -> Callable:
    failures = {f"HTTP_{status}": Failure for status in (400, 401, 403, 404, 503)}
    return spec.validate(resp=Response(HTTP_200=model, **failures))


@blueprint.get("/plans")
@returns(PlanList)
def plans(query: StudentQuery) -> PlanList:
    """Open study plans, by student and then the most pressing first."""
    return plan_listing.list_plans(query, request.path)


@blueprint.get("/groups")
@returns(GroupList)
def groups(query: GroupQuery) -> GroupList:
    """The groups of the latest weekly review, with their plans."""
    return review_listings.list_groups(query)


@blueprint.get("/risks")
@returns(RiskList)
def risks(query: StudentQuery) -> RiskList:
    """Each student's risk of failing or withdrawing, at the latest weekly review."""
    return review_listings.list_risks(query, request.path)


@blueprint.get("/questions")
@returns(QuestionList)
def questions(query: CourseQuery) -> QuestionList:
    """Each question's first attempts, and its flag if it looks mis-keyed or broken."""
    return question_listings.list_questions(query)


@blueprint.get("/reteach")
@returns(ReteachList)
def reteach(query: CourseQuery) -> ReteachList:
    """The concepts that the class missed in the last seven days, the most missed first."""
    return question_listings.list_reteach(query)
