"""Options and output that all commands share."""

import gc
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from services.core.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

SourceOption = Annotated[str, typer.Option("--source", metavar="NAME", help="The source's name.")]
CourseOption = Annotated[str, typer.Option("--course", metavar="ID", help="The course's id in the LMS.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def console(*, stderr: bool = False) -> "Console":
    """A console on which users' text stays text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def collect_rarely() -> None:
    """Rows and events hold no cycles, and looking for some would nearly double the time to read them."""
    gc.set_threshold(1_000_000)


def show(shown: Any, as_json: bool) -> None:
    """Print one record as lines, or a list of them as a table. A record is a dataclass or a mapping.

    A field that is itself a list of records follows the lines, as a table.
    """
    result = [*map(_as_mapping, shown)] if isinstance(shown, Sequence) else _as_mapping(shown)
    if as_json:
        print(json.dumps(result, default=str))
    elif isinstance(result, Mapping):
        _print_record(result)
    else:
        _print_table(result)


def up_to(find: Callable[[int], Sequence[T]], limit: int) -> Sequence[T]:
    """Find up to `limit` items, and say so if there are more. That goes to stderr, to keep JSON valid."""
    found = find(limit + 1)
    if len(found) > limit:
        typer.echo(f"These are only the first {limit:,}. Raise --limit to see more.", err=True)
    return found[:limit]


def _print_record(record: Mapping[str, Any]) -> None:
    tables = {name: value for name, value in record.items() if _is_table(value)}
    for name, value in record.items():
        if name not in tables:
            print(f"{name}: {_cell(value)}")
    for name, rows in tables.items():
        print(f"\n{name}:")
        _print_table([*map(_as_mapping, rows)])


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        print("None.")
        return
    from rich.table import Column, Table

    names = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(*(Column(printable(name), overflow="fold") for name in names), box=None)
    for row in rows:
        table.add_row(*(_cell(row.get(name)) for name in names))
    console().print(table)


def _is_table(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(_is_record, value))


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) or is_dataclass(value)


def _as_mapping(record: Any) -> Mapping[str, Any]:
    return record if isinstance(record, Mapping) else asdict(record)


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _cell(value: Any, *, nested: bool = False) -> str:
    """Write any value on one line. Several values inside another are put in brackets."""
    if _is_record(value):
        parts = [f"{_cell(name)} {_cell(part, nested=True)}" for name, part in _as_mapping(value).items()]
    elif isinstance(value, list | tuple | set | frozenset):
        parts = [_cell(part, nested=True) for part in value]
    elif isinstance(value, float):
        return f"{value:.3f}"
    else:
        return "-" if value is None else printable(str(value))
    text = ", ".join(parts) or "-"
    return f"({text})" if nested and len(parts) > 1 else text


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
