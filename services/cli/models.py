"""Commands for a course's tracing models and settings."""

from typing import Annotated, Literal

import typer

from services.cli.pilot import PilotOption, PilotWeeksOption, configure_pilot
from services.cli.shared import CourseOption, JsonOption, SourceOption, collect_rarely, progress_bars, show
from services.core.errors import InputError

app = typer.Typer()
models_app = typer.Typer(help="Versions of a course's tracing model.", no_args_is_help=True)
app.add_typer(models_app, name="models")


def train_tracing(
    source: SourceOption,
    course: CourseOption,
    kind: Annotated[
        Literal["starter", "dkt", "dkvmn", "sakt"] | None,
        typer.Option("--kind", "--model", help="By default, chosen by the amount of data."),
    ] = None,
    pin: Annotated[
        bool, typer.Option("--pin", help="Use it even if it is no better, until unpinned.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Train a knowledge-tracing model on every run of the course's curriculum."""
    from services.flows import course_settings

    curriculum_id = course_settings.get_course(source, course).curriculum_id  # fail before torch loads
    from services.flows.students import tracing_training

    collect_rarely()
    with progress_bars() as progress:
        result = tracing_training.train(curriculum_id, kind=kind, pin=pin, progress=progress)
    show(result, as_json)


@models_app.command("list")
def list_models(source: SourceOption, course: CourseOption, as_json: JsonOption = False) -> None:
    """List the versions, with their quality on held-out students."""
    from services.flows.students import model_versions

    show(model_versions.list_versions(source, course), as_json)


@models_app.command()
def pin(version: int, source: SourceOption, course: CourseOption, as_json: JsonOption = False) -> None:
    """Use this version, and keep training from replacing it."""
    from services.flows.students import model_versions

    model_versions.pin(source, course, version)
    show({"version": version, "pinned": True}, as_json)


@models_app.command()
def unpin(source: SourceOption, course: CourseOption, as_json: JsonOption = False) -> None:
    """Let training promote better models again."""
    from services.flows.students import model_versions

    model_versions.unpin(source, course)
    show({"pinned": False}, as_json)


@models_app.command()
def rollback(source: SourceOption, course: CourseOption, as_json: JsonOption = False) -> None:
    """Go back to the version promoted before this one, or to the preset starter, and pin it."""
    from services.flows.students import model_versions

    show({"version": model_versions.roll_back(source, course), "pinned": True}, as_json)


@app.command()
def configure(
    source: SourceOption,
    course: CourseOption,
    threshold: Annotated[float | None, typer.Option(help="Mastery under which a concept needs help.")] = None,
    solver: Annotated[str | None, typer.Option(help="The solver for study plans.")] = None,
    group_method: Annotated[Literal["search", "paper"] | None, typer.Option(help="For group plans.")] = None,
    self_service: Annotated[
        Literal["on", "off"] | None, typer.Option(help="Whether students see their own plans unsent.")
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(
            metavar="CODE", help="The course's language, such as es, de or en-US; auto follows the LMS."
        ),
    ] = None,
    pilot: PilotOption = None,
    pilot_weeks: PilotWeeksOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a course's settings, after changing any that are given."""
    from services.flows import course_settings

    if solver is not None:
        from services.counterfactual import SOLVERS

        if solver not in SOLVERS:
            raise InputError(f"There is no solver named {solver!r}. Choose from: {', '.join(SOLVERS)}.")
    values = {
        "threshold": threshold,
        "solver": solver,
        "group_method": group_method,
        "self_service": self_service and self_service == "on",
    }
    chosen_language = None if language is None else course_settings.read_language(language)
    changed = course_settings.configure(course_settings.get_course(source, course), **values)
    if language is not None:
        changed = course_settings.set_language(changed, chosen_language)
    show(
        {name: getattr(changed, name) for name in (*values, "language")}
        | configure_pilot(changed, pilot, pilot_weeks),
        as_json,
    )
