"""Answer sequences in lists: pyKT's tables, and the files of three or four lines a student before them."""

import re
from collections import defaultdict
from pathlib import Path

from services.core.errors import InputError
from services.core.learning import Answer, History
from services.files.file_types import file_type
from services.files.table import read_table

REQUIRED_COLUMNS = ("uid", "concepts", "responses")
LIST_COLUMNS = ("concepts", "responses", "questions", "timestamps", "selectmasks", "is_repeat")
PADDING = "-1"
# A student's first line is their count of answers (DKVMN's files), or a number and their id (AKT's).
FIRST_LINE = re.compile(r"\s*\d+(, *\d+)?[\s,]*\n[\d_, ]+\s*(\n|$)")


def read_sequences(path: Path) -> dict[str, History] | None:
    """Read each student's answers. Returns None for a file in neither form."""
    if file_type(path) != "text":
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(4096).lower()
    if found := FIRST_LINE.match(start):
        return _read_lines(path, with_questions=bool(found[1]))
    is_pykt = any("uid" in line and "responses" in line for line in start.splitlines())
    return read_pykt_sequences(path) if is_pykt else None


def read_pykt_sequences(path: Path) -> dict[str, History]:
    """Join each student's windows, and merge the rows that repeat a question into one answer."""
    table = read_table(path, REQUIRED_COLUMNS, rename=lambda names: [n.replace(" ", "_") for n in names])
    columns = {name: table.required(name, str) for name in LIST_COLUMNS if name in table.header}
    histories: dict[str, list[Answer]] = defaultdict(list)
    for row, student in enumerate(table.ids("uid")):
        try:
            _append_window(histories[student], {name: texts[row] for name, texts in columns.items()})
        except ValueError as error:
            raise InputError(f"{path.name}, line {table.lines[row]}: {error}") from error
    return dict(histories)


def _read_lines(path: Path, *, with_questions: bool) -> dict[str, History]:
    texts = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    lines = [(number, text.strip(" ,")) for number, text in enumerate(texts, 1) if text.strip(" ,")]
    names = ("questions", "concepts", "responses") if with_questions else ("concepts", "responses")
    histories: dict[str, list[Answer]] = defaultdict(list)
    for start in range(0, len(lines), len(names) + 1):
        (number, heading), *lists = lines[start : start + len(names) + 1]
        if len(lists) < len(names):
            raise InputError(f"{path.name}, line {number}: the last student lacks a line of {names[-1]}.")
        student = heading.partition(",")[2].strip() if with_questions else str(len(histories) + 1)
        try:
            _append_window(histories[student], {n: text for n, (_, text) in zip(names, lists, strict=True)})
        except ValueError as error:
            raise InputError(f"{path.name}, the student at line {number}: {error}") from error
    return dict(histories)


def _append_window(history: list[Answer], row: dict[str, str]) -> None:
    lists = {name: text.replace(" ", "").split(",") for name, text in row.items()}
    if len({len(values) for values in lists.values()}) > 1:
        lengths = ", ".join(f"{len(values)} {name}" for name, values in lists.items())
        raise ValueError(f"its lists differ in length ({lengths}).")
    for values in zip(*lists.values(), strict=True):
        entry = dict(zip(lists, values, strict=True))
        # A masked entry is padding, or context that an overlapping window has already given.
        if PADDING in (entry["responses"], entry.get("selectmasks")):
            continue
        if entry["responses"] not in ("0", "1"):
            raise ValueError(f"a response must be 0 or 1, not {entry['responses'][:60]!r}.")
        concepts = tuple(entry["concepts"].split("_"))
        if not all(concept.isdecimal() for concept in concepts):
            raise ValueError(f"a concept must be a whole number, not {entry['concepts'][:60]!r}.")
        if not re.fullmatch(r"-?\d{1,20}", stamp := entry.get("timestamps", "0")):
            raise ValueError(f"a timestamp must be a whole number, not {stamp[:60]!r}.")
        time = int(stamp) / 1000 if "timestamps" in entry else len(history)
        question = entry.get("questions")
        # With no column to mark them, the rows of one question are known by their shared time.
        same = (
            bool(history)
            and question is not None
            and (history[-1].question, history[-1].time) == (question, time)
        )
        if history and (entry["is_repeat"] == "1" if "is_repeat" in entry else same):
            merged = dict.fromkeys(history[-1].concepts + concepts)
            history[-1] = history[-1]._replace(concepts=tuple(merged))
        else:
            history.append(Answer(question, concepts, entry["responses"] == "1", time))
