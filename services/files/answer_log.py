"""A table of answers as researchers have it: under their own headings, and perhaps with no times."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from services.core.errors import InputError
from services.core.learning import Answer
from services.files import cells
from services.files.choices import DateOrder
from services.files.table import Table, read_table

# Ours, then those of ASSISTments, DataShop, EdNet, Eedi and Junyi. The first that a file has is used.
HEADINGS = {
    "student": "student, student id, user id, user, uid, anon student id, itest id",
    "question": "question, question id, problem id, item id, item, problem name, exercise",
    "concept": "concept, concept id, skill id, skill, skill name, kc, kc (default)",
    "correct": "correct, is correct, answered correctly, correct first attempt, first attempt",
    "time": "timestamp, order id, start time, first transaction time, date answered, time done, time",
}
JOINED_NUMBERS = re.compile(r"\d+(_\d+)+")
LIKE_A_TIME = re.compile(r"time|date|when|[ _](at|on)$")
NUMBER = re.compile(r"\d+(\.\d+)?")


@dataclass(frozen=True)
class AnswerLog:
    histories: dict[str, list[Answer]]  # an answer has no concepts where the file gives none
    columns: dict[str, str]  # the heading that served for each of ours


def read_answer_log(path: Path, stated: Mapping[str, str], order: DateOrder | None) -> AnswerLog:
    """Read each student's answers, in order.

    `stated` gives the headings that are none of the usual ones. An empty one says that there is none.
    """
    if unknown := stated.keys() - HEADINGS.keys():
        raise InputError(f"--column takes {', '.join(HEADINGS)}, not {min(unknown)!r}.")
    headings: list[str] = []

    def rename(header: list[str]) -> list[str]:
        headings[:] = header
        ours = {heading: name for name, heading in _choose(header, stated).items()}
        return [ours.get(heading, "") for heading in header]

    advice = " If yours has another name, give it as in --column student=NAME."
    required = dict.fromkeys(("student", "correct", *filter(stated.get, stated)))
    table = read_table(path, required, cells.Times(order=order), rename, advice=advice)
    columns = _choose(headings, stated)
    if not columns.keys() & {"question", "concept"}:
        raise InputError(f"{path.name} has neither a 'question' nor a 'concept' column.{advice}")
    if "correct" not in stated:
        _check_marks(table, columns["correct"])
    if "time" not in stated:
        _check_order(table, columns.get("time"), [each for each in headings if each not in columns.values()])
    return AnswerLog(_histories(table, times_are_ids=_plain(columns.get("time", "")) == "orderid"), columns)


def _choose(header: list[str], stated: Mapping[str, str]) -> dict[str, str]:
    found = {_plain(heading): heading for heading in header if heading}
    given = {name: found.pop(_plain(heading), "") for name, heading in stated.items()}
    guessed = {
        name: next(filter(None, (found.get(_plain(each)) for each in usual.split(", "))), "")
        for name, usual in HEADINGS.items()
    }
    return {name: heading for name, heading in (guessed | given).items() if heading}


def _check_marks(table: Table, heading: str) -> None:
    """Refuse a `First Attempt` column that says which try this was. Only DataShop's holds marks."""
    if _plain(heading) == "firstattempt" and "correct" not in map(str.lower, table.texts("correct")):
        raise InputError(
            f"{table.path.name}: {heading!r} may not say whether an answer was right. "
            "Name the column that does, as in --column correct=NAME."
        )


def _check_order(table: Table, heading: str | None, unused: Sequence[str]) -> None:
    """Refuse a file whose order is in doubt, since it would give wrong plans with no sign of it."""
    doubtful = None if heading else next(filter(LIKE_A_TIME.search, unused), None)
    if heading == "time" and _is_numeric(table) and not _rises(table):
        moments = (cells.UNIX_TIME, cells.SPREADSHEET_DAY)
        if not any(all(map(form.fullmatch, set(table.texts("time")))) for form in moments):
            doubtful = heading  # it may be the time spent
    if doubtful:
        raise InputError(
            f"{table.path.name}: does {doubtful!r} give the order of the answers? If so, pass "
            "--column time=NAME with that heading. To go by the order of the rows, pass --column time="
        )


def _rises(table: Table) -> bool:
    last: dict[str, float] = {}
    for student, time in zip(table.texts("student"), _times(table), strict=True):
        if time < last.get(student, time):
            return False
        last[student] = time
    return True


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.lower())


def _histories(table: Table, *, times_are_ids: bool) -> dict[str, list[Answer]]:
    students = table.ids("student", cells.person)
    questions: Sequence[str | None] = (
        table.ids("question") if "question" in table.header else [None] * len(students)
    )
    concepts = [each or () for each in table.optional("concept", cells.or_blank(_concepts))]
    answers = list(map(Answer, questions, concepts, table.required("correct", _correct), _times(table)))
    # As in the service, equal times go by attempt and then by question, and not by the order of the rows.
    attempts: Counter[tuple[str, float, str | None, tuple[str, ...]]] = Counter()
    placed = defaultdict(list)
    for student, answer in zip(students, answers, strict=True):
        attempts[key := (student, answer.time, answer.question, answer.concepts)] += 1
        if attempts[key] == 1 or not times_are_ids:  # ASSISTments repeats whole rows
            placed[student].append(
                ((answer.time, attempts[key], answer.question or "", answer.correct), answer)
            )
    timed = "time" in table.header
    return {student: _merged([answer for _, answer in sorted(own)], timed) for student, own in placed.items()}


def _merged(rows: list[Answer], timed: bool) -> list[Answer]:
    """Merge the rows of one answer: a question with several concepts often has a row for each."""
    history = rows[:1]
    for row in rows[1:]:
        last = history[-1]
        alike = row.question and row.concepts and (row.question, row.correct) == (last.question, last.correct)
        if alike and set(row.concepts).isdisjoint(last.concepts) and (row.time == last.time or not timed):
            history[-1] = last._replace(concepts=tuple(sorted({*last.concepts, *row.concepts})))
        else:
            history.append(row)
    return history


def _is_numeric(table: Table) -> bool:
    return all(map(NUMBER.fullmatch, filter(None, set(table.texts("time")))))


def _times(table: Table) -> list[float]:
    """Return numbers that order the answers: times, a count, or with no column the rows' positions."""
    if "time" not in table.header:
        return list(range(len(table.lines)))
    if _is_numeric(table):
        return table.required("time", float)
    parse = table.time_parser("time")
    return table.required("time", lambda text: parse(text).timestamp())


def _concepts(text: str) -> tuple[str, ...]:
    several = text.split("_" if JOINED_NUMBERS.fullmatch(text) else "~~")
    # A column of ids with gaps comes out of pandas as 7.0.
    parts = (re.sub(r"^(\d+)\.0$", r"\1", part.strip()) for part in several)
    return tuple(sorted(set(map(cells.identifier, filter(None, parts)))))


def _correct(text: str) -> bool:
    """Parse a mark. Only full marks are right. DataShop counts asking for a hint as wrong."""
    return False if re.fullmatch(r"0[.,]\d+|hint", text.lower()) else cells.boolean(text)
