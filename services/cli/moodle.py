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
    from services.core.records import SourceKind
    from services.lms import vendor_of

    plugin = vendor_of(SourceKind.MOODLE).plugin
    assert plugin
    show({"out": out, "files": plugin.write_zip(out)}, as_json)
