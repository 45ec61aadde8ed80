"""The one reader of CSV and xlsx tables, as people save them."""

import csv
import re
import warnings
import zipfile
from array import array
from collections.abc import Callable, Collection, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from services.core.errors import InputError, TooLargeError
from services.core.language import N_, _, ngettext
from services.events.values import UNSTORABLE
from services.files import cells
from services.files.cells import CellError
from services.files.choices import ChoiceNeededError, Option

T = TypeVar("T")
Rows = Iterator[tuple[int, list[str]]]  # each row with the line that it starts on

MAX_FILE_BYTES = 512 * 2**20  # unpacked, for a workbook
MAX_ROWS = 10_000_000
HEADER_SEARCH_ROWS = 50
DELIMITERS = ",;\t|"
FORMULA_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


@dataclass
class Table:
    """Cells are kept as text by column, so that each distinct text is parsed once."""

    path: Path
    header: list[str]  # in lower case
    header_line: int
    delimiter: str
    times: cells.Times
    columns: list[list[str]]
    lines: "array[int]"
    used: set[str] = field(default_factory=set)

    def error(self, row: int, column: str, problem: str) -> InputError:
        return InputError(
            _(
                "%(file)s, line %(line)s, column '%(column)s': %(problem)s.",
                file=self.path.name,
                line=self.lines[row],
                column=column,
                problem=problem,
            )
        )

    def place(self, row: int) -> str:
        return _("line %(line)s", line=self.lines[row])

    def texts(self, column: str) -> list[str]:
        if self.header.count(column) > 1:
            raise InputError(
                _(
                    "%(file)s, line %(line)s: column '%(column)s' appears twice.",
                    file=self.path.name,
                    line=self.header_line,
                    column=column,
                )
            )
        self.used.add(column)
        return self.columns[self.header.index(column)] if column in self.header else [""] * len(self.lines)

    def optional(
        self, column: str, parse: Callable[[str], T], refused: Collection[str] = FORMULA_ERRORS
    ) -> list[T | None]:
        texts = self.texts(column)
        values: dict[str, T | None] = {}
        for text in dict.fromkeys(texts):
            try:
                if UNSTORABLE.search(text):
                    raise CellError(N_("%(cell)s is not UTF-8 text; save the file as CSV UTF-8 or xlsx"))
                if text in refused:
                    raise CellError(N_("%(cell)s is a formula's error"))
                values[text] = parse(tidied) if (tidied := cells.tidy(text)) else None
            except ValueError as error:
                cell = repr(text[:60])
                problem = error.describe(cell) if isinstance(error, CellError) else f"{cell} {error}"
                refusal = self.error(texts.index(text), column, problem)
                if isinstance(error, cells.DateOrderUnknownError):
                    raise _ask_date_order(refusal, text) from None
                raise refusal from None
        return [values[text] for text in texts]

    def required(self, column: str, parse: Callable[[str], T]) -> list[T]:
        values: list[Any] = self.optional(column, parse)
        if None in values:
            raise self.error(values.index(None), column, _("the cell is empty"))
        return values

    def ids(self, column: str, parse: Callable[[str], str] = cells.identifier) -> list[str]:
        """Read an LMS's ids, which look like 7.0 only after a trip through floats."""
        ids = self.required(column, parse)
        self._refuse_decimals(column, ids)
        return ids

    def optional_ids(self, column: str) -> list[str | None]:
        ids = self.optional(column, cells.identifier)
        self._refuse_decimals(column, ids)
        return ids

    def _refuse_decimals(self, column: str, ids: Sequence[str | None]) -> None:
        first = next(filter(None, ids), None)
        if first and all(re.fullmatch(r"\d+[.,]0", each) for each in ids if each):
            problem = _("%(cell)s is an id that was saved as a decimal; save it as text", cell=repr(first))
            raise self.error(ids.index(first), column, problem)

    def free_text(self, column: str, parse: Callable[[str], T]) -> list[T | None]:
        """Read what people typed, where even #N/A may be meant."""
        return self.optional(column, parse, refused=())

    def agreed(self, column: str, keys: Iterable[Hashable], values: Iterable[Any]) -> dict[Any, Any]:
        """Return each key's value. Repeated rows may leave it blank, but may not contradict each other."""
        first: dict[Hashable, tuple[int, Any]] = {}
        for row, (key, value) in enumerate(zip(keys, values, strict=True)):
            if value is not None and first.setdefault(key, (row, value))[1] != value:
                raise self.error(
                    row, column, _("it contradicts line %(line)s", line=self.lines[first[key][0]])
                )
        return {key: value for key, (_row, value) in first.items()}

    def number_parser(self, *columns: str) -> Callable[[str], float]:
        """Make a parser with one decimal mark for these columns together."""
        texts = self._distinct(columns)
        mark = cells.decimal_mark(texts)
        if not mark and self.delimiter == "," and not any("," in text for text in texts):
            mark = "."
        return lambda text: cells.number(text, mark)

    def time_parser(self, *columns: str) -> Callable[[str], datetime]:
        """Make a parser with one order of day and month for these columns together."""
        order = self.times.order or cells.date_order(self._distinct(columns))
        return lambda text: cells.time(text, order, self.times.zone)

    def _distinct(self, columns: Iterable[str]) -> set[str]:
        return {text for column in columns for text in self.texts(column)}

    @property
    def unused(self) -> list[str]:
        return [column for column in self.header if column and column not in self.used]


def _ask_date_order(refusal: InputError, text: str) -> ChoiceNeededError:
    question = _("In the date %(date)s, which comes first?", date=text[:60])
    answers = [Option("dmy", _("The day")), Option("mdy", _("The month"))]
    return ChoiceNeededError(str(refusal), "date_order", question, answers)


def check_size(path: Path, size: int | None = None, limit: int = MAX_FILE_BYTES) -> None:
    if (size or path.stat().st_size) > limit:
        raise TooLargeError(
            _("%(file)s is over the limit of %(size)s MiB; split it.", file=path.name, size=limit // 2**20)
        )


def read_table(
    path: Path,
    required: Collection[str],
    times: cells.Times = cells.UTC_TIMES,
    rename: Callable[[list[str]], list[str]] = list,
    open_ended: str | None = None,
    advice: str = "",
) -> Table:
    """Read from the first row that holds the required columns, after `rename` where headings vary.

    Rows may be longer than the header only if it has the column `open_ended`. `advice` is for when a column
    is missing.
    """
    check_size(path)
    nearest: tuple[int, set[str]] = (1, set(required))
    with closing(_readings(path)) as readings:
        for delimiter, rows in readings:
            for line, row in islice(rows, HEADER_SEARCH_ROWS):
                header = rename([" ".join(cells.tidy(cell).lower().split()) for cell in row])
                missing = set(required) - set(header)
                if not missing:
                    body = _columns(path, row, rows, open_ended in header)
                    return Table(path, header, line, delimiter, times, *body)
                if line == 1 and "\0" in "".join(row):
                    raise InputError(
                        _("%(file)s is not UTF-8 text; save the file as CSV UTF-8 or xlsx.", file=path.name)
                    )
                if len(missing) < len(nearest[1]):
                    nearest = line, missing
    lacking = ", ".join(f"'{column}'" for column in required if column in nearest[1])
    problem = ngettext(
        "%(file)s, line %(line)s: the header lacks the column %(columns)s.",
        "%(file)s, line %(line)s: the header lacks the columns %(columns)s.",
        len(nearest[1]),
        file=path.name,
        line=nearest[0],
        columns=lacking,
    )
    raise InputError(problem + advice)


def _columns(
    path: Path, header: list[str], rows: Rows, open_ended: bool
) -> tuple[list[list[str]], "array[int]"]:
    width = len(header)
    columns: list[list[str]] = [[] for _heading in header]
    lines = array("q")
    shared: dict[str, str] = {}  # one copy of each text: two million rows hold few distinct ones
    while chunk := list(islice(rows, 2000)):
        chunk = [(line, row) for line, row in chunk if row != header]  # joined files repeat it
        for line, row in chunk:
            if not row:
                raise InputError(
                    _(
                        "%(file)s, line %(line)s: a quote is not closed at the end of its cell.",
                        file=path.name,
                        line=line,
                    )
                )
            if len(row) < width:
                row += [""] * (width - len(row))
            elif len(row) > width and any(row[width:]) and not open_ended:
                raise InputError(
                    _(
                        "%(file)s, line %(line)s, column %(column)s: the row has more cells than the "
                        "header; put quotes around text that holds the separator.",
                        file=path.name,
                        line=line,
                        column=width + 1,
                    )
                )
        lines.extend(line for line, _row in chunk)
        for column, texts in zip(columns, zip(*(row for _line, row in chunk), strict=False), strict=False):
            column += map(shared.setdefault, texts, texts)
        if len(lines) > MAX_ROWS:
            raise TooLargeError(
                ngettext(
                    "%(file)s has more than %(count)s row; split it.",
                    "%(file)s has more than %(count)s rows; split it.",
                    MAX_ROWS,
                    file=path.name,
                )
            )
    return columns, lines


def _readings(path: Path) -> Generator[tuple[str, Rows], None, None]:
    """Yield each way to read the file, with its delimiter. The right one is the one that finds the header."""
    if not zipfile.is_zipfile(path):
        yield from ((delimiter, _csv_rows(path, delimiter)) for delimiter in DELIMITERS)
        return
    from openpyxl import load_workbook  # slow to import; unlike faster readers, it knows a cell's format

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
    with path.open("rb") as file, _workbook_faults(path):
        check_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                yield ",", _sheet_rows(path, sheet)


def _csv_rows(path: Path, delimiter: str) -> Rows:
    """Yield the rows. One with broken quotes is an empty list: above the header, that is no fault."""
    csv.field_size_limit(2**24)
    padding = re.compile(f'" +(?=[{delimiter}\r\n]|$)')
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        texts = (padding.sub('"', text) if '" ' in text else text for text in file)
        reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
        while True:
            line = reader.line_num + 1
            try:
                if any(row := list(map(str.strip, next(reader)))):
                    yield line, row
            except csv.Error:
                yield line, []
            except StopIteration:
                return


def _sheet_rows(path: Path, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state them wrongly
    with _workbook_faults(path):
        for line, row in enumerate(sheet.iter_rows(), start=1):
            if any(texts := [_shown(cell) for cell in row]):
                yield line, texts


def _shown(cell: Any) -> str:
    """Return the text that the cell shows, where that matters: 7 in the format 000 is 007."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time.min and "h" not in cell.number_format.lower():
        value = value.date()
    if isinstance(value, date):
        return value.isoformat()
    if type(value) not in (int, float):
        return "" if value is None else str(value).strip()
    if "%" in (style := cell.number_format):
        return f"{value * 100:g}%"
    if abs(value) >= 1e15:  # past a spreadsheet's precision
        return f"{value:E}"
    return str(value) if value % 1 else str(int(value)).zfill(0 if style.strip("0") else len(style))


@contextmanager
def _workbook_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(
            _("%(file)s is not a readable xlsx workbook: %(reason)s.", file=path.name, reason=error)
        ) from error
