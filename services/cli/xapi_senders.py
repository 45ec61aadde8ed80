"""Commands for xAPI senders that are not an LMS."""

from typing import Annotated

import typer

from services.cli.admin import source_app
from services.cli.shared import CourseOption, JsonOption, progress_bars, show

ActivitiesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--activity", metavar="ID", help="An activity, with all under its id. By default, the whole source."
    ),
]


@source_app.command("name-course")
def name_course(
    name: str, course: CourseOption, activities: ActivitiesOption = None, as_json: JsonOption = False
) -> None:
    """Say which course a source's xAPI statements belong to, and read the stored ones again."""
    from services.flows.inbound import xapi_senders

    with progress_bars() as report:
        result = xapi_senders.name_course(name, course, activities or [], report)
    show(result, as_json)


@source_app.command("forget-course")
def forget_course(name: str, activities: ActivitiesOption = None, as_json: JsonOption = False) -> None:
    """Take back a `name-course`, and read the stored statements again."""
    from services.flows.inbound import xapi_senders

    with progress_bars() as report:
        result = xapi_senders.forget_course(name, activities or [], report)
    show(result, as_json)


@source_app.command("named-courses")
def named_courses(name: str, as_json: JsonOption = False) -> None:
    """List what `name-course` has said."""
    from services.flows.inbound import xapi_senders

    show(xapi_senders.list_named_courses(name), as_json)


@source_app.command("allow-origins")
def allow_origins(
    name: str,
    origins: Annotated[list[str] | None, typer.Argument(help="As https://content.example.edu.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Let content at these origins send statements from a browser. The list replaces the last one."""
    from services.flows.inbound import xapi_senders

    show({"source": name, "origins": xapi_senders.allow_origins(name, origins or [])}, as_json)
