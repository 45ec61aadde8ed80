"""A student's own page, and its buttons."""

from flask import Blueprint, g, redirect, render_template, url_for
from werkzeug import Response

from services.flows.learning import opting_out, student_actions, student_page, writing
from webhooks.pages import guard
from webhooks.pages.forms import Form, read_form

blueprint = Blueprint("learn", __name__, url_prefix="/learn/<secret>")
guard.protect(blueprint, "student", unaudited={"learn.version"})

ROW_ID = f"int(max={2**63 - 1})"
PLAN = f"/plans/<{ROW_ID}:plan_id>"


class ReviewedForm(Form):
    concept: str
    reviewed: bool


class MessageForm(Form):
    text: str = ""


class OptOutForm(Form):
    opted_out: bool


@blueprint.get("/")
def home() -> str:
    if (page := student_page.open_page(g.visitor)) is None:
        return render_template("learning/not_a_student.html", opted_out=opting_out.has_opted_out(g.visitor))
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


@blueprint.post(f"{PLAN}/stuck")
def say_stuck(plan_id: int) -> Response:
    writing.say_stuck(g.visitor, plan_id, read_form(MessageForm).text)
    return _back_to(f"stuck-{plan_id}")


@blueprint.post(f"/notes/<{ROW_ID}:note_id>/reply")
def reply(note_id: int) -> Response:
    writing.reply_to_note(g.visitor, note_id, read_form(MessageForm).text)
    return _back_to(f"replies-to-{note_id}")


@blueprint.post(f"/replies/<{ROW_ID}:reply_id>/take-back")
def take_back(reply_id: int) -> Response:
    writing.take_back(g.visitor, reply_id)
    return redirect(url_for(".home", done="taken_back"), 303)


@blueprint.get("/opt-out")
def confirm_opt_out() -> str | Response:
    return _back_to() if opting_out.has_opted_out(g.visitor) else render_template("learning/opt_out.html")


@blueprint.post("/opt-out")
def set_opted_out() -> Response:
    opted_out = read_form(OptOutForm).opted_out
    opting_out.set_opted_out(g.visitor, opted_out=opted_out)
    return _back_to() if opted_out else redirect(url_for(".home", done="opted_in"), 303)


def _back_to(anchor: str | None = None) -> Response:
    return redirect(url_for(".home", _anchor=anchor), 303)
