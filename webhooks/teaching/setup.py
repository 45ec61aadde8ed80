"""The set-up pages for the course and its notifications."""

from datetime import date
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from flask import Blueprint, g, render_template, request
from werkzeug import Response

from services.core.deliveries import DigestChoices
from services.flows import course_settings
from services.flows.outbound import notification_setup
from services.flows.teaching import course_setup
from webhooks.pages.forms import Form, Name, RowId, read_form
from webhooks.teaching.notices import redirect_with_notice

blueprint = Blueprint("setup", __name__, url_prefix="/setup")


class DatesForm(Form):
    start: date
    end: date
    timezone: ZoneInfo


class ThresholdForm(Form):
    threshold: float


class SelfServiceForm(Form):
    on: bool


class LeversForm(Form):
    locked: list[Name]


class StudentForm(Form):
    student: RowId


class RunForm(Form):
    course: RowId


@blueprint.get("/")
def course() -> str:
    return render_template(
        "teaching/setup_course.html", zones=_zones(), page=course_setup.load_course_setup_page(g.visitor)
    )


@blueprint.post("/dates")
def save_dates() -> Response:
    form = read_form(DatesForm)
    course_setup.save_dates(g.course, form.start, form.end, form.timezone.key)
    return redirect_with_notice("saved", ".course")


@blueprint.post("/threshold")
def save_threshold() -> Response:
    course_settings.configure(g.course, threshold=read_form(ThresholdForm).threshold)
    return redirect_with_notice("replanning", ".course")


@blueprint.post("/self-service")
def set_self_service() -> Response:
    course_settings.configure(g.course, self_service=read_form(SelfServiceForm).on)
    return redirect_with_notice("saved", ".course")


@blueprint.post("/levers")
def save_levers() -> Response:
    course_setup.save_levers(g.course, read_form(LeversForm).locked)
    return redirect_with_notice("replanning", ".course")


@blueprint.post("/student")
def count_as_student() -> Response:
    course_setup.set_role(g.course, read_form(StudentForm).student, student=True)
    return redirect_with_notice("replanning", ".course")


@blueprint.post("/run")
def link_run() -> Response:
    course_setup.link_run(g.visitor, read_form(RunForm).course)
    return redirect_with_notice("replanning", ".course")


@blueprint.get("/notifications")
def notifications() -> str:
    page = notification_setup.load_notifications_page(g.visitor)
    return render_template("teaching/setup_notifications.html", page=page)


@blueprint.post("/notifications")
def choose_digests() -> Response:
    notification_setup.choose_digests(
        g.visitor, DigestChoices("daily" in request.form, "weekly" in request.form)
    )
    return redirect_with_notice("saved", ".notifications")


@blueprint.post(f"/deliveries/<int(max={2**63 - 1}):delivery_id>")
def resend(delivery_id: int) -> Response:
    notification_setup.resend(g.course, delivery_id)
    return redirect_with_notice("queued", ".notifications")


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
