"""A table of answers as researchers have it: under their own headings, and perhaps with no times."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from services.core.errors import InputError
from services.core.learning import Answer
from services.core.uploads import Omission
from services.files import cells
from services.files.choices import DateOrder
from services.files.table import Table, read_table

# Ours, then those of ASSISTments, DataShop, EdNet, Eedi and Junyi. The first that a file has is used.
HEADINGS = {
    "student": "student, student id, user id, user, uid, anon student id, itest id",
    "question": "question, question id, problem id, item id, item, problem name, exercise",
    "step": "step name",
    "concept": "concept, concept id, skill id, skill, skill name, kc, kc (default)",
    "correct": "correct, is correct, answered correctly, correct first attempt, first attempt, outcome",
    "time": "timestamp, order id, start time, first transaction time, date answered, time done, time",
}
JOINED_NUMBERS = re.compile(r"\d+(_\d+)+")
LIKE_A_TIME = re.compile(r"time|date|when|[ _](at|on)$")
NUMBER = re.compile(r"\d{1,30}(\.\d+)?")
KC_MODEL = re.compile(r"kc ?\((?!single-kc|unique-step).+\)")  # DataShop makes those two for every data set
EARLIEST_MOMENT = 946_684_800  # the year 2000, as a Unix time
DAY = 86_400
NO_ANSWER = ("", "study", "ungraded", "unanswered")
LECTURE = re.compile(r"-1(\.0)?")
HINT = re.compile(r"(initial_)?hint(_level_change)?")


@dataclass(frozen=True)
class AnswerLog:
    histories: dict[str, list[Answer]]  # an answer has no concepts where the file gives none
    columns: dict[str, str]  # the heading that served for each of ours
    problem_of: dict[str, str]  # for each question that is one step of a problem
    left_out: Sequence[Omission]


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
        names = [ours.get(heading, "") for heading in header]
        # DataShop repeats a model's column for each further concept of a step.
        for number, place in enumerate([place for place, name in enumerate(names) if name == "concept"][1:]):
            names[place] = f"concept {number + 2}"
        return names

    advice = " If yours has another name, give it as in --column student=NAME."
    required = dict.fromkeys(("student", "correct", *filter(stated.get, stated)))
    table = read_table(path, required, cells.Times(order=order), rename, advice=advice)
    columns = _choose(headings, stated)
    if not columns.keys() & {"question", "concept"}:
        raise InputError(f"{path.name} has neither a 'question' nor a 'concept' column.{advice}")
    if "concept" not in columns.keys() | stated.keys() and (
        models := sorted(set(filter(KC_MODEL.fullmatch, headings)))
    ):
        raise InputError(
            f"{path.name} has several models of its concepts. "
            f"Name one, as in --column 'concept={models[0][:60]}'."
        )
    if "correct" not in stated:
        _check_marks(table, columns["correct"])
    _drop_non_answers(table, columns["correct"])
    if "time" not in stated:
        _check_order(table, columns.get("time"), [each for each in headings if each not in columns.values()])
    questions, problem_of = _questions(table)
    histories = _histories(table, questions, times_are_ids=_plain(columns.get("time", "")) == "orderid")
    if not _shows_hand_ins(histories):
        histories = {student: _untied(history) for student, history in histories.items()}
    return AnswerLog(histories, columns, problem_of, table.left_out)


def _choose(header: list[str], stated: Mapping[str, str]) -> dict[str, str]:
    found = {_plain(heading): heading for heading in header if heading}
    given = {name: found.pop(_plain(heading), "") for name, heading in stated.items()}
    guessed = {
        name: next(filter(None, (found.get(_plain(each)) for each in usual.split(", "))), "")
        for name, usual in HEADINGS.items()
    }
    if len(models := set(filter(KC_MODEL.fullmatch, found.values()))) == 1:
        guessed["concept"] = guessed["concept"] or models.pop()
    return {name: heading for name, heading in (guessed | given).items() if heading}


def _check_marks(table: Table, heading: str) -> None:
    """Refuse a `First Attempt` or `Outcome` column that is not in words. Only DataShop's holds marks."""
    in_words = not {"correct", "incorrect"}.isdisjoint(map(str.lower, table.texts("correct")))
    if _plain(heading) in ("firstattempt", "outcome") and not in_words:
        raise InputError(
            f"{table.path.name}: {heading!r} may not say whether an answer was right. "
            "Name the column that does, as in --column correct=NAME."
        )


def _drop_non_answers(table: Table, heading: str) -> None:
    """Leave out the rows with no mark. EdNet gives a lecture -1, which elsewhere can mean a wrong answer."""
    written = set(table.texts("correct"))
    lectures = set(filter(LECTURE.fullmatch, written))
    if lectures and written.isdisjoint(("0", "0.0")) and _plain(heading) != "answeredcorrectly":
        problem = "-1 could be a wrong answer or no answer; write 0 for the one, and a blank for the other"
        raise table.error(table.texts("correct").index(min(lectures)), "correct", problem)
    unmarked = lectures | {text for text in written if text.lower() in (*NO_ANSWER, *cells.NO_VALUE)}
    table.drop(
        [row for row, text in enumerate(table.texts("correct")) if text in unmarked],
        "It is not a marked answer",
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
            f"{table.path.name}: does {doubtful[:60]!r} give the order of the answers? If so, pass "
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


def _questions(table: Table) -> tuple[Sequence[str | None], dict[str, str]]:
    """Return each row's question, and the problem of each question that is a step."""
    if "question" not in table.header:
        return [None] * len(table.lines), {}
    problems = table.ids("question")
    if "step" not in table.header:
        return problems, {}
    steps = table.free_text("step", lambda text: " ".join(text.split()))
    questions = [
        f"{problem}/{step}" if step else problem for problem, step in zip(problems, steps, strict=True)
    ]
    return questions, dict(zip(questions, problems, strict=True))


def _histories(
    table: Table, questions: Sequence[str | None], *, times_are_ids: bool
) -> dict[str, list[Answer]]:
    students = table.ids("student", cells.person)
    first, *further = (
        [each or () for each in table.optional(column, cells.or_blank(_concepts))]
        for column in ["concept", *(name for name in table.header if name.startswith("concept "))]
    )
    concepts = (
        [tuple(sorted(set().union(*each))) for each in zip(first, *further, strict=True)]
        if further
        else first
    )
    answers = map(Answer, questions, concepts, table.required("correct", _correct), _times(table))
    # Equal times keep the order of the rows, except that the rows of one attempt are brought together.
    attempts: Counter[tuple[str, float, str | None, tuple[str, ...]]] = Counter()
    first_rows: dict[tuple[str, float, str | None, int], int] = {}
    placed = defaultdict(list)
    for row, (student, answer) in enumerate(zip(students, answers, strict=True)):
        attempts[key := (student, answer.time, answer.question, answer.concepts)] += 1
        if attempts[key] == 1 or not times_are_ids:  # ASSISTments repeats whole rows
            place = first_rows.setdefault((*key[:3], attempts[key]), row) if answer.question else row
            placed[student].append((answer.time, place, row, answer))
    timed = "time" in table.header
    return {student: _merged([each[-1] for each in sorted(own)], timed) for student, own in placed.items()}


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


def _shows_hand_ins(histories: Mapping[str, list[Answer]]) -> bool:
    """Say whether equal times mean that answers were handed in together, so that their order means nothing.

    They do not if they are bare dates or counts, or one filler for the whole class.
    """
    times = {answer.time for history in histories.values() for answer in history}
    is_filler = len(times) == 1 and len(histories) > 1
    return not is_filler and any(time > EARLIEST_MOMENT and time % DAY for time in times)


def _untied(history: list[Answer]) -> list[Answer]:
    """Time the answers by their positions, if any two have the same time."""
    if len({answer.time for answer in history}) == len(history):
        return history
    return [answer._replace(time=position) for position, answer in enumerate(history)]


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
    text = text.lower()
    return False if re.fullmatch(r"0[.,]\d+", text) or HINT.fullmatch(text) else cells.boolean(text)
