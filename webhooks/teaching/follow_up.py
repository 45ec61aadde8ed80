"""The Follow-up pages, notes that were not delivered, private notes and referrals."""

from typing import Literal

from flask import g, render_template, request
from pydantic import Field
from werkzeug import Response

from services.core.errors import FieldError
from services.core.language import _, ngettext
from services.core.note_kinds import NoteFilter, ReferralOutcome
from services.flows.outbound import undelivered
from services.flows.teaching import follow_up_listings, follow_up_pages, student_support
from webhooks.pages.display import page_number
from webhooks.pages.forms import Form, read_form
from webhooks.pages.refusals import refused_on
from webhooks.teaching.actions import blueprint
from webhooks.teaching.exports import download
from webhooks.teaching.notices import if_changed, redirect_saying
from webhooks.teaching.students import student
from webhooks.teaching.views import STUDENT

MOST_DAYS_BETWEEN_NOTES = 28
_REFERRAL = f"{STUDENT}/referrals/<int:referral_id>"

blueprint.add_app_template_global(student_support.may_remove)


class UndeliveredForm(Form):
    action: Literal["resend", "dismiss"]
    delivery: int | None = Field(None, gt=0, lt=2**63)  # None: all


class LimitForm(Form):
    days: int = Field(ge=0, le=MOST_DAYS_BETWEEN_NOTES)


class TextForm(Form):
    text: str = ""


class OutcomeForm(TextForm):
    outcome: ReferralOutcome


@blueprint.get("/follow-up")
def follow_up() -> str:
    page = follow_up_pages.load_follow_up_page(g.course, page_number())
    return render_template("teaching/follow_up.html", page=page, most_days=MOST_DAYS_BETWEEN_NOTES)


@blueprint.get("/follow-up/notes")
def sending() -> str:
    wanted = request.args.get("show", type=NoteFilter)
    page = follow_up_pages.load_sending_page(g.course, request.args["sending"], wanted, page_number())
    return render_template("teaching/sending.html", page=page)


@blueprint.get("/export/follow-up.csv")
def export_follow_up() -> Response:
    return download("follow-up.csv", follow_up_listings.export_follow_up(g.course))


@blueprint.get("/export/referrals.csv")
def export_referrals() -> Response:
    return download("referrals.csv", follow_up_listings.export_referrals(g.course))


@blueprint.post("/follow-up/undelivered")
def settle_undelivered() -> Response:
    form = read_form(UndeliveredForm)
    if form.action == "resend":
        count = undelivered.resend(g.course, form.delivery)
        notice = ngettext(
            "%(count)s note will be tried again.", "%(count)s notes will be tried again.", count
        )
    else:
        count = undelivered.dismiss(g.course, form.delivery)
        notice = ngettext("%(count)s note is dismissed.", "%(count)s notes are dismissed.", count)
    return redirect_saying(notice, "teach.act.follow_up")


@blueprint.post("/follow-up/limit")
@refused_on(follow_up)
def set_writing_limit() -> Response:
    days = read_form(LimitForm).days
    is_changed = follow_up_pages.set_days_between_notes(g.course, days)
    notice = _("Saved the days between notes: %(days)s.", days=days)
    return redirect_saying(if_changed(is_changed, notice), "teach.act.follow_up")


@blueprint.post(f"{STUDENT}/private-notes")
@refused_on(student, FieldError)
def add_private_note(enrolment_id: int) -> Response:
    student_support.add_private_note(g.visitor, enrolment_id, read_form(TextForm).text)
    return _back_to_student(_("Your private note is kept."), enrolment_id)


@blueprint.post(f"{STUDENT}/private-notes/<int:note_id>/remove")
def remove_private_note(enrolment_id: int, note_id: int) -> Response:
    student_support.remove_private_note(g.visitor, enrolment_id, note_id)
    return _back_to_student(_("The private note is removed."), enrolment_id)


@blueprint.post(f"{STUDENT}/referrals")
@refused_on(student, FieldError)
def refer(enrolment_id: int) -> Response:
    if student_support.refer(g.visitor, enrolment_id, read_form(TextForm).text):
        notice = _("The referral is recorded, and is on its way to your institution.")
    else:
        notice = _("The referral is only recorded here. Nobody has been told.")
    return _back_to_student(notice, enrolment_id)


@blueprint.post(f"{_REFERRAL}/close")
@refused_on(student, FieldError)
def close_referral(enrolment_id: int, referral_id: int) -> Response:
    form = read_form(OutcomeForm)
    student_support.close_referral(g.course, enrolment_id, referral_id, form.outcome, form.text)
    return _back_to_student(_("The referral is closed."), enrolment_id)


@blueprint.post(f"{_REFERRAL}/reopen")
def reopen_referral(enrolment_id: int, referral_id: int) -> Response:
    student_support.reopen_referral(g.course, enrolment_id, referral_id)
    return _back_to_student(_("The referral is open again."), enrolment_id)


def _back_to_student(notice: str, enrolment_id: int) -> Response:
    return redirect_saying(notice, "teach.student", enrolment_id=enrolment_id)
