"""The launch from a course's menu, which our Moodle plugin signs. It needs no cookie."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from services.core.errors import InputError
from services.core.language import _
from services.flows.lti import menu_launches
from webhooks import lti
from webhooks.pages.languages import answer_in, answer_in_browsers_language

blueprint = Blueprint("menu", __name__, url_prefix="/moodle")
blueprint.before_request(answer_in_browsers_language)
blueprint.before_request(lti.limit_size)
blueprint.register_error_handler(Exception, lti.refuse)
blueprint.after_request(lti.protect)


@blueprint.route("/<source>/launch", methods=["GET", "POST"])
def launch(source: str) -> ResponseReturnValue:
    if "token" not in request.form:
        raise InputError(_("Open Recourse from your course's menu."))
    verified = menu_launches.use_launch(source, request.form["token"])
    answer_in(verified.language)
    pages = menu_launches.complete_launch(verified)
    if pages.course_has_arrived:
        return redirect(pages.url, 303)
    return render_template("lti/reading.html", url=pages.url)
