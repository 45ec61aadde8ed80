"""What a teacher does about plans: verdicts, dropped steps, and notes to students."""

from typing import Literal

from flask import Blueprint, g, render_template, request
from pydantic import Field
from werkzeug import Response

from services.core.advice import Verdict
from services.core.errors import InputError
from services.flows.teaching import course_setup, notes, teacher_actions
from webhooks.pages.forms import Form, RowId, read_form
from webhooks.teaching.notices import redirect_with_notice
from webhooks.teaching.views import STUDENT

blueprint = Blueprint("act", __name__)

PLAN = f"{STUDENT}/plans/<int:plan_id>"


class VerdictForm(Form):
    verdict: Verdict | None = None
    back: Literal["today", "student"] = "student"


class NoteForm(Form):
    key: str = Field(max_length=100)
    to: list[RowId]
    subject: str = ""
    text: str = ""
    plan_student: RowId | None = None
    plan: RowId | None = None
    revision: int = Field(0, ge=0, lt=2**31)


@blueprint.post(f"{PLAN}/verdict")
def judge(enrolment_id: int, plan_id: int) -> Response:
    form = read_form(VerdictForm)
    teacher_actions.record_verdict(g.visitor, enrolment_id, plan_id, form.verdict)
    if form.back == "today":
        return redirect_with_notice("judged", "teach.today")
    return redirect_with_notice(
        "judged", "teach.student", enrolment_id=enrolment_id, _anchor=f"plan-{plan_id}"
    )


@blueprint.post(f"{PLAN}/drop")
def drop_step(enrolment_id: int, plan_id: int) -> Response:
    teacher_actions.drop_step(g.visitor, enrolment_id, plan_id, request.form["concept"])
    return redirect_with_notice("dropped", "teach.student", enrolment_id=enrolment_id)


@blueprint.post(f"{STUDENT}/restore")
def restore_step(enrolment_id: int) -> Response:
    teacher_actions.restore_step(g.visitor, enrolment_id, request.form["concept"])
    return redirect_with_notice("saved", "teach.student", enrolment_id=enrolment_id)


@blueprint.post(f"{PLAN}/take-back")
def take_back(enrolment_id: int, plan_id: int) -> Response:
    teacher_actions.take_back(g.visitor, enrolment_id, plan_id)
    return redirect_with_notice("taken_back", "teach.student", enrolment_id=enrolment_id)


@blueprint.post("/untaught")
def mark_untaught() -> Response:
    teacher_actions.set_taught(g.course, request.form["concept"], taught=False)
    return redirect_with_notice("untaught", "teach.today")


@blueprint.post("/taught")
def mark_taught() -> Response:
    teacher_actions.set_taught(g.course, request.form["concept"], taught=True)
    return redirect_with_notice("replanning", "teach.today")


@blueprint.post(f"{STUDENT}/staff")
def mark_as_staff(enrolment_id: int) -> Response:
    course_setup.set_role(g.course, enrolment_id, student=False)
    return redirect_with_notice("staff", "teach.students")


@blueprint.get(f"{PLAN}/share")
def share_plan(enrolment_id: int, plan_id: int) -> str:
    return _preview(notes.draft_for_plan(g.course, enrolment_id, plan_id))


@blueprint.get(f"{STUDENT}/write")
def write_to_student(enrolment_id: int) -> str:
    return _preview(notes.draft_for_student(g.course, enrolment_id))


@blueprint.get("/groups/<int:group_id>/write")
def write_to_group(group_id: int) -> str:
    return _preview(notes.draft_for_group(g.course, group_id))


@blueprint.get("/write")
def write_about_concept() -> str:
    return _preview(notes.draft_for_concept(g.course, request.args["concept"]))


@blueprint.post("/send")
def send() -> Response | tuple[str, int]:
    form = read_form(NoteForm)
    plan = (
        notes.PreviewedPlan(form.plan_student, form.plan, form.revision)
        if form.plan_student and form.plan
        else None
    )
    draft = notes.Draft(form.to, form.subject, form.text, plan, form.key)
    try:
        notes.send(g.visitor, draft)
    except InputError as error:  # back to the preview, so that the teacher's text is not lost
        return _preview(draft, problem=str(error)), 400
    return redirect_with_notice("sent", "teach.today")


def _preview(draft: notes.Draft, problem: str | None = None) -> str:
    return render_template(
        "teaching/compose.html", problem=problem, page=notes.load_compose_page(g.course, draft)
    )
