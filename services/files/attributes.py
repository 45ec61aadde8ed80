"""A table of students and facts about them, such as gender or age band, for the fairness report."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from services.core.errors import InputError, TooLargeError
from services.files import cells
from services.files.table import Table, read_table

MAX_ATTRIBUTES = 50


@dataclass(frozen=True)
class Attributes:
    table: Table  # for naming a row's line
    students: list[str]  # one for each row
    values: dict[str, list[str | None]]  # for each attribute, one for each row


def read_attributes(path: Path) -> Attributes:
    table = read_table(path, ["student"])
    students = table.ids("student", cells.person)
    if not table.unused:
        raise InputError(f"{path.name} needs a column for each attribute, such as gender, beside 'student'.")
    if len(table.unused) > MAX_ATTRIBUTES:
        raise TooLargeError(f"{path.name} has more than {MAX_ATTRIBUTES} attributes; split it.")
    return Attributes(table, students, {column: _spelled_alike(table, column) for column in table.unused})


def _spelled_alike(table: Table, column: str) -> list[str | None]:
    """Read a column. Values that differ only in case take the most common spelling."""
    values = table.optional(column, cells.name)
    usual = {value.casefold(): value for value, _ in reversed(Counter(filter(None, values)).most_common())}
    return [value and usual[value.casefold()] for value in values]
