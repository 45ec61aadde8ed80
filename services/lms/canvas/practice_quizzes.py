"""The marks in a practice quiz's Student Analysis report. It has no assignment, and so no submissions."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from services.events.values import number
from services.lms.canvas import replies
from services.lms.canvas.state import QuizContents, QuizQuestion
from services.lms.canvas.work import UNMARKED, has_full_marks
from services.lms.http import CallError

_QUESTION_HEADING = re.compile(r"([0-9]{1,30}):")
_STUDENT_COLUMN = 1
_TOTALS = 3  # the columns after the last question's


def read_attempts(report: bytes) -> dict[str, list[replies.QuizVersion]]:
    """Read each student's attempts. The headings are translated, so columns are known by their places.

    A question has two: the response under "ID: text", and the points under the points possible.
    """
    csv.field_size_limit(max(csv.field_size_limit(), len(report)))  # an essay is one field
    header, *rows = [*csv.reader(io.StringIO(report.decode("utf-8-sig", "replace"), newline=""))] or [[]]
    questions = {
        place: found[1]
        for place, text in enumerate(header[:-_TOTALS])
        if (found := _QUESTION_HEADING.match(text))
    }
    rows = [row for row in rows if row]
    if any(len(row) != len(header) for row in rows) or len(header) < _TOTALS:
        raise CallError("A practice quiz's report is not the table that Canvas documents.")
    attempts = defaultdict(list)
    for row in rows if questions else ():
        marks = [
            replies.QuestionMark(question_id=key, points=points, correct=has_full_marks(points, possible))
            for place, key in questions.items()
            if (points := number(row[place + 1])) is not None and (possible := number(header[place + 1]))
        ]
        submitted, attempt = row[min(questions) - 2 : min(questions)]
        said = {"attempt": attempt, "submitted_at": submitted.replace(" UTC", "Z"), "submission_data": marks}
        attempts[row[_STUDENT_COLUMN]].append(replies.QuizVersion.model_validate(said))
    return dict(attempts)


def withhold_unmarked(attempts: Iterable[Sequence[replies.QuizVersion]], quiz: QuizContents) -> None:
    """Take the verdict from each essay with no points, since the report gives an unmarked one a 0."""
    for mark in (mark for own in attempts for attempt in own for mark in attempt.marks):
        if not mark.points and quiz.copies.get(mark.question_id, QuizQuestion()).is_marked_by_hand:
            mark.correct = UNMARKED
