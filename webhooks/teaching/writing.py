"""Notes from a teacher to students: drafts, previews, templates and sending."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from flask import g, make_response, redirect, render_template, request, url_for
from pydantic import Field
from werkzeug import Response

from services.core.errors import InputError, NotFoundError
from services.core.language import _
from services.core.note_kinds import NotePurpose
from services.core.secrets import new_secret
from services.flows.students.assignments import PreviewedPlan
from services.flows.teaching import compose_page, drafts, notes
from services.flows.teaching.drafts import Draft
from webhooks.errors import describe
from webhooks.pages.display import this_page
from webhooks.pages.forms import Form, Name, RowId, read_form
from webhooks.teaching.actions import PLAN, blueprint
from webhooks.teaching.sending_notice import name_sending_notice
from webhooks.teaching.views import STUDENT

_MAX_KEY = 100
Count = Annotated[int, Field(ge=0, lt=2**31)]
RowIds = Annotated[str, Field(pattern=r"^(\d{1,18}( |$))*$")]
Rendered = Response | tuple[Response, int]


class NoteForm(Form):
    """A draft as its page holds it. Nothing is stored until it is sent."""

    key: str = Field(max_length=_MAX_KEY)
    to: list[RowId]
    subject: str = ""
    text: str = ""
    purpose: NotePurpose = NotePurpose.PERSONAL
    concept: str | None = None
    for_many: bool = False
    listed: RowIds = ""
    plans: str = Field("", pattern=r"^(\d{1,18}:\d{1,18}:\d{1,9}( |$))*$")  # student, plan and revision
    held_back: RowIds = ""
    written_to: Count = 0
    quiet: Count = 0
    no_room: Count = 0
    in_pilot: Count = 0

    def as_draft(self) -> Draft:
        plans = [PreviewedPlan(*map(int, each.split(":"))) for each in self.plans.split()]
        held_back = [int(each) for each in self.held_back.split()]
        return Draft(
            purpose=self.purpose,
            recipients=self.to,
            subject=self.subject,
            text=self.text,
            plans={plan.enrolment_id: plan for plan in plans},
            concept=self.concept,
            for_many=self.for_many,
            unticked={int(each) for each in self.listed.split()} - set(self.to),
            left_out=drafts.LeftOut(self.written_to, held_back, self.quiet, self.no_room, self.in_pilot),
            key=self.key,
        )


class RevisingForm(NoteForm):
    """The same, with whichever button other than Send was pressed."""

    preview_for: RowId | None = None
    search: Name = ""
    use_template: RowId | None = None
    delete_template: RowId | None = None
    save_template: bool = False
    template_name: str = Field("", max_length=80)


@blueprint.get(f"{PLAN}/share")
def share_plan(enrolment_id: int, plan_id: int) -> Response:
    draft = drafts.draft_for_plan(g.course, enrolment_id, plan_id)
    return _compose(replace(draft, key=_key_in_address() or draft.key))


@blueprint.get(f"{STUDENT}/write")
def write_to_student(enrolment_id: int) -> Response:
    return _open(lambda: drafts.draft_for_student(g.course, enrolment_id))


@blueprint.get("/groups/<int(max=2147483647):group_id>/write")
def write_to_group(group_id: int) -> Response:
    return _open(lambda: drafts.draft_for_group(g.course, group_id))


@blueprint.get("/write")
def write_about_concept() -> Response:
    concept = request.args["concept"]
    return _open(lambda: drafts.draft_for_concept(g.course, concept))


@blueprint.get("/send-plans")
def send_plans() -> Response:
    concept, group = request.args.get("concept") or None, request.args.get("group", type=int)
    if group is None and request.args.get("group"):
        raise NotFoundError(_("This course has no such group now."))
    return _open(lambda: drafts.draft_for_plans(g.course, concept=concept, group_id=group))


@blueprint.get("/get-in-touch")
def get_in_touch() -> Response:
    return _open(lambda: drafts.draft_for_quiet(g.course))


@blueprint.post("/draft")
def revise() -> Rendered:
    form = read_form(RevisingForm)
    draft, notice = form.as_draft(), None
    try:
        if form.use_template is not None:
            draft = compose_page.apply_template(g.course, form.use_template, draft)
        elif form.delete_template is not None:
            compose_page.delete_template(g.course, form.delete_template)
            notice = _("The template is deleted.")
        elif form.save_template:
            compose_page.save_template(g.course, form.template_name, draft)
            notice = _("The template is saved.")
    except (InputError, NotFoundError) as error:
        return _refuse(draft, error)
    return _compose(draft, preview_for=form.preview_for, search=form.search, notice=notice)


@blueprint.post("/send")
def send() -> Rendered:
    draft = read_form(NoteForm).as_draft()
    try:
        counts = notes.send(g.visitor, draft)
    except (InputError, NotFoundError) as error:
        return _refuse(draft, error)
    return redirect(url_for("teach.today", sent=name_sending_notice(draft.key, counts)), 303)


def _open(make_draft: Callable[[], Draft]) -> Response:
    """Show a draft at an address that holds its key, so that Back finds the same draft and not a new one."""
    if not (key := _key_in_address()):
        return redirect(this_page(draft=new_secret()), 303)
    return _compose(drafts.reopen(g.course, make_draft(), key))


def _key_in_address() -> str:
    return request.args.get("draft", "")[:_MAX_KEY]


def _refuse(draft: Draft, error: Exception) -> tuple[Response, int]:
    """Go back to the draft, so that the teacher's text is not lost."""
    problem, status = describe(error)
    return _compose(draft, problem=problem), status


def _compose(
    draft: Draft, *, preview_for: int | None = None, search: str = "", **told: str | None
) -> Response:
    page = compose_page.load_compose_page(g.visitor, draft, preview_for=preview_for, search=search)
    afresh = this_page(draft=new_secret()) if request.method == "GET" else None
    html = render_template("teaching/compose.html", page=page, search=search, afresh=afresh, **told)
    # Back can show the reply to a form only from the browser's own copy, and the draft is nowhere else.
    return make_response(html, {"Cache-Control": "private, no-cache"} if request.method == "POST" else {})
