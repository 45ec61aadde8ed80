"""Notes from a teacher to students."""

from flask import g, render_template, request
from pydantic import Field
from werkzeug import Response

from services.core.errors import InputError
from services.flows.teaching import notes
from webhooks.pages.forms import Form, RowId, read_form
from webhooks.teaching.actions import PLAN, blueprint
from webhooks.teaching.notices import redirect_with_notice
from webhooks.teaching.views import STUDENT


class NoteForm(Form):
    key: str = Field(max_length=100)
    to: list[RowId]
    subject: str = ""
    text: str = ""
    plan_student: RowId | None = None
    plan: RowId | None = None
    revision: int = Field(0, ge=0, lt=2**31)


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
