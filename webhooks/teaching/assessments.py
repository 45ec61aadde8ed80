"""The set-up pages for assessments."""

from collections.abc import Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

from babel import dates
from flask import Blueprint, g, render_template, request
from werkzeug import Response

from services.core.errors import InputError
from services.core.language import N_, _, current_locale, format_day
from services.core.readings import MAX_ATTEMPT_LIMIT, YEARS, Assessment
from services.events.values import label, web_address
from services.flows.teaching import assessment_setup
from services.flows.teaching.assessment_setup import AssessmentRow
from webhooks.pages.display import page_number
from webhooks.teaching.notices import redirect_with_notice

blueprint = Blueprint("assessments", __name__, url_prefix="/setup/assessments")

TIMES = {"opens_at": N_("Opens"), "due_at": N_("Due"), "closes_at": N_("Closes")}
VISIBILITIES = {"shown": True, "hidden": False, "unknown": None}


@blueprint.get("")
def assessments() -> str:
    page = assessment_setup.load_assessments_page(g.course, page=page_number())
    return render_template("teaching/setup_assessments.html", page=page, times=TIMES, moment=_format_moment)


@blueprint.get("/new")
def new() -> str:
    return _form(None, {"visible": "shown"})


@blueprint.post("/new")
def add() -> Response | tuple[str, int]:
    try:
        assessment_setup.add_assessment(g.course, _read_form(request.form.get("key", "").strip()))
    except InputError as error:
        return _form(None, request.form, str(error)), 400
    return redirect_with_notice("saved", ".assessments")


@blueprint.get("/edit")
def edit() -> str:
    row = _chosen()
    return _form(row, _fields_of(row.details))


@blueprint.post("/edit")
def save() -> Response | tuple[str, int]:
    row = _chosen()
    try:
        if "remove" in request.form:
            assessment_setup.remove_assessment(g.course, row.details.assessment)
        else:
            assessment_setup.edit_assessment(g.course, _read_form(row.details.assessment))
    except InputError as error:
        return _form(row, request.form, str(error)), 400
    return redirect_with_notice("saved", ".assessments", page=page_number())


def _chosen() -> AssessmentRow:
    return assessment_setup.get_assessment(g.course, request.args.get("id", ""))


def _form(row: AssessmentRow | None, fields: Mapping[str, str], problem: str | None = None) -> str:
    return render_template(
        "teaching/setup_assessment.html", row=row, fields=fields, times=TIMES, problem=problem
    )


def _fields_of(assessment: Assessment) -> dict[str, str]:
    times = {field: getattr(assessment, field) for field in TIMES}
    return {
        "name": assessment.name or "",
        "url": assessment.url or "",
        "attempts": str(assessment.attempts or ""),
        "visible": next(word for word, visible in VISIBILITIES.items() if visible is assessment.visible),
        **{field: f"{time.astimezone(_zone()):%Y-%m-%dT%H:%M}" for field, time in times.items() if time},
    }


def _read_form(key: str) -> Assessment:
    url, attempts = _typed("url"), _typed("attempts") or "0"
    if url and not web_address(url):
        raise InputError(_("The address must be a whole one that starts with http:// or https://."))
    if not (attempts.isdecimal() and len(attempts) < 10 and int(attempts) <= MAX_ATTEMPT_LIMIT):
        raise InputError(_("The number of attempts must be a whole number, or blank for no limit."))
    return Assessment(
        key,
        name=label(_typed("name")),
        url=url or None,
        due_at=_read_time("due_at"),
        opens_at=_read_time("opens_at"),
        closes_at=_read_time("closes_at"),
        attempts=int(attempts) or None,
        visible=VISIBILITIES.get(_typed("visible")),
    )


def _read_time(field: str) -> datetime | None:
    if not _typed(field):
        return None
    try:
        time = datetime.strptime(_typed(field), "%Y-%m-%dT%H:%M").replace(tzinfo=_zone())
    except ValueError:
        time = None
    if not time or time.year not in YEARS:
        raise InputError(
            _(
                "Check “%(field)s”: it must be a date and a time between the years %(first)s and %(last)s.",
                field=_(TIMES[field]),
                first=YEARS[0],
                last=YEARS[-1],
            )
        )
    return time


def _typed(field: str) -> str:
    return request.form.get(field, "").strip()


def _zone() -> ZoneInfo:
    return ZoneInfo(g.course.timezone)


def _format_moment(moment: datetime) -> str:
    local = moment.astimezone(_zone())
    clock = dates.format_time(local, "short", locale=current_locale())
    return _("%(day)s, %(time)s", day=format_day(local.date()), time=clock)
