"""What a teacher does about a student's reply, other than writing back."""

from typing import Literal

from flask import Blueprint, g
from werkzeug import Response

from services.core.language import _
from services.flows.learning import replies
from webhooks.pages.forms import Form, read_form
from webhooks.teaching.notices import redirect_saying
from webhooks.teaching.views import STUDENT

blueprint = Blueprint("replies", __name__)


class DealtWithForm(Form):
    dealt_with: bool
    back: Literal["today", "student"] = "student"


@blueprint.post(f"{STUDENT}/replies/<int(max={2**63 - 1}):reply_id>")
def set_dealt_with(enrolment_id: int, reply_id: int) -> Response:
    form = read_form(DealtWithForm)
    replies.set_dealt_with(g.course, enrolment_id, reply_id, dealt_with=form.dealt_with)
    notice = (
        _("That message is marked as dealt with.") if form.dealt_with else _("That message is waiting again.")
    )
    if form.back == "today":
        return redirect_saying(notice, "teach.today")
    return redirect_saying(notice, "teach.student", enrolment_id=enrolment_id)
