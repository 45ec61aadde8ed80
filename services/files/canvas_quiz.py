"""A Canvas quiz's Student Analysis report: a row for each attempt, with the points for each question."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _
from services.core.uploads import AnswerRow, Member, Named, ScoreRow, Upload
from services.events import texts
from services.files import cells
from services.files.choices import SKIP, ChoiceNeededError, Choices, Option
from services.files.gradebooks import ROUNDING, ask_full_marks
from services.files.known_course import KnownCourse
from services.files.left_out import left_out
from services.files.table import Table, read_table

CLASSIC_QUESTION = re.compile(r"([0-9]{1,20}):(.*)", re.DOTALL)
NEW_QUIZ_COLUMNS = ("itemid", "itemtype", "response", "earnedpoints", "status")  # for each item
NEW_QUIZ_PREFIX = "item-"
NOT_GRADED = re.compile(r"not ?graded|ungraded|waiting|needs|pending", re.IGNORECASE)
REPORT_NAME = re.compile(r"(.+?)[ _](?:(?:Quiz|Survey)[ _])?Student[ _]Analysis[ _]Report", re.IGNORECASE)


@dataclass(frozen=True)
class _Item:
    """One question's columns. Each list has a value for each row."""

    text: str | None
    questions: Sequence[str | None]  # its id, where that student was given it
    responses: list[str | None]
    points: list[float | None]  # None while it waits to be marked
    top: float | None = None


def is_student_analysis(header: Sequence[str]) -> bool:
    return "submitted" in header and ("n correct" in header or "itemid" in header)


def read_student_analysis(path: Path, choices: Choices, course: KnownCourse) -> Upload:
    advice = " " + _(
        "Download the quiz's Student Analysis report with Canvas's language set to English. "
        "That of an anonymous survey names no students."
    )
    times = cells.Times(course.timezone, choices.date_order)
    table = read_table(path, ("id", "submitted"), times, _number_questions, advice=advice)
    table.drop(
        [row for row, text in enumerate(table.texts("id")) if not text], _("The person was not logged in")
    )
    table.drop(
        [row for row, text in enumerate(table.texts("submitted")) if not text],
        _("It is not a finished attempt"),
    )
    students = table.ids("id", cells.numeric_id)
    ends = table.required("submitted", cells.happened(table.time_parser("submitted")))
    items = _new_quiz_items(table, choices) if "itemid 1" in table.header else _classic_items(table)
    if not items:
        raise InputError(_("%(file)s has no questions with points.", file=path.name) + advice)
    text_of = {key: item.text for item in items for key in item.questions if key}
    quiz = _quiz(path, list(text_of), choices, course)
    answers, waiting = [], []
    for row, (student, end) in enumerate(zip(students, ends, strict=True)):
        for item in items:
            if not (item.top and (question := item.questions[row])):
                continue
            if (points := item.points[row]) is None:
                waiting.append(item.text or question)
            else:
                is_right = points > item.top - ROUNDING
                answers.append(AnswerRow(student, end, question, is_right, quiz, item.responses[row]))
    table.left_out += left_out(_("The answer may still need marking by hand"), waiting, unit="cells")
    new = {key: text for key, text in text_of.items() if key not in course.assessments_of}
    names = table.optional("name", cells.name)
    return table.export(
        roster=list(dict(zip(students, map(Member, students, names), strict=True)).values()),
        questions=[Named(key) for key in new],
        question_texts={key: text for key, text in new.items() if text},
        answers=answers,
        answer_details=("quiz", "response") if quiz else ("response",),
        scores=_scores(table, students, ends, items, quiz, course) if quiz else [],
    )


def _number_questions(header: list[str]) -> list[str]:
    """Give each question's columns names of their own, since their headings repeat."""
    names, place, number = list(header), 0, 0
    while place < len(header):
        group: Sequence[str] = ()
        if header[place] == "itemid":
            group = NEW_QUIZ_COLUMNS
        elif CLASSIC_QUESTION.fullmatch(header[place]):
            group = ("response", "points")
        if group and place + len(group) <= len(header):
            number += 1
            names[place : place + len(group)] = [f"{name} {number}" for name in group]
        place += len(group) or 1
    return names


def _numbers(table: Table, first_column: str) -> list[str]:
    return [column.split()[-1] for column in table.header if re.fullmatch(rf"{first_column} \d+", column)]


def _classic_items(table: Table) -> list[_Item]:
    """Read a Classic quiz. A question's two headings are its id and text, and its full marks."""
    items, pointless = [], []
    for number in _numbers(table, "points"):
        found = CLASSIC_QUESTION.fullmatch(table.heading(f"response {number}"))
        if not found:
            continue
        text, heading = texts.question_text(found[2]), table.heading(f"points {number}")
        try:
            top = cells.exported_number(heading or "0")
        except cells.CellError:
            problem = _(
                "%(file)s, column '%(column)s': the maximum is not a number.",
                file=table.path.name,
                column=heading[:60],
            )
            raise InputError(problem) from None
        if top <= 0:
            pointless.append(text or found[1])
            continue
        points = table.optional(f"points {number}", cells.exported_number)
        given = [None if each is None else found[1] for each in points]
        items.append(_Item(text, given, table.free_text(f"response {number}", texts.one_line), points, top))
    table.left_out += left_out(_("The question has no points"), pointless, unit="columns")
    _unmark_essays(items, table.optional("n incorrect", cells.exported_number))
    return items


def _unmark_essays(items: Sequence[_Item], counted_wrong: Sequence[float | None]) -> None:
    """Take back the zeros that are no marks.

    An essay that waits for its mark shows 0 points, but is not among the row's `n incorrect`. The report does
    not say which question that is. It is never one whose zero is counted as wrong in another row.
    """
    doubts, cleared = {}, set()
    for row, wrong in enumerate(counted_wrong):
        zeros = {place for place, item in enumerate(items) if item.points[row] == 0}
        written = {place for place in zeros if items[place].responses[row]}
        if wrong is not None and len(zeros) > wrong:
            doubts[row] = written, len(zeros) - wrong
        else:
            cleared |= written
    essays = set().union(
        *(zeros - cleared for zeros, extra in doubts.values() if len(zeros - cleared) <= extra)
    )
    for row, (zeros, extra) in doubts.items():
        for place in zeros & essays if len(zeros & essays) >= extra else zeros - cleared:
            items[place].points[row] = None


def _new_quiz_items(table: Table, choices: Choices) -> list[_Item]:
    """Read a New Quiz, which gives the full marks of each attempt and not of each question."""
    items = []
    for number in _numbers(table, "itemid"):
        earned = table.optional(f"earnedpoints {number}", cells.or_blank(cells.exported_number))
        states = table.texts(f"status {number}")
        items.append(
            _Item(
                texts.question_text(table.heading(f"response {number}")),
                [
                    key and NEW_QUIZ_PREFIX + key
                    for key in table.optional(f"itemid {number}", cells.numeric_id)
                ],
                table.free_text(f"response {number}", texts.sent_text),
                [
                    None if NOT_GRADED.search(state) else each
                    for each, state in zip(earned, states, strict=True)
                ],
            )
        )
    # The best that anyone earned is full marks, if those add up to each attempt's points possible.
    tops: Sequence[float | None] = [max(filter(None, item.points), default=0) for item in items]
    totals = table.optional("pointspossible", cells.exported_number)
    best = (_full_total(items, tops, row) for row in range(len(totals)))
    if choices.out_of or any(
        total is None or abs(total - each) > ROUNDING for total, each in zip(totals, best, strict=True)
    ):
        names = [item.text or str(number) for number, item in enumerate(items, start=1)]
        tops = ask_full_marks(table, names, choices.out_of)
    return [replace(item, top=top) for item, top in zip(items, tops, strict=True)]


def _full_total(items: Sequence[_Item], tops: Sequence[float | None], row: int) -> float:
    return sum(top or 0 for item, top in zip(items, tops, strict=True) if item.questions[row])


def _quiz(path: Path, questions: Sequence[str], choices: Choices, course: KnownCourse) -> str | None:
    """Find the quiz's assignment id, which events go by. It is neither in the report nor in the address."""
    if choices.quiz:
        return None if choices.quiz == SKIP else choices.quiz
    places = Counter(quiz for question in questions for quiz in course.assessments_of.get(question, ()))
    if len(places) == 1:
        return next(iter(places))
    titled = REPORT_NAME.match(path.name)
    if titled and len(found := course.assessments_named(titled[1])) == 1:
        return found[0].assessment
    problem = _(
        "%(file)s does not say which quiz it is of. Pass --quiz with the id of the quiz's assignment, which "
        "is in brackets in the gradebook's export, or a dash for a practice quiz.",
        file=path.name,
    )
    known = sorted(
        (Option(key, each.name or key) for key, each in course.assessments.items()),
        key=lambda each: each.label,
    )
    question = _("Which quiz is this report of? If it is not listed, import the gradebook first.")
    raise ChoiceNeededError(
        problem, "quiz", question, [*known, Option(SKIP, _("One that is not in the gradebook"))]
    )


def _scores(
    table: Table,
    students: Sequence[str],
    ends: Sequence[datetime],
    items: Sequence[_Item],
    quiz: str,
    course: KnownCourse,
) -> list[ScoreRow]:
    """Score the attempts that are fully marked, of the students whose grade Canvas has not sent itself."""
    sent = {each.student for each in course.load_scores() if each.assessment == quiz and each.from_lms}
    earned = table.optional(
        "overallscore" if "overallscore" in table.header else "score", cells.or_blank(cells.exported_number)
    )
    stated, tops = table.optional("pointspossible", cells.exported_number), [item.top for item in items]
    return [
        ScoreRow(student, end, quiz, score, top)
        for row, (student, end, score) in enumerate(zip(students, ends, earned, strict=True))
        if student not in sent
        and score is not None
        and (top := stated[row] or _full_total(items, tops, row)) > 0
        if all(item.points[row] is not None for item in items if item.questions[row])
    ]
