"""A student's own page, and its buttons."""

from flask import Blueprint, g, redirect, render_template, url_for
from werkzeug import Response

from services.flows.learning import student_actions, student_page
from webhooks.pages import guard
from webhooks.pages.forms import Form, read_form

blueprint = Blueprint("learn", __name__, url_prefix="/learn/<secret>")
guard.protect(blueprint, "student", unaudited={"learn.version"})

PLAN = f"/plans/<int(max={2**63 - 1}):plan_id>"


class ReviewedForm(Form):
    concept: str
    reviewed: bool


@blueprint.get("/")
def home() -> str:
    if (page := student_page.open_page(g.visitor)) is None:
        return render_template("learning/not_a_student.html")
    return render_template("learning/home.html", page=page)


@blueprint.get("/version")
def version() -> dict[str, str]:
    """Tell the page's script whether to fetch the page again. This shows nothing about anyone."""
    return {"version": student_page.current_version(g.visitor)}


@blueprint.post(f"{PLAN}/reviewed")
def set_reviewed(plan_id: int) -> Response:
    form = read_form(ReviewedForm)
    student_actions.set_reviewed(g.visitor, plan_id, form.concept, reviewed=form.reviewed)
    return _back_to(f"plan-{plan_id}")


def _back_to(anchor: str) -> Response:
    return redirect(url_for(".home", _anchor=anchor), 303)
