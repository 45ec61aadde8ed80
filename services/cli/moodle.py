"""The command that packages the Moodle plugin."""

from pathlib import Path
from typing import Annotated

import typer

from services.cli.shared import JsonOption, show

app = typer.Typer()


@app.command("moodle-plugin")
def moodle_plugin(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the zip.")],
    as_json: JsonOption = False,
) -> None:
    """Write the Moodle plugin as a zip, for Site administration > Plugins > Install plugins."""
    from services.lms.moodle.package import write_plugin_zip

    show({"out": out, "files": write_plugin_zip(out)}, as_json)
