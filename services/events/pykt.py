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
        header = file.readline(1000).lower()
    return b"uid" in header and b"responses" in header


def read_pykt_sequences(path: Path) -> dict[str, History]:
    """Each student's windows joined, with the rows that repeat a question merged into one answer."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False, skipinitialspace=True)
    except ValueError as error:
        raise InputError(f"{path.name} is not a UTF-8, comma-separated pyKT file: {error}") from error
    table.columns = ["_".join(column.lower().split()) for column in table.columns]
    if missing := [column for column in REQUIRED_COLUMNS if column not in table]:
        raise InputError(f"{path.name} has no column {missing[0]!r}, as a comma-separated pyKT file must.")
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
        time = int(entry["timestamps"]) / 1000 if "timestamps" in entry else len(history)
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
