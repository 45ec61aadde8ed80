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
from webhooks.pages.display import done
from webhooks.pages.forms import Form, Name, RowId, read_form

blueprint = Blueprint("setup", __name__, url_prefix="/setup")


class Dates(Form):
    start: date
    end: date
    timezone: ZoneInfo


class Threshold(Form):
    threshold: float


class Levers(Form):
    locked: list[Name]


class Person(Form):
    student: RowId


class RunChoice(Form):
    course: RowId


@blueprint.get("/")
def course() -> str:
    return render_template(
        "teaching/setup_course.html", zones=_zones(), **course_setup.course_page(g.visitor)
    )


@blueprint.post("/dates")
def save_dates() -> Response:
    form = read_form(Dates)
    course_setup.save_dates(g.course, form.start, form.end, form.timezone.key)
    return done("saved", ".course")


@blueprint.post("/threshold")
def save_threshold() -> Response:
    course_settings.configure(g.course, threshold=read_form(Threshold).threshold)
    return done("replanning", ".course")


@blueprint.post("/levers")
def save_levers() -> Response:
    course_setup.save_levers(g.course, read_form(Levers).locked)
    return done("replanning", ".course")


@blueprint.post("/student")
def count_as_student() -> Response:
    course_setup.set_role(g.course, read_form(Person).student, student=True)
    return done("replanning", ".course")


@blueprint.post("/run")
def link_run() -> Response:
    course_setup.link_run(g.visitor, read_form(RunChoice).course)
    return done("replanning", ".course")


@blueprint.get("/notifications")
def notifications() -> str:
    found = notification_setup.notifications_page(g.visitor)
    return render_template(
        "teaching/setup_notifications.html", lms=course_settings.source_of(g.course).kind, **found
    )


@blueprint.post("/notifications")
def choose_digests() -> Response:
    notification_setup.choose_digests(
        g.visitor, DigestChoices("daily" in request.form, "weekly" in request.form)
    )
    return done("saved", ".notifications")


@blueprint.post(f"/deliveries/<int(max={2**63 - 1}):delivery_id>")
def resend(delivery_id: int) -> Response:
    notification_setup.resend(g.course, delivery_id)
    return done("queued", ".notifications")


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
