"""The pilot's page, and its switch in Set-up. They load the statistics when they are first opened."""

from flask import Blueprint, g, render_template
from werkzeug import Response

from services.core.language import _
from services.core.pilots import DEFAULT_WAIT_WEEKS, MAX_WAIT_WEEKS, MIN_WAIT_WEEKS
from services.flows.course_settings import source_of
from services.flows.pilot import arm_listings, running
from services.flows.teaching.paging import paginate
from webhooks.pages.display import page_number
from webhooks.pages.forms import Form, read_form
from webhooks.pages.refusals import refused_on
from webhooks.teaching.notices import redirect_saying

blueprint = Blueprint("pilot", __name__)

_SHARES = (0.5, 0.3, 0.2)


class PilotForm(Form):
    share: float
    weeks: int


def load_pilot() -> None:
    """Give every teacher's page the course's pilot, with its late joiners drawn."""
    g.pilot = running.catch_up(g.course)


@blueprint.get("/pilot")
def results() -> str:
    from services.flows.pilot import reporting

    # The effects are of the whole course, which a limited tutor does not see.
    is_shown = g.pilot and not g.course.is_limited
    return render_template(
        "teaching/pilot.html",
        report=reporting.report_on_course(g.course) if is_shown else None,
        pooled=None if g.course.is_limited else reporting.report_on_source(source_of(g.course).name),
        later_arm=paginate(arm_listings.list_later_arm(g.course), page_number()),
    )


@blueprint.get("/setup/pilot")
def setup() -> str:
    from services.flows.pilot.reporting import foresee_pilot

    return render_template(
        "teaching/setup_pilot.html",
        forecasts=[] if g.pilot else [foresee_pilot(g.course, share).forecast for share in _SHARES],
        weeks={"usual": DEFAULT_WAIT_WEEKS, "least": MIN_WAIT_WEEKS, "most": MAX_WAIT_WEEKS},
    )


@blueprint.post("/setup/pilot")
@refused_on(setup)
def start() -> Response:
    form = read_form(PilotForm)
    started = running.start_pilot(g.course, form.share, form.weeks)
    notice = _("The pilot has started.") if started else _("This pilot is running already. Nothing changed.")
    return redirect_saying(notice, ".results")


@blueprint.post("/setup/pilot/stop")
def stop() -> Response:
    stopped = running.stop_pilot(g.course)
    notice = _("The pilot is stopped. Nobody waits any more.") if stopped else _("No pilot was running.")
    return redirect_saying(notice, ".setup")
