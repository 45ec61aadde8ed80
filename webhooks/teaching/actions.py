"""What a teacher does about plans: verdicts and dropped steps."""

from typing import Literal

from flask import Blueprint, g, request
from werkzeug import Response

from services.core.advice import Verdict
from services.core.language import N_, _
from services.flows.teaching import course_setup, teacher_actions
from webhooks.pages.forms import Form, read_form
from webhooks.teaching.notices import redirect_saying, then_replanning
from webhooks.teaching.views import STUDENT

blueprint = Blueprint("act", __name__)

PLAN = f"{STUDENT}/plans/<int:plan_id>"
_PAUSED = {
    Verdict.DONE: N_("That plan stays off Today for two weeks."),
    Verdict.SNOOZED: N_("That plan stays off Today for a week."),
}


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
    notice = _("Noted.") if form.verdict else _("Undone.")
    if form.back == "student":
        return redirect_saying(notice, "teach.student", enrolment_id=enrolment_id, _anchor=f"plan-{plan_id}")
    if form.verdict in _PAUSED:
        # The plan has left the page with its buttons, so the notice offers the way back.
        return redirect_saying(
            _(_PAUSED[form.verdict]),
            "teach.today",
            undo=form.verdict,
            of_student=enrolment_id,
            of_plan=plan_id,
        )
    return redirect_saying(notice, "teach.today")


@blueprint.post(f"{PLAN}/drop")
def drop_step(enrolment_id: int, plan_id: int) -> Response:
    teacher_actions.drop_step(g.visitor, enrolment_id, plan_id, request.form["concept"])
    notice = _("That concept is left out of this student's plans.")
    return redirect_saying(notice, "teach.student", enrolment_id=enrolment_id)


@blueprint.post(f"{STUDENT}/restore")
def restore_step(enrolment_id: int) -> Response:
    teacher_actions.restore_step(g.visitor, enrolment_id, request.form["concept"])
    notice = _("That concept can be in this student's plans again.")
    return redirect_saying(notice, "teach.student", enrolment_id=enrolment_id)


@blueprint.post(f"{PLAN}/take-back")
def take_back(enrolment_id: int, plan_id: int) -> Response:
    teacher_actions.take_back(g.visitor, enrolment_id, plan_id)
    notice = _("The plan is off the student's page. Your note stays, as a record.")
    return redirect_saying(notice, "teach.student", enrolment_id=enrolment_id)


@blueprint.post("/untaught")
def mark_untaught() -> Response:
    teacher_actions.set_taught(g.course, request.form["concept"], taught=False)
    notice = _("That concept is left out of everyone's plans, sent ones too, until you allow it again.")
    return redirect_saying(notice, "teach.today", open="stuck")


@blueprint.post("/taught")
def mark_taught() -> Response:
    teacher_actions.set_taught(g.course, request.form["concept"], taught=True)
    notice = then_replanning(_("That concept is allowed again."))
    return redirect_saying(notice, "teach.today", open="stuck")


@blueprint.post(f"{STUDENT}/staff")
def mark_as_staff(enrolment_id: int) -> Response:
    course_setup.set_role(g.course, enrolment_id, student=False)
    notice = _("They no longer count as a student. You can undo that under Set-up.")
    return redirect_saying(notice, "teach.students")
