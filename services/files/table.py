"""The one reader of CSV and xlsx tables, as people save them."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from services.core.errors import InputError, TooLargeError
from services.core.language import N_, _, format_number, ngettext
from services.core.uploads import Omission, Upload
from services.events.values import UNSTORABLE
from services.files import cells
from services.files.cells import CellError
from services.files.choices import ChoiceNeededError, Option
from services.files.file_types import SAVE_AS_UTF8, file_type, not_utf8
from services.files.left_out import left_out
from services.files.rows import DELIMITERS, SHEET_COLUMNS, Rows, mostly_empty, readings

T = TypeVar("T")

MAX_ROWS = 10_000_000
HEADER_SEARCH_ROWS = 50
MAX_SPARE_CELLS = 5_000_000  # empty ones, beyond those that the filled ones explain
BLANKS_PER_VALUE = 100
CHUNK_CELLS = 100_000
FORMULA_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
# What stands under headings and is no data: units, formats, and the rule of a Markdown table.
UNIT = re.compile(
    r":?-+:?|[\u2013\u2014%]|\(.*\)|\[.*\]|(yyyy|dd|mm|hh)[-/.: ].*|points|pts|0/1", re.IGNORECASE
)
GROUPED_ID = re.compile(r"[1-9]\d{0,2}([, '\u202f]\d{3})*")
GROUPED_PERSON_ID = re.compile(r"[1-9]\d{0,2}([., '\u202f]\d{3})*")
TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
SUM = re.compile(r"[-\d.,% ]*")


@dataclass
class Table:
    """Cells are kept as text by column, so that each distinct text is parsed once.

    A column with no heading is not kept.
    """

    path: Path
    header: list[str]  # in lower case, and renamed
    headings: list[str]  # as written
    header_line: int
    delimiter: str
    times: cells.Times
    columns: list[list[str]]
    lines: "array[int]"
    used: set[str] = field(default_factory=set)
    left_out: list[Omission] = field(default_factory=list)
    dropped: int = 0

    def upload(self, **contents: Any) -> Upload:
        """Make an upload of what was read from this table, with an account of what was not."""
        rows = len(self.lines) + self.dropped
        return Upload(rows, left_out=self.left_out, ignored_columns=self.unused, **contents)

    def export(self, **contents: Any) -> Upload:
        """Make an upload from another program's table, where columns that we do not use are no surprise."""
        return replace(self.upload(**contents), ignored_columns=())

    def drop(
        self,
        rows: Sequence[int],
        reason: str,
        examples: Iterable[str] | None = None,
        *,
        unmatched: bool = False,
    ) -> None:
        """Take these rows out, and count them under a reason. By default, their lines are the examples."""
        if not rows:
            return
        self.left_out += left_out(reason, examples or map(self.place, rows), unmatched=unmatched)
        self.dropped += len(rows)
        kept = [True] * len(self.lines)
        for row in rows:
            kept[row] = False
        self.columns = [list(compress(column, kept)) for column in self.columns]
        self.lines = array("q", compress(self.lines, kept))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, column in enumerate(self.header):
            places.setdefault(column, []).append(place)
        return places

    def row(self, row: int) -> list[str]:
        return [column[row] for column in self.columns]

    def heading(self, column: str) -> str:
        """Return a heading as it was written, for when it is itself data."""
        written = self.headings[self._places[column][0]]
        if UNSTORABLE.search(written):
            raise not_utf8(self.path)
        return cells.narrow(cells.tidy(written))

    def error(self, row: int, column: str, problem: str) -> InputError:
        return InputError(
            _(
                "%(file)s, line %(line)s, column '%(column)s': %(problem)s.",
                file=self.path.name,
                line=self.lines[row],
                column=column[:100],
                problem=problem,
            )
        )

    def place(self, row: int) -> str:
        return _("line %(line)s", line=self.lines[row])

    def texts(self, column: str) -> list[str]:
        if len(places := self._places.get(column, ())) > 1:
            raise InputError(
                _(
                    "%(file)s, line %(line)s: column '%(column)s' appears twice.",
                    file=self.path.name,
                    line=self.header_line,
                    column=column[:100],
                )
            )
        self.used.add(column)
        return self.columns[places[0]] if places else [""] * len(self.lines)

    def optional(
        self, column: str, parse: Callable[[str], T], refused: Collection[str] = FORMULA_ERRORS
    ) -> list[T | None]:
        texts = self.texts(column)
        values: dict[str, T | None] = {}
        for text in dict.fromkeys(texts):
            try:
                if UNSTORABLE.search(text):  # it cannot be quoted, since we do not know what it says
                    raise CellError(N_("the cell is not UTF-8 text; %(advice)s"), advice=_(SAVE_AS_UTF8))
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
        if "-" in ids:
            raise self.error(ids.index("-"), column, _("the cell holds a dash, and no id"))
        self._refuse_formatted(column, ids)
        return ids

    def optional_ids(self, column: str) -> list[str | None]:
        ids = self.optional(column, cells.identifier)
        self._refuse_formatted(column, ids)
        return ids

    def _refuse_formatted(self, column: str, ids: Sequence[str | None]) -> None:
        first = next(filter(None, ids), None)
        if first and all(re.fullmatch(r"\d+[.,]0", each) for each in ids if each):
            problem = _("%(cell)s is an id that was saved as a decimal; save it as text", cell=repr(first))
            raise self.error(ids.index(first), column, problem)
        # A question can be numbered 1.001, but a person cannot.
        form = GROUPED_PERSON_ID if column == "student" else GROUPED_ID
        if first and form.fullmatch(first):
            distinct = set(filter(None, ids))
            if (
                all(map(form.fullmatch, distinct))
                and len(longest := max(distinct, key=lambda each: (len(each), each))) > 3
            ):
                problem = _(
                    "%(cell)s is an id that was saved with a thousands separator; save it as text",
                    cell=repr(longest),
                )
                raise self.error(ids.index(longest), column, problem)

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
        return [column for column in self.header if column not in self.used]


def _ask_date_order(refusal: InputError, text: str) -> ChoiceNeededError:
    question = _("In the date %(date)s, which comes first?", date=text[:60])
    answers = [Option("dmy", _("The day")), Option("mdy", _("The month"))]
    return ChoiceNeededError(str(refusal), "date_order", question, answers)


class Header(NamedTuple):
    """A row that may be the header, and the rows that follow it."""

    line: int
    written: list[str]
    names: list[str]  # in lower case
    delimiter: str
    rest: Rows


def possible_headers(path: Path, delimiters: str = DELIMITERS) -> Iterator[Header]:
    """Yield the first rows of each sheet, or of the text under each delimiter."""
    with closing(readings(path, delimiters)) as ways:
        for delimiter, rows in ways:
            for line, row in islice(rows, HEADER_SEARCH_ROWS):
                if line == 1 and "\0" in "".join(row):
                    raise not_utf8(path)
                yield Header(line, row, [cell and cells.heading(cell) for cell in row], delimiter, rows)


def read_table(
    path: Path,
    required: Collection[str],
    times: cells.Times = cells.UTC_TIMES,
    rename: Callable[[list[str]], list[str]] = list,
    open_ended: str | None = None,
    advice: str = "",
    delimiters: str = DELIMITERS,
) -> Table:
    """Read from the first row that holds the required columns, after `rename` where headings vary.

    Rows of text may be longer than the header only if it has the column `open_ended`. `advice` is for when
    a column is missing.
    """
    nearest: tuple[int, set[str]] = (1, set(required))
    for header in possible_headers(path, delimiters):
        names = rename(header.names)
        missing = set(required) - set(names)
        if not missing:
            places = [place for place, name in enumerate(names) if name]
            if len(places) > SHEET_COLUMNS:
                limit = format_number(SHEET_COLUMNS)
                raise TooLargeError(_("%(file)s has over %(limit)s columns.", file=path.name, limit=limit))
            table = Table(
                path,
                [names[place] for place in places],
                [header.written[place] for place in places],
                header.line,
                header.delimiter,
                times,
                *_columns(path, header, places, open_ended in names or file_type(path) == "xlsx"),
            )
            _drop_units_and_totals(table)
            return table
        if len(missing) < len(nearest[1]):
            nearest = header.line, missing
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
    path: Path, header: Header, places: list[int], open_ended: bool
) -> tuple[list[list[str]], "array[int]"]:
    """Collect the cells that are in these places of each row, and each row's line."""
    width, written = len(header.written), header.written
    columns: list[list[str]] = [[] for _place in places]
    lines = array("q")
    shared: dict[str, str] = {}  # one copy of each text: two million rows hold few distinct ones
    blanks = 0

    def kept_cells() -> Iterator[list[str]]:
        for line, row in header.rest:
            if row == written:  # joined files repeat it
                continue
            if not len(row) == width == len(places):
                if not row or (len(row) > width and not open_ended):
                    _check_row(path, line, row, width)
                row = [row[place] for place in places[: bisect_left(places, len(row))]]
                row += [""] * (len(places) - len(row))
            lines.append(line)
            yield row

    rows = kept_cells()
    while chunk := list(islice(rows, min(2000, 1 + CHUNK_CELLS // len(places)))):
        for column, texts in zip(columns, zip(*chunk, strict=True), strict=True):
            column += map(shared.setdefault, texts, texts)
            blanks += texts.count("")
        if blanks > MAX_SPARE_CELLS + BLANKS_PER_VALUE * (len(lines) * len(places) - blanks):
            raise mostly_empty(path)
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


def _check_row(path: Path, line: int, row: list[str], width: int) -> None:
    if not row:
        raise InputError(
            _(
                "%(file)s, line %(line)s: a quote is not closed at the end of its cell.",
                file=path.name,
                line=line,
            )
        )
    if any(row[width:]):
        raise InputError(
            _(
                "%(file)s, line %(line)s, column %(column)s: the row has more cells than the "
                "header; put quotes around text that holds the separator.",
                file=path.name,
                line=line,
                column=width + 1,
            )
        )


def _drop_units_and_totals(table: Table) -> None:
    if table.lines and (filled := list(filter(None, table.row(0)))) and all(map(UNIT.fullmatch, filled)):
        table.drop([0], _("It describes the columns, and holds no data"))
    if table.lines:
        first, *others = table.row(-1)
        # A concept can be called Total, but then it has no sums beside it.
        is_summed = all(map(SUM.fullmatch, others)) and (any(others) or table.header[0] == "student")
        if TOTAL.fullmatch(first) and is_summed:
            table.drop([len(table.lines) - 1], _("It holds totals"))
