"""The set-up pages for questions and concepts."""

from typing import Annotated, Literal

from flask import Blueprint, g, render_template, request
from pydantic import Field
from werkzeug import Response

from services.core.errors import InputError
from services.core.language import _
from services.core.uploads import LinkKind, Named
from services.flows.teaching import assessment_setup, concept_setup
from webhooks.pages.display import page_number
from webhooks.pages.forms import Form, Name, read_form
from webhooks.teaching.notices import redirect_saying, then_replanning

blueprint = Blueprint("concepts", __name__, url_prefix="/setup")


class MappingForm(Form):
    concept: Name = ""
    assessment: str = ""
    question: list[str]
    scope: Literal["ticked", "found"]
    change: Literal["add", "remove", "place", "take_out"]


class ConceptsForm(Form):
    key: list[str] = Field(min_length=1)
    name: list[Name]
    url: list[Annotated[str, Field(pattern=r"^(https?://\S+)?$", max_length=2000)]]


class LinkForm(Form):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    kind: LinkKind


@blueprint.get("/questions")
def questions(problem: str | None = None) -> str:
    page = concept_setup.load_questions_page(g.course, search=_search(), page=page_number())
    return render_template("teaching/setup_questions.html", page=page, problem=problem)


@blueprint.post("/questions")
def map_questions() -> Response | tuple[str, int]:
    try:
        form = read_form(MappingForm)
        keys, add = form.question if form.scope == "ticked" else None, form.change in ("add", "place")
        if form.change in ("add", "remove"):
            concept_setup.map_questions(g.course, form.concept, keys=keys, search=_search(), add=add)
        else:
            assessment_setup.move_questions(g.course, form.assessment, keys=keys, search=_search(), add=add)
    except InputError as error:
        return questions(str(error)), 400
    return redirect_saying(then_replanning(_("Saved.")), ".questions", search=_search())


@blueprint.get("/concepts")
def concepts() -> str:
    return render_template(
        "teaching/setup_concepts.html", page=concept_setup.load_concepts_page(g.course, page=page_number())
    )


@blueprint.post("/concepts")
def save_concepts() -> Response:
    form = read_form(ConceptsForm)
    rows = zip(form.key, form.name, form.url, strict=False)
    concept_setup.save_concepts(g.course, [Named(key, name or None, url or None) for key, name, url in rows])
    return redirect_saying(_("Saved."), ".concepts", page=page_number())


@blueprint.post("/links")
def save_link() -> Response:
    form = read_form(LinkForm)
    concept_setup.save_link(g.course, form.source, form.target, form.kind)
    return redirect_saying(then_replanning(_("Saved.")), ".concepts")


def _search() -> str:
    return request.args.get("search", "").strip()
