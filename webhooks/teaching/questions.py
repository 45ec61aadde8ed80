"""The Questions and Reteach pages."""

from typing import Literal, get_args

from flask import Blueprint, g, render_template, request
from werkzeug import Response

from services.core.language import N_, _
from services.flows.teaching import question_checks
from services.flows.teaching.question_checks import QuestionChoice, QuestionOrder
from services.flows.teaching.reteach import load_reteach_page
from webhooks.pages.display import page_number
from webhooks.pages.forms import Form, read_form
from webhooks.teaching.notices import redirect_saying, then_replanning

blueprint = Blueprint("questions", __name__)

_CHOICES: dict[str, tuple[QuestionChoice, bool, str]] = {
    "clear": ("cleared", True, N_("That question can be set as practice.")),
    "unclear": (
        "cleared",
        False,
        N_("That question is no longer cleared. While it has a flag, no plan sets it."),
    ),
    "leave_out": ("left_out", True, N_("That question is left out of mastery and practice.")),
    "count_again": ("left_out", False, N_("That question counts towards mastery again.")),
}


class QuestionChoiceForm(Form):
    question: str
    change: Literal["clear", "unclear", "leave_out", "count_again"]


@blueprint.get("/questions")
def questions() -> str:
    order = next((each for each in get_args(QuestionOrder) if each == request.args.get("order")), None)
    page = question_checks.load_reports_page(
        g.course, search=request.args.get("search", ""), order=order or "hardest", page=page_number()
    )
    return render_template("teaching/questions.html", page=page)


@blueprint.post("/questions")
def choose() -> Response:
    form = read_form(QuestionChoiceForm)
    choice, chosen, notice = _CHOICES[form.change]
    question_checks.choose(g.course, form.question, choice, chosen=chosen)
    place = {name: request.args.get(name) for name in ("search", "order", "page")}
    return redirect_saying(then_replanning(_(notice)), ".questions", **place)


@blueprint.get("/reteach")
def reteach() -> str:
    return render_template("teaching/reteach.html", page=load_reteach_page(g.course))
