"""A record store's export of xAPI statements: JSON Lines or one JSON document, plain or gzipped."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import ijson

from services.core.errors import InputError, TooLargeError
from services.events import xapi
from services.events.values import parse_json

MAX_LINE_BYTES = 32 * 2**20


def read_export(path: Path, file: IO[bytes], skip: int) -> Iterator[tuple[int, list[Any]]]:
    """Yield the statements of each line or item after the first `skip`, with its number."""
    unpacked: Any = gzip.GzipFile(fileobj=file) if path.suffix == ".gz" else file
    try:
        start = len(codecs.BOM_UTF8) if unpacked.read(3) == codecs.BOM_UTF8 else 0
        unpacked.seek(start)
        head = unpacked.read(MAX_LINE_BYTES).lstrip()
        unpacked.seek(start)
        if _is_whole(head.partition(b"\n")[0]):
            yield from _read_lines(path, unpacked, skip)
        else:
            yield from _read_document(path, unpacked, skip, _place_of_statements(head))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is not a whole gzip file: {error}.") from None


def _is_whole(line: bytes) -> bool:
    """Say whether a first line is a record of JSON Lines, rather than a document or the start of one."""
    try:
        xapi.split_export(parse_json(line or b"[]"))
    except InputError:
        return False
    return True


def _place_of_statements(head: bytes) -> str:
    """Say where a document keeps its statements, as ijson names it."""
    if head.startswith(b"["):
        return "item"
    return "statements.item" if b'"statements"' in head.partition(b"[")[0] else ""


def _read_lines(path: Path, file: IO[bytes], skip: int) -> Iterator[tuple[int, list[Any]]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), start=1):
        if len(line) > MAX_LINE_BYTES:
            raise TooLargeError(f"{path.name}, line {number}: it is over {MAX_LINE_BYTES // 2**20} MiB long.")
        if number > skip and line.strip():
            try:
                yield number, xapi.split_export(parse_json(line))
            except InputError as error:
                raise InputError(f"{path.name}, line {number}: {error}") from None


def _read_document(path: Path, file: IO[bytes], skip: int, place: str) -> Iterator[tuple[int, list[Any]]]:
    number = 0
    try:
        for number, item in enumerate(
            ijson.items(file, place, multiple_values=True, use_float=True), start=1
        ):
            if number > skip:
                yield number, xapi.split_export(item)
    except (ijson.JSONError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path.name}, after {number:,} statements: Not valid JSON: {cause}.") from None
    except InputError as error:
        raise InputError(f"{path.name}, item {number:,}: {error}") from None
