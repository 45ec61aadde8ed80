"""Commands that connect a source to its LMS's API."""

from typing import Annotated

import typer

from services.cli.shared import JsonOption, show

TokenOption = Annotated[
    str, typer.Option(prompt=True, hide_input=True, envvar="RECOURSE_LMS_TOKEN", help="An access token.")
]


def connect(
    name: str,
    token: TokenOption,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="The LMS's own address.")] = None,
    accounts: Annotated[
        list[str] | None, typer.Option("--account", metavar="ID", help="Read this account's courses.")
    ] = None,
    courses: Annotated[
        list[str] | None, typer.Option("--course", metavar="ID", help="Read this course.")
    ] = None,
    all_courses: Annotated[
        bool, typer.Option("--all", help="Read every course that the token manages, as at first by default.")
    ] = False,
    pass_mark: Annotated[
        float | None,
        typer.Option(min=0, max=100, help="The percentage that passes, in place of each grading scheme's."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Read a Canvas's courses and marks through its API, or replace the token."""
    from services.core.fetching import CourseChoice
    from services.flows.inbound import connecting

    if all_courses and (accounts or courses):
        raise typer.BadParameter("Give --all, or else --account and --course.")
    choice = CourseChoice(tuple(accounts or ()), tuple(courses or ()))
    is_given = all_courses or accounts or courses
    show(connecting.connect(name, url, token, choice if is_given else None, pass_mark), as_json)


def disconnect(name: str, as_json: JsonOption = False) -> None:
    """Stop reading a source's API. What was read stays, and so does its channel for messages."""
    from services.flows.inbound import connecting

    connecting.disconnect(name)
    show({"disconnected": name}, as_json)
