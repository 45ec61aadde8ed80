"""The `recourse` command. Commands import their flows when they run, which keeps `--help` quick."""

import atexit
import gc
import sys

import typer

from services.cli import (
    admin,
    explain,
    fetching,
    imports,
    inbound,
    lms,
    local,
    models,
    moodle,
    pilot,
    privacy,
    weekly,
    xapi_senders,  # noqa: F401 (it adds its commands to those of `admin`)
)
from services.cli.audited import audit_commands
from services.core.errors import RecourseError

app = typer.Typer(
    help="Tells teachers what a struggling student or group should do next.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
train_app = typer.Typer(
    help="Train a model, evaluate it, and promote it if it is better.", no_args_is_help=True
)
app.add_typer(train_app, name="train")
train_app.command("tracing")(models.train_tracing)
train_app.command("risk")(weekly.train_risk)
admin.source_app.command("connect")(fetching.connect)
admin.source_app.command("disconnect")(fetching.disconnect)
app.add_typer(local.app)
app.add_typer(admin.app)
app.add_typer(models.app)
app.add_typer(explain.app)
app.add_typer(weekly.app)
app.add_typer(inbound.app)
app.add_typer(imports.app, name="imports")
app.add_typer(lms.app)
app.add_typer(moodle.app)
app.add_typer(pilot.app)
app.add_typer(privacy.app)
audit_commands(app)


def main() -> None:
    atexit.register(gc.freeze)  # or Python would spend 0.1 s collecting what is about to go anyway
    try:
        app()
    except RecourseError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        from services.flows.upkeep.operations import database_fault

        if (fault := database_fault(error)) is None:
            raise
        sys.exit(f"Error: {fault}")
