"""A table of answers as researchers have it: under their own headings, and perhaps with no times."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from services.core.errors import InputError
from services.core.learning import Answer
from services.events.files import cells
from services.events.files.table import Table, read_table

# Ours, then those of ASSISTments, DataShop, EdNet, Eedi and Junyi. The first that a file has is used.
HEADINGS = {
    "student": "student, student id, user id, user, uid, anon student id, itest id",
    "question": "question, question id, problem id, item id, item, problem name, exercise",
    "concept": "concept, concept id, skill id, skill, skill name, kc, kc (default)",
    "correct": "correct, is correct, answered correctly, correct first attempt, first attempt",
    "time": "time, timestamp, order id, start time, first transaction time, date answered, time done",
}
SEVERAL_CONCEPTS = re.compile(r"~~|(?<=\d)_(?=[\d_]+$)")
NUMBER = re.compile(r"\d+(\.\d+)?")


@dataclass(frozen=True)
class AnswerLog:
    histories: dict[str, list[Answer]]  # an answer has no concepts where the file gives none
    columns: dict[str, str]  # the heading that served for each of ours


def read_answer_log(path: Path, stated: Mapping[str, str], order: cells.DateOrder | None) -> AnswerLog:
    """`stated` gives the headings that are none of the usual ones."""
    if unknown := stated.keys() - HEADINGS.keys():
        raise InputError(f"--column takes {', '.join(HEADINGS)}, not {min(unknown)!r}.")
    columns: dict[str, str] = {}

    def rename(header: list[str]) -> list[str]:
        columns.clear()
        found = {_plain(heading): heading for heading in header}
        for name, usual in HEADINGS.items():
            wanted = [stated[name]] if name in stated else usual.split(", ")
            if heading := next(filter(None, (found.get(_plain(each)) for each in wanted)), None):
                columns[name] = heading
        ours = {heading: name for name, heading in columns.items()}
        return [ours.get(heading, "") for heading in header]

    advice = " If yours has another name, give it as in --column student=NAME."
    required = dict.fromkeys(("student", "correct", *stated))
    table = read_table(path, required, cells.Times(order=order), rename, advice=advice)
    if not columns.keys() & {"question", "concept"}:
        raise InputError(f"{path.name} has neither a 'question' nor a 'concept' column.{advice}")
    return AnswerLog(_histories(table), columns)


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.lower())


def _histories(table: Table) -> dict[str, list[Answer]]:
    students = table.ids("student", cells.person)
    questions: Sequence[str | None] = (
        table.ids("question") if "question" in table.header else [None] * len(students)
    )
    concepts = [each or () for each in table.optional("concept", cells.or_blank(_concepts))]
    answers = list(map(Answer, questions, concepts, table.required("correct", _correct), _times(table)))
    # As in the service, equal times go by attempt and then by question, and not by the order of the rows.
    attempts: Counter[tuple[str, float, str | None]] = Counter()
    placed = defaultdict(list)
    for student, answer in zip(students, answers, strict=True):
        if not answer.concepts:
            attempts[student, answer.time, answer.question] += 1
        attempt = attempts[student, answer.time, answer.question]
        placed[student].append(((answer.time, attempt, answer.question or "", answer.correct), answer))
    timed = "time" in table.header
    return {student: _merged([answer for _, answer in sorted(own)], timed) for student, own in placed.items()}


def _merged(rows: list[Answer], timed: bool) -> list[Answer]:
    """A question with several concepts often has a row for each, and is still one answer."""
    history = rows[:1]
    for row in rows[1:]:
        last = history[-1]
        alike = row.question and row.concepts and (row.question, row.correct) == (last.question, last.correct)
        if alike and (row.time == last.time if timed else set(row.concepts).isdisjoint(last.concepts)):
            history[-1] = last._replace(concepts=tuple(sorted({*last.concepts, *row.concepts})))
        else:
            history.append(row)
    return history


def _times(table: Table) -> list[float]:
    """Only their order matters, so a count or milliseconds serve, and with no column the rows' order."""
    if "time" not in table.header:
        return list(range(len(table.lines)))
    if all(map(NUMBER.fullmatch, filter(None, set(table.texts("time"))))):
        return table.required("time", float)
    parse = table.time_parser("time")
    return table.required("time", lambda text: parse(text).timestamp())


def _concepts(text: str) -> tuple[str, ...]:
    # A column of ids with gaps comes out of pandas as 7.0.
    parts = (re.sub(r"^(\d+)\.0$", r"\1", part.strip()) for part in SEVERAL_CONCEPTS.split(text))
    return tuple(sorted(set(map(cells.identifier, filter(None, parts)))))


def _correct(text: str) -> bool:
    """Only full marks are right. DataShop counts asking for a hint as wrong."""
    return False if re.fullmatch(r"0[.,]\d+|hint", text.lower()) else cells.boolean(text)
