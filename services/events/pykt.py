"""pyKT's sequence files: a row per window of answers, with comma-separated lists in the cells."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from services.core.errors import InputError
from services.core.learning import Answer, History

REQUIRED_COLUMNS = ("uid", "concepts", "responses")
LIST_COLUMNS = ("concepts", "responses", "questions", "timestamps", "selectmasks", "is_repeat")
PADDING = "-1"


def is_pykt_file(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(1000)
    return b"uid" in header and b"responses" in header


def read_pykt_sequences(path: Path) -> dict[str, History]:
    """Each student's windows joined, with the rows that repeat a question merged into one answer."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
    except ValueError as error:
        raise InputError(f"{path.name} is not a UTF-8, comma-separated pyKT file: {error}") from error
    if missing := [column for column in REQUIRED_COLUMNS if column not in table]:
        raise InputError(f"{path.name} has no column {missing[0]!r}, which a pyKT sequence file needs.")
    histories: dict[str, list[Answer]] = defaultdict(list)
    for number, row in enumerate(table.to_dict("records"), start=1):
        if not any(row.values()):
            continue
        try:
            _append_window(histories[row["uid"].strip()], row)
        except ValueError as error:
            raise InputError(f"{path.name}, sequence {number}: {error}") from error
    return dict(histories)


def _append_window(history: list[Answer], row: dict[str, str]) -> None:
    lists = {name: row[name].replace(" ", "").split(",") for name in LIST_COLUMNS if name in row}
    if len({len(values) for values in lists.values()}) > 1:
        lengths = ", ".join(f"{len(values)} {name}" for name, values in lists.items())
        raise ValueError(f"its lists differ in length ({lengths}).")
    for values in zip(*lists.values(), strict=True):
        entry = dict(zip(lists, values, strict=True))
        # A masked entry is padding, or context that an overlapping window has already given.
        if PADDING in (entry["responses"], entry.get("selectmasks")):
            continue
        if entry["responses"] not in ("0", "1"):
            raise ValueError(f"a response must be 0 or 1, not {entry['responses']!r}.")
        concepts = tuple(entry["concepts"].split("_"))
        if not all(concept.isdecimal() for concept in concepts):
            raise ValueError(f"a concept must be a whole number, not {entry['concepts']!r}.")
        if entry.get("is_repeat") == "1" and history:
            merged = dict.fromkeys(history[-1].concepts + concepts)
            history[-1] = history[-1]._replace(concepts=tuple(merged))
        else:
            time = int(entry["timestamps"]) / 1000 if "timestamps" in entry else len(history)
            history.append(Answer(entry.get("questions"), concepts, entry["responses"] == "1", time))
