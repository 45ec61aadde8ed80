"""A Moodle quiz's Grades report. It has no ids of quizzes, questions or users."""

import re
from collections.abc import Sequence
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _, ngettext
from services.core.uploads import AnswerRow, ScoreRow, Upload
from services.files import cells
from services.files.choices import SKIP, ChoiceNeededError, Choices
from services.files.known_course import KnownCourse
from services.files.people import People
from services.files.table import Table, read_table

MARK_HEADING = re.compile(r"(?:q\. ?(\S.*?)|grade) ?/ ?([\d.,]+)")
BLANK = "-"
NO_MARK = (BLANK, "requires grading", "not yet graded")
UNMARKED_STATES = ("in progress", "overdue", "submitted", "never submitted")


def is_quiz_report(header: Sequence[str]) -> bool:
    """Say whether these are the headings of a quiz's Grades report, or of its Responses report."""
    return "first name" in header and "completed" in header


def read_quiz_grades(path: Path, choices: Choices, course: KnownCourse) -> Upload:
    advice = " " + _("Download the quiz's Results > Grades report with Moodle's language set to English.")
    times = cells.Times(course.timezone, choices.date_order)
    table = read_table(path, ("first name", "completed"), times, advice=advice)
    marked = {column: found for column in table.header if (found := MARK_HEADING.fullmatch(column))}
    slots = [column for column in marked if marked[column][1]]
    if all(marked[column][1].isdecimal() for column in slots):  # a teacher's own, such as 1a, have no order
        slots.sort(key=lambda column: float(marked[column][1]))
    _check_has_marks(table, slots)
    quiz, question_of = _quiz(choices), _question_of(table, slots, choices.questions)
    time = cells.happened(table.time_parser("completed"))
    # Unfinished attempts and the row of averages have no time.
    unfinished = [row for row, end in enumerate(table.optional("completed", cells.or_blank(time))) if not end]
    table.drop(unfinished, _("It is not a finished attempt"))
    students = People(course.members, choices.unmatched).in_moodle_report(table, ask=True)
    ends, number = table.required("completed", time), table.number_parser(*marked)
    # An attempt can have ended and not be marked yet, and then all its cells look blank.
    states = table.optional("status" if "status" in table.header else "state", str.lower)
    answers, scores = [], []
    for column, found in marked.items():
        top = _full_marks(table, column, found[2])
        marks = table.optional(column, lambda text: None if text.lower() in NO_MARK else number(text))
        if top <= 0 or question_of.get(column) == SKIP:
            continue
        for student, end, state, text, mark in zip(
            students, ends, states, table.texts(column), marks, strict=True
        ):
            if column not in question_of:
                scores += [] if mark is None else [ScoreRow(student, end, quiz, mark, top)]
            elif mark is not None or (text == BLANK and state not in UNMARKED_STATES):
                answers.append(
                    AnswerRow(student, end, question_of[column], (mark or 0) >= top, quiz, to_minute=True)
                )
    return table.export(
        from_grades_report=True, answers=answers, answer_details=("quiz", "to_minute"), scores=scores
    )


def _check_has_marks(table: Table, slots: Sequence[str]) -> None:
    if slots:
        return
    if any(column.startswith("response ") for column in table.header):
        problem = _(
            "%(file)s is the quiz's Responses report, which has no mark for each question. "
            "Download Results > Grades instead.",
            file=table.path.name,
        )
    else:
        problem = _(
            "%(file)s has no columns such as 'Q. 1 /1.00'. Download Results > Grades in English, "
            "with “Marks for each question” set to Yes.",
            file=table.path.name,
        )
    raise InputError(problem)


def _quiz(choices: Choices) -> str:
    if not choices.quiz:
        raise ChoiceNeededError(
            _("A grades export needs --quiz, the id in the quiz's URL, and --questions."),
            "quiz",
            _("Which quiz is this? Give the number after id= in its address."),
        )
    return choices.quiz


def _question_of(table: Table, slots: Sequence[str], questions: Sequence[str]) -> dict[str, str]:
    if len(slots) == len(questions):
        return dict(zip(slots, questions, strict=True))
    problem = ngettext(
        "%(file)s, line %(line)s: there is %(count)s column such as 'Q. 1 /1.00', "
        "but --questions gives %(ids)s. Give one for each, in order, or %(skip)s to skip it.",
        "%(file)s, line %(line)s: there are %(count)s columns such as 'Q. 1 /1.00', "
        "but --questions gives %(ids)s. Give one for each, in order, or %(skip)s to skip it.",
        len(slots),
        file=table.path.name,
        line=table.header_line,
        ids=ngettext("%(count)s id", "%(count)s ids", len(questions)),
        skip=SKIP,
    )
    question = ngettext(
        "The report has %(count)s question. What is its id?",
        "The report has %(count)s questions. What are their ids, in order, with commas between? "
        "Give a dash for one to skip, such as a random question.",
        len(slots),
    )
    raise ChoiceNeededError(problem, "questions", question)


def _full_marks(table: Table, column: str, text: str) -> float:
    try:
        return cells.exported_number(text)
    except cells.CellError:
        problem = _(
            "%(file)s, column '%(column)s': the maximum is not a number.",
            file=table.path.name,
            column=column[:100],
        )
        raise InputError(problem) from None
