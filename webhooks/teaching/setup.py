"""The set-up pages for the course and its notifications."""

from datetime import date
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from flask import Blueprint, g, render_template, request
from werkzeug import Response

from services.core.deliveries import DigestChoices
from services.core.language import _, format_day, format_percent, name_language, ngettext
from services.flows import course_settings
from services.flows.outbound import notification_setup
from services.flows.teaching import course_setup, run_setup
from webhooks.pages.forms import Form, Name, RowId, read_form
from webhooks.pages.refusals import refused_on
from webhooks.teaching.notices import if_changed, redirect_saying, then_replanning

blueprint = Blueprint("setup", __name__, url_prefix="/setup")


class DatesForm(Form):
    start: date
    end: date
    timezone: ZoneInfo
    was_start: date | None = None
    was_end: date | None = None
    was_timezone: str | None = None


class ThresholdForm(Form):
    threshold: float


class LanguageForm(Form):
    language: Name


class SelfServiceForm(Form):
    on: bool


class LeversForm(Form):
    locked: list[Name]
    was_locked: list[Name]


class StudentForm(Form):
    student: RowId


class ConfirmedForm(Form):
    confirmed: bool = False


class RunForm(ConfirmedForm):
    course: RowId


@blueprint.get("/")
def course() -> str:
    return render_template(
        "teaching/setup_course.html", zones=_zones(), page=course_setup.load_course_setup_page(g.visitor)
    )


@blueprint.post("/dates")
@refused_on(course)
def save_dates() -> Response:
    form = read_form(DatesForm)
    # Only what was edited, so that what a colleague saved meanwhile stays.
    start = (form.start == form.was_start and g.course.starts_on) or form.start
    end = (form.end == form.was_end and g.course.ends_on) or form.end
    zone = g.course.timezone if form.timezone.key == form.was_timezone else form.timezone.key
    is_changed = course_setup.save_dates(g.course, start, end, zone)
    notice = _(
        "Saved the dates: %(first)s to %(last)s, in %(zone)s.",
        first=format_day(start),
        last=format_day(end),
        zone=zone,
    )
    return redirect_saying(if_changed(is_changed, notice), ".course")


@blueprint.post("/threshold")
@refused_on(course)
def save_threshold() -> Response:
    threshold = read_form(ThresholdForm).threshold
    course_settings.configure(g.course, threshold=threshold)
    notice = then_replanning(_("Saved the threshold: %(threshold)s.", threshold=format_percent(threshold)))
    return redirect_saying(if_changed(threshold != g.course.threshold, notice), ".course")


@blueprint.post("/language")
@refused_on(course)
def save_language() -> Response:
    language = course_settings.read_language(read_form(LanguageForm).language)
    changed = course_settings.set_language(g.course, language)
    notice = _("Saved the course's language: %(language)s.", language=name_language(changed.language))
    is_changed = changed.chosen_language != g.course.chosen_language
    return redirect_saying(if_changed(is_changed, notice), ".course")


@blueprint.post("/self-service")
def set_self_service() -> Response:
    is_on = read_form(SelfServiceForm).on
    course_settings.configure(g.course, self_service=is_on)
    notice = _("Self-service is now on.") if is_on else _("Self-service is now off.")
    return redirect_saying(if_changed(is_on != g.course.self_service, notice), ".course")


@blueprint.post("/levers")
def save_levers() -> Response:
    form = read_form(LeversForm)
    ticked, shown = set(form.locked), set(form.was_locked)
    locked = (set(g.course.locked_levers) - (shown - ticked)) | (ticked - shown)  # a colleague's edits stay
    course_setup.save_levers(g.course, locked)
    notice = ngettext(
        "Saved %(count)s thing that group plans may not ask for.",
        "Saved %(count)s things that group plans may not ask for.",
        len(locked),
    )
    notice = then_replanning(notice if locked else _("Group plans may now ask for any of these."))
    return redirect_saying(if_changed(locked != set(g.course.locked_levers), notice), ".course")


@blueprint.post("/student")
@refused_on(course)
def count_as_student() -> Response:
    course_setup.set_role(g.course, read_form(StudentForm).student, student=True)
    return redirect_saying(then_replanning(_("They count as a student again.")), ".course")


@blueprint.post("/run")
@refused_on(course)
def link_run() -> Response | str:
    form = read_form(RunForm)
    if affected := run_setup.link_run(g.visitor, form.course, confirmed=form.confirmed):
        return render_template("teaching/setup_run.html", affected=affected, other_id=form.course)
    return redirect_saying(then_replanning(_("The runs are linked.")), ".course")


@blueprint.post("/unlink")
@refused_on(course)
def unlink_run() -> Response | str:
    if affected := run_setup.unlink_run(g.course, confirmed=read_form(ConfirmedForm).confirmed):
        return render_template("teaching/setup_run.html", affected=affected)
    return redirect_saying(then_replanning(_("This course is unlinked.")), ".course")


@blueprint.get("/notifications")
def notifications() -> str:
    page = notification_setup.load_notifications_page(g.visitor)
    return render_template("teaching/setup_notifications.html", page=page)


@blueprint.post("/notifications")
def choose_digests() -> Response:
    choices = DigestChoices("daily" in request.form, "weekly" in request.form)
    is_changed = notification_setup.choose_digests(g.visitor, choices)
    return redirect_saying(if_changed(is_changed, _("Saved your choice of digests.")), ".notifications")


@blueprint.post(f"/deliveries/<int(max={2**63 - 1}):delivery_id>")
def resend(delivery_id: int) -> Response:
    notification_setup.resend(g.course, delivery_id)
    return redirect_saying(_("It will be sent again in a moment."), ".notifications")


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
