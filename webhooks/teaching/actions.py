"""What a teacher does about plans: verdicts and dropped steps."""

from typing import Literal

from flask import Blueprint, g, request
from werkzeug import Response

from services.core.advice import PAUSES, Verdict
from services.flows.teaching import course_setup, teacher_actions
from webhooks.pages.forms import Form, read_form
from webhooks.teaching.notices import redirect_with_notice
from webhooks.teaching.views import STUDENT

blueprint = Blueprint("act", __name__)

PLAN = f"{STUDENT}/plans/<int:plan_id>"


class VerdictForm(Form):
    verdict: Verdict | None = None
    undo: Verdict | None = None
    back: Literal["today", "student"] = "student"


@blueprint.post(f"{PLAN}/verdict")
def judge(enrolment_id: int, plan_id: int) -> Response:
    form = read_form(VerdictForm)
    if form.verdict:
        teacher_actions.record_verdict(g.visitor, enrolment_id, plan_id, form.verdict)
    else:
        teacher_actions.undo_verdict(g.visitor, enrolment_id, plan_id, form.undo)
    notice = "judged" if form.verdict else "undone"
    if form.back == "student":
        return redirect_with_notice(
            notice, "teach.student", enrolment_id=enrolment_id, _anchor=f"plan-{plan_id}"
        )
    if form.verdict in PAUSES:
        # The plan has left the page with its buttons, so the notice offers the way back.
        return redirect_with_notice(form.verdict, "teach.today", of_student=enrolment_id, of_plan=plan_id)
    return redirect_with_notice(notice, "teach.today")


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
