"""Commands for one student's data, and for the audit log."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

import typer

from services.cli.shared import JsonOption, SourceOption, show, up_to

app = typer.Typer()
privacy_app = typer.Typer(help="Export or erase one student.", no_args_is_help=True)
app.add_typer(privacy_app, name="privacy")

StudentIds = Annotated[
    list[str],
    typer.Option("--student", metavar="ID", help="An id or alias. Repeat it for ids that were never linked."),
]


@privacy_app.command()
def export(source: SourceOption, student: StudentIds, as_json: JsonOption = True) -> None:
    """Print all that is stored about a student, as JSON."""
    from services.flows.upkeep import privacy

    show(privacy.export(source, student), as_json)


@privacy_app.command()
def erase(
    source: SourceOption,
    student: StudentIds,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    even_if_unknown: Annotated[
        bool, typer.Option("--even-if-unknown", help="Block the ids though nothing is stored about them.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Delete all that is stored about a student, and never store more. This cannot be undone."""
    from services.flows.upkeep import privacy

    if not yes:
        typer.confirm(f"Erase {' and '.join(map(repr, student))} for good?", abort=True, err=True)
    show(privacy.erase(source, student, even_if_unknown=even_if_unknown), as_json)


@app.command()
def audit(
    source: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    course: Annotated[str | None, typer.Option(metavar="ID")] = None,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Entries about or by them.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="In UTC.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000_000)] = 100,
    as_json: JsonOption = False,
) -> None:
    """List who saw or changed what, the newest first."""
    from services.flows.upkeep import audit

    since = since and since.replace(tzinfo=UTC)
    show(up_to(partial(audit.entries, source, course, student, since), limit), as_json)
