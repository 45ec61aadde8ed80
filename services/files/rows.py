"""The rows of a CSV file or an xlsx workbook, as text, at a cost that follows the cells that are filled."""

import csv
import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from services.core.errors import InputError, TooLargeError
from services.core.language import _
from services.files.file_types import check_size, file_type

Rows = Iterator[tuple[int, list[str]]]  # each row that is not empty, with the line that it starts on

DELIMITERS = ",;\t|"
SHEET_ROWS, SHEET_COLUMNS = 2**20, 2**14  # a spreadsheet's own limits
MAX_SPARE_TAGS = 500_000  # of a workbook's XML, beyond those that its values explain
TAGS_PER_VALUE = 40  # a filled cell takes four, which leaves room for the formatted blanks around it
MARKDOWN_FENCE = re.compile(r"(```|~~~)\w*")


def readings(path: Path, delimiters: str = DELIMITERS) -> Generator[tuple[str, Rows], None, None]:
    """Yield each way to read the file, with its delimiter. The right one is the one that finds the header."""
    if file_type(path) != "xlsx":
        yield from ((delimiter, _csv_rows(path, delimiter)) for delimiter in delimiters)
        return
    from openpyxl import load_workbook  # slow to import; unlike faster readers, it knows a cell's format

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
    with path.open("rb") as file, _workbook_faults(path):
        _check_workbook_size(path, zipfile.ZipFile(file))
        for sheet in load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets:
            if sheet.sheet_state == "visible":
                yield ",", _sheet_rows(path, sheet)


def mostly_empty(path: Path) -> TooLargeError:
    return TooLargeError(
        _(
            "%(file)s is nearly all empty rows or cells. Copy the table alone into a new file, and use that.",
            file=path.name,
        )
    )


def _csv_rows(path: Path, delimiter: str) -> Rows:
    """Yield the rows. One with broken quotes is an empty list: above the header, that is no fault."""
    csv.field_size_limit(2**24)
    padding = re.compile(f'" +(?=[{delimiter}\r\n]|$)')
    spare = SHEET_ROWS  # how many more empty rows there may be than filled ones
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        texts = (padding.sub('"', text) if '" ' in text else text for text in file)
        reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
        while spare >= 0:
            line = reader.line_num + 1
            try:
                row = list(map(str.strip, next(reader)))
            except csv.Error:
                yield line, []
                continue
            except StopIteration:
                return
            if any(row) and not (len(row) == 1 and MARKDOWN_FENCE.fullmatch(row[0])):
                spare += 1
                yield line, row
            else:
                spare -= 1
    raise mostly_empty(path)


def _check_workbook_size(path: Path, archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that is too large, or nearly empty. Counting tags is far quicker than parsing."""
    check_size(path, sum(part.file_size for part in archive.infolist()))
    tags = values = 0
    for part in archive.infolist():
        if not part.filename.startswith("xl/media/"):
            with archive.open(part) as file:
                while chunk := file.read(2**20):
                    tags += chunk.count(b"<")
                    values += sum(map(chunk.count, (b"/v>", b":v>", b"/t>", b":t>")))
    if tags > MAX_SPARE_TAGS + TAGS_PER_VALUE * values:
        raise mostly_empty(path)


def _sheet_rows(path: Path, sheet: Any) -> Rows:
    # The sheet's own iter_rows makes a cell for every gap, up to the last formatted cell and the last row.
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    with _workbook_faults(path), sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        for line, found in parser.parse():
            filled = {
                cell["column"]: text
                for cell in found
                if cell["value"] is not None and (text := _shown(ReadOnlyCell(sheet, **cell)))
            }
            if filled:
                row = [""] * min(max(filled), SHEET_COLUMNS)
                for column, text in filled.items():
                    row[column - 1] = text
                yield line, row


def _shown(cell: Any) -> str:
    """Return the text that the cell shows, where that matters: 7 in the format 000 is 007."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time.min and "h" not in cell.number_format.lower():
        value = value.date()
    if isinstance(value, date):
        return value.isoformat()
    if type(value) not in (int, float):
        return str(value).strip()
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
        problem = _(
            "%(file)s is not a readable xlsx workbook. Open it in a spreadsheet and save it again.",
            file=path.name,
        )
        raise InputError(problem) from error
