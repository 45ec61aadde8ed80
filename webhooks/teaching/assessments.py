"""The set-up pages for assessments."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from babel import dates
from flask import Blueprint, g, render_template, request
from pydantic import AfterValidator, Field, NaiveDatetime
from werkzeug import Response

from services.core.errors import InputError
from services.core.language import N_, _, current_locale, format_day, format_list
from services.core.readings import MAX_ATTEMPT_LIMIT, YEARS, Assessment
from services.events.values import label
from services.flows.teaching import assessment_setup
from services.flows.teaching.assessment_setup import AssessmentRow
from webhooks.pages.display import page_number
from webhooks.pages.forms import Address, Form, Name, read_form
from webhooks.pages.refusals import refused_on
from webhooks.teaching.notices import if_changed, redirect_saying

blueprint = Blueprint("assessments", __name__, url_prefix="/setup/assessments")

TIMES = {"opens_at": N_("Opens"), "due_at": N_("Due"), "closes_at": N_("Closes")}
VISIBILITIES = {"shown": True, "hidden": False, "unknown": None}
DETAILS = {
    "name": N_("its name"),
    "url": N_("its address"),
    "opens_at": N_("when it opens"),
    "due_at": N_("when it is due"),
    "closes_at": N_("when it closes"),
    "attempts": N_("its attempts"),
    "visible": N_("its visibility"),
}


def _in_course_zone(time: datetime) -> datetime:
    if time.year not in YEARS:
        raise InputError(
            _("The year must lie between %(first)s and %(last)s.", first=YEARS[0], last=YEARS[-1])
        )
    return time.replace(tzinfo=_zone())


CourseTime = Annotated[NaiveDatetime, AfterValidator(_in_course_zone)]


class AssessmentForm(Form):
    key: str = ""
    name: Name = ""
    url: Address = ""
    opens_at: CourseTime | None = None
    due_at: CourseTime | None = None
    closes_at: CourseTime | None = None
    attempts: int = Field(0, ge=0, le=MAX_ATTEMPT_LIMIT)
    visible: Literal["shown", "hidden", "unknown"] = "unknown"

    def as_assessment(self, key: str) -> Assessment:
        return Assessment(
            key,
            name=label(self.name),
            url=self.url or None,
            opens_at=self.opens_at,
            due_at=self.due_at,
            closes_at=self.closes_at,
            attempts=self.attempts or None,
            visible=VISIBILITIES[self.visible],
        )


@blueprint.get("")
def assessments() -> str:
    page = assessment_setup.load_assessments_page(g.course, page=page_number())
    return render_template("teaching/setup_assessments.html", page=page, times=TIMES, moment=_format_moment)


@blueprint.get("/new")
def new() -> str:
    return _form(None, {"visible": "shown"})


@blueprint.post("/new")
@refused_on(new)
def add() -> Response:
    form = read_form(AssessmentForm)
    title = assessment_setup.add_assessment(g.course, form.as_assessment(form.key))
    return redirect_saying(_("Added “%(name)s”.", name=title), ".assessments")


@blueprint.get("/edit")
def edit() -> str:
    row = _chosen()
    return _form(row, _fields_of(row.details))


@blueprint.post("/edit")
@refused_on(edit)
def save() -> Response:
    row = _chosen()
    key = row.details.assessment
    if "remove" in request.form:
        assessment_setup.remove_assessment(g.course, key)
        notice = _("Removed “%(name)s”.", name=row.title)
    else:
        form = read_form(AssessmentForm)
        # Only what was edited, so that what a colleague saved meanwhile stays.
        edited = [
            field for field in DETAILS if request.form.get(field, "") != request.form.get(f"was_{field}")
        ]
        changed = assessment_setup.edit_assessment(g.course, form.as_assessment(key), edited)
        what = format_list([_(DETAILS[detail]) for detail in changed])
        notice = if_changed(changed, _("Saved “%(name)s”: %(what)s.", name=row.title, what=what))
    return redirect_saying(notice, ".assessments", page=page_number())


def _chosen() -> AssessmentRow:
    return assessment_setup.get_assessment(g.course, request.args.get("id", ""))


def _form(row: AssessmentRow | None, fields: Mapping[str, str]) -> str:
    return render_template(
        "teaching/setup_assessment.html", row=row, fields=fields, times=TIMES, details=DETAILS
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


def _zone() -> ZoneInfo:
    return ZoneInfo(g.course.timezone)


def _format_moment(moment: datetime) -> str:
    local = moment.astimezone(_zone())
    clock = dates.format_time(local, "short", locale=current_locale())
    return _("%(day)s, %(time)s", day=format_day(local.date()), time=clock)
