"""Commands for access and upkeep."""

from datetime import timedelta
from typing import Annotated

import typer

from services.cli.shared import CourseOption, JsonOption, SourceOption, show
from services.core.records import SourceKind

app = typer.Typer()
source_app = typer.Typer(help="LMS sites that send events.", no_args_is_help=True)
token_app = typer.Typer(help="Bearer tokens for the API.", no_args_is_help=True)
jobs_app = typer.Typer(help="Jobs that failed.", no_args_is_help=True)
app.add_typer(source_app, name="source")
app.add_typer(token_app, name="token")
app.add_typer(jobs_app, name="jobs")


@source_app.command("add")
def add_source(name: str, kind: Annotated[SourceKind, typer.Option()], as_json: JsonOption = False) -> None:
    """Add a source, and print where it posts to and its secret. The secret is shown only now."""
    from services.flows.people import access

    show(access.add_source(name, kind), as_json)


@source_app.command("list")
def list_sources(as_json: JsonOption = False) -> None:
    """List the sources, and where each posts to."""
    from services.flows.people import access

    show(access.list_sources(), as_json)


@source_app.command("rotate")
def rotate_source(
    name: str,
    hours: Annotated[
        float, typer.Option(min=0, max=24 * 365, help="How long earlier secrets still work.")
    ] = 72,
    as_json: JsonOption = False,
) -> None:
    """Give a source a new secret."""
    from services.flows.people import access

    show(access.rotate_source(name, timedelta(hours=hours)), as_json)


@token_app.command("add")
def add_token(
    name: str,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Let it read this source alone.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Add a token. It is shown only now."""
    from services.flows.people import access

    show({"token": access.add_token(name, source)}, as_json)


@token_app.command("revoke")
def revoke_token(name: str, as_json: JsonOption = False) -> None:
    """Stop a token from working."""
    from services.flows.people import access

    access.revoke_token(name)
    show({"revoked": name}, as_json)


@app.command()
def link(
    source: SourceOption,
    course: CourseOption,
    hours: Annotated[float, typer.Option(min=0, max=24 * 90, help="How long the link works.")] = 12,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Link to this student's own page.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Print an expiring link to one course's teacher pages, or to a student's own page."""
    from services.flows.people import access

    show(access.add_link(source, course, timedelta(hours=hours), student), as_json)


@app.command()
def migrate(as_json: JsonOption = False) -> None:
    """Bring the database schema up to date."""
    from services.flows.upkeep import operations

    show({"schema": operations.migrate()}, as_json)


@app.command()
def status(as_json: JsonOption = False) -> None:
    """Count events, answers and pending work."""
    from services.flows.upkeep import operations

    counts, fault = vars(operations.status()), operations.writing_fault()
    show(counts | ({"problem": fault} if fault else {}), as_json)


@jobs_app.command("failed")
def failed_jobs(as_json: JsonOption = False) -> None:
    """List the jobs that used up their attempts."""
    from services.flows.upkeep import operations

    show(operations.failed_jobs(), as_json)


@jobs_app.command("retry")
def retry_jobs(as_json: JsonOption = False) -> None:
    """Queue the failed jobs again."""
    from services.flows.upkeep import operations

    show({"queued": operations.retry_failed_jobs()}, as_json)
