"""Commands for the weekly job and its risk model."""

from datetime import datetime
from typing import Annotated

import typer

from services.cli.shared import CourseOption, JsonOption, SourceOption, progress_bars, show

app = typer.Typer()

AsOfOption = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Use only what was known when this day began."),
]


@app.command()
def refresh(
    source: SourceOption, course: CourseOption, as_of: AsOfOption = None, as_json: JsonOption = False
) -> None:
    """Do the weekly job now: score risk, group the students at risk, and plan for each group."""
    from services.flows import course_settings

    found = course_settings.get_course(source, course)  # fail before the methods load
    from services.flows import weekly

    with progress_bars() as report:
        result = weekly.refresh(found, as_of.date() if as_of else None, report)
    _show_with_table(result, "groups", as_json)


def train_risk(
    source: SourceOption, course: CourseOption, as_of: AsOfOption = None, as_json: JsonOption = False
) -> None:
    """Train the course's risk model on finished runs. The weekly job does this by itself when needed."""
    from services.flows import course_settings

    found = course_settings.get_course(source, course)
    from services.flows import risk_training

    with progress_bars() as report:
        result = risk_training.train(found, as_of.date() if as_of else None, report)
    _show_with_table(result, "held_out", as_json)


def _show_with_table(result: dict, table: str, as_json: bool) -> None:
    rows = None if as_json else result.pop(table)
    show(result, as_json)
    if rows:
        print()
        show(rows, as_json)
