"""The command that reports on pilots, and the options by which `configure` starts and stops one."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from services.cli.shared import JsonOption, SourceOption, show
from services.core.errors import InputError
from services.core.pilots import DEFAULT_WAIT_WEEKS, PilotOutcome
from services.core.records import Course

if TYPE_CHECKING:
    from services.flows.pilot.reports import CoursePilotReport, PilotEffect

app = typer.Typer()

PilotOption = Annotated[
    str | None,
    typer.Option(
        metavar="SHARE", help="Start a pilot in which this share of students waits. 0 or off stops it."
    ),
]
PilotWeeksOption = Annotated[
    int | None,
    typer.Option(metavar="WEEKS", help=f"How long they wait. The default is {DEFAULT_WAIT_WEEKS}."),
]
_PASSING = {
    "advice_with_none": "advice with none",
    "earlier_with_later": "earlier advice with later advice",
}


@app.command("pilot")
def report(
    source: SourceOption,
    course: Annotated[
        str | None, typer.Option(metavar="ID", help="Leave out to pool all of the source's.")
    ] = None,
    share: Annotated[float, typer.Option(help="With no pilot yet: the share that would wait.")] = 0.5,
    as_json: JsonOption = False,
) -> None:
    """Show what a pilot has found or, before it starts, what it could show."""
    from services.flows import course_settings
    from services.flows.pilot import reporting

    if course is None:
        pooled = reporting.report_on_source(source)
        as_text = {"courses": pooled.courses, "effects": [*map(_effect_row, pooled.items)]}
        show(pooled.model_dump(mode="json") if as_json else as_text, as_json)
    else:
        found = reporting.report_on_course(course_settings.get_course(source, course), share)
        show(found.model_dump(mode="json") if as_json else _as_text(found), as_json)


def configure_pilot(course: Course, share: str | None, weeks: int | None) -> dict[str, Any]:
    """Start or stop the course's pilot if that is asked for, and return its settings."""
    from services.flows.pilot import running

    if share is None and weeks is not None:
        raise InputError("--pilot-weeks goes with --pilot SHARE.")
    if share is not None:
        if number := _read_share(share):
            running.start_pilot(course, number, weeks)
        else:
            running.stop_pilot(course)
    if not ((pilot := running.catch_up(course)) and pilot.is_running):
        return {"pilot": None}
    from services.flows.pilot.reporting import report_on_course

    forecast = report_on_course(course).forecast
    return {
        "pilot": pilot.share,
        "pilot_wait_ends": forecast.wait_ends,
        "pilot_detectable": forecast.detectable,
    }


def _read_share(text: str) -> float:
    try:
        return 0 if text == "off" else float(text)
    except ValueError:
        raise InputError(
            f"--pilot takes the share that waits, such as 0.5, or off. It got {text!r}."
        ) from None


def _as_text(found: "CoursePilotReport") -> dict[str, Any]:
    forecast = found.forecast
    lines = {
        "state": found.state,
        "students": forecast.students,
        "share that waits": forecast.share,
        "started": found.started,
        "halfway look": found.halfway,
        "stopped": found.stopped,
        "wait ends, and final look": forecast.wait_ends,
        "passing compares": _PASSING[found.passing_compares],
        "arms": found.arms and found.arms.model_dump(),
        "least effect that it can show": [
            {"outcome": outcome.label, "points": _detectable(forecast.detectable[outcome])}
            for outcome in PilotOutcome
        ],
        "effects": [*map(_effect_row, found.items)] or None,
    }
    return {name: value for name, value in lines.items() if value is not None}


def _detectable(effect: float | None) -> str:
    return "too few students" if effect is None else f"about {100 * effect:.0f}"


def _effect_row(found: "PilotEffect") -> dict[str, Any]:
    row: dict[str, Any] = {"outcome": found.outcome.label, "points": None, "interval": None}
    if found.effect is not None and found.low is not None and found.high is not None:
        row["points"] = f"{100 * found.effect:+.1f}"
        row["interval"] = f"{100 * found.low:+.1f} to {100 * found.high:+.1f}"
    return row | {"students": found.students or None, "conclusion": found.sentence}
