"""The Follow-up pages, notes that were not delivered, private notes and referrals."""

from typing import Literal

from flask import g, render_template, request
from pydantic import Field
from werkzeug import Response

from services.core.note_kinds import NoteFilter, ReferralOutcome
from services.flows.outbound import undelivered
from services.flows.teaching import follow_up_listings, follow_up_pages, student_support
from webhooks.pages.display import page_number
from webhooks.pages.forms import Form, read_form
from webhooks.teaching.actions import blueprint
from webhooks.teaching.exports import download
from webhooks.teaching.notices import redirect_with_notice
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
    settle = undelivered.resend if form.action == "resend" else undelivered.dismiss
    return redirect_with_notice(f"{form.action}-{settle(g.course, form.delivery)}", "teach.act.follow_up")


@blueprint.post("/follow-up/limit")
def set_writing_limit() -> Response:
    follow_up_pages.set_days_between_notes(g.course, read_form(LimitForm).days)
    return redirect_with_notice("saved", "teach.act.follow_up")


@blueprint.post(f"{STUDENT}/private-notes")
def add_private_note(enrolment_id: int) -> Response:
    student_support.add_private_note(g.visitor, enrolment_id, read_form(TextForm).text)
    return _back_to_student("private_note", enrolment_id)


@blueprint.post(f"{STUDENT}/private-notes/<int:note_id>/remove")
def remove_private_note(enrolment_id: int, note_id: int) -> Response:
    student_support.remove_private_note(g.visitor, enrolment_id, note_id)
    return _back_to_student("private_note_removed", enrolment_id)


@blueprint.post(f"{STUDENT}/referrals")
def refer(enrolment_id: int) -> Response:
    is_passed_on = student_support.refer(g.visitor, enrolment_id, read_form(TextForm).text)
    return _back_to_student("referred" if is_passed_on else "referral_recorded", enrolment_id)


@blueprint.post(f"{_REFERRAL}/close")
def close_referral(enrolment_id: int, referral_id: int) -> Response:
    form = read_form(OutcomeForm)
    student_support.close_referral(g.course, enrolment_id, referral_id, form.outcome, form.text)
    return _back_to_student("referral_closed", enrolment_id)


@blueprint.post(f"{_REFERRAL}/reopen")
def reopen_referral(enrolment_id: int, referral_id: int) -> Response:
    student_support.reopen_referral(g.course, enrolment_id, referral_id)
    return _back_to_student("referral_reopened", enrolment_id)


def _back_to_student(notice: str, enrolment_id: int) -> Response:
    return redirect_with_notice(notice, "teach.student", enrolment_id=enrolment_id)
