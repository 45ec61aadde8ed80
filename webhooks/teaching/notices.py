"""The line that tells a teacher what their last action did. With no cookie to carry it, the address does."""

from typing import Any

from flask import redirect, request, url_for
from werkzeug import Response

from services.core.language import N_, _
from webhooks.teaching.sending_notice import word_sending_notice

_NOTICES = {
    "saved": N_("Saved."),
    "replanning": N_("Saved. Plans will follow in a moment."),
    "private_note": N_("Your private note is kept."),
    "private_note_removed": N_("The private note is removed."),
    "referred": N_("The referral is recorded, and is on its way to your institution."),
    "referral_recorded": N_("The referral is only recorded here. Nobody has been told."),
    "referral_closed": N_("The referral is closed."),
    "referral_reopened": N_("The referral is open again."),
    "queued": N_("It will be sent again in a moment."),
    "judged": N_("Noted."),
    "undone": N_("Undone."),
    "done": N_("That plan stays off Today for two weeks."),
    "snoozed": N_("That plan stays off Today for a week."),
    "question_clear": N_("That question can be set as practice. Plans will follow in a moment."),
    "question_unclear": N_("That question is no longer cleared. While it has a flag, no plan sets it."),
    "question_leave_out": N_(
        "That question is left out of mastery and practice. Plans will follow in a moment."
    ),
    "question_count_again": N_("That question counts towards mastery again. Plans will follow in a moment."),
    "staff": N_("They no longer count as a student. You can undo that under Set-up."),
    "dropped": N_("That concept is left out of this student's plans."),
    "untaught": N_("That concept is left out of everyone's plans, sent ones too, until you allow it again."),
    "taken_back": N_("The plan is off the student's page. Your note stays, as a record."),
}


def redirect_with_notice(notice: str, endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, done=notice, **values), 303)


def redirect_saying(notice: str, endpoint: str, **values: Any) -> Response:
    """Go to a page that starts with these words. Name no student in them, since addresses get logged."""
    return redirect(url_for(endpoint, notice=notice, **values), 303)


def current_notice() -> str | None:
    """Word the notice that the present address names, if it names one."""
    if notice := request.args.get("notice"):
        return notice
    name = request.args.get("done", "")
    return _(_NOTICES[name]) if name in _NOTICES else word_sending_notice(name)
