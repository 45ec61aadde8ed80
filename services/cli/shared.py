"""Options and output that all commands share."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from services.core.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

SourceOption = Annotated[str, typer.Option("--source", metavar="NAME", help="The source's name.")]
CourseOption = Annotated[str, typer.Option("--course", metavar="ID", help="The course's id in the LMS.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def console(*, stderr: bool = False) -> "Console":
    """A console on which users' text stays text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(shown: Any, as_json: bool) -> None:
    """Print one record as lines, or a list of them as a table. A record is a dataclass or a mapping."""
    result = [*map(_as_mapping, shown)] if isinstance(shown, Sequence) else _as_mapping(shown)
    if as_json:
        print(json.dumps(result, default=str))
    elif isinstance(result, Mapping):
        for name, value in result.items():
            print(f"{name}: {_cell(value)}")
    elif not result:
        print("None.")
    else:
        from rich.table import Table

        table = Table(*result[0], box=None)
        for row in result:
            table.add_row(*map(_cell, row.values()))
        console().print(table)


def _as_mapping(record: Any) -> Mapping[str, Any]:
    return record if isinstance(record, Mapping) else asdict(record)


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{_cell(name)} {_cell(part)}" for name, part in value.items())
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else printable(str(value))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yields `report(stage, done, total)`, which draws a bar per stage on standard error."""
    from rich.progress import Progress as Bars

    with Bars(console=console(stderr=True)) as progress:
        bars = {}

        def report(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                bars[stage] = progress.add_task(stage)
            progress.update(bars[stage], completed=done, total=total)

        yield report
