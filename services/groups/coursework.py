"""The assessments that lie ahead of a class, and those that each student has missed."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import NamedWork
from services.risk.standing import Standing, expected_work

_EARLY = 0.25  # of the course; with no work in by then, it is taken to have no assessments
_LATEST = 56  # days after its due date for which work with no closing date can be asked for
_APART = 14  # days after the calendar's last entry, before which a guess is taken to be that entry


def due_days(run: Run, day: int) -> pd.Series:
    """Date the work that had come in by `day`. Where it has no due date, its median hand-in stands in."""
    work = run.scores[run.scores["day"] < day].groupby("assessment")
    return work["due"].max().fillna(work["day"].median())


def closed_work(run: Run, day: int) -> set[int]:
    """Find the assessments that have closed or, where that is not known, are long overdue."""
    closes = (due_days(run, day) + _LATEST).to_dict()
    closes |= {number: entry.closes for number, entry in run.calendar.items() if entry.closes is not None}
    return {number for number, last_day in closes.items() if last_day < day}


class WorkSchedule:
    """A class's assessed work as of `day`. Students are rows of the standing."""

    def __init__(self, run: Run, day: int, standing: Standing, earlier: Sequence[Run]) -> None:
        self._run, self._day, self._standing = run, day, standing
        self._closed = closed_work(run, day)
        self._handed_in: dict[int, set[int]] = defaultdict(set)
        for student, number in run.scores.loc[run.scores["day"] < day, ["student", "assessment"]].to_numpy():
            self._handed_in[student].add(number)
        dated = sorted((entry.due, number) for number, entry in run.calendar.items() if entry.due is not None)
        # Where dates pass and no work ever comes in, the LMS does not report it, so no plan can rest on it.
        is_reported = self._handed_in or (standing.progress < _EARLY and all(due >= day for due, _ in dated))
        self._coming = [(due, number) for due, number in dated if due >= day and is_reported]
        last_known = max([day - 1, *(due + _APART for due, _ in dated)])
        guessed = [due for due in _guess_due_days(run, day, earlier) if due > last_known and is_reported]
        self._due_days = np.array([*(due for due, _ in self._coming), *guessed])

    def count_due(self, weeks: int) -> int:
        """Count the assessments to be expected in the coming weeks."""
        return int((self._due_days < self._day + 7 * weeks).sum())

    def weeks_until_next(self) -> int:
        """Count the weeks that it takes for the next assessment to fall due. There must be one."""
        return int(self._due_days.min() - self._day) // 7 + 1

    def next_due(self, weeks: int, row: int | None = None) -> NamedWork | None:
        """Name the first work of the coming weeks, or the first that the student at `row` has yet to do."""
        done = () if row is None else self._done_with(row)
        numbers = (
            number for due, number in self._coming if due < self._day + 7 * weeks and number not in done
        )
        return next((self._run.calendar[number].work for number in numbers), None)

    def missed(self, row: int) -> list[NamedWork | None]:
        """List the missed work that a student can still hand in, with None for any that has no name."""
        numbers = set(self._standing.expected) - self._done_with(row) - self._closed
        return [
            entry.work if (entry := self._run.calendar.get(number)) else None for number in sorted(numbers)
        ]

    def _done_with(self, row: int) -> set[int]:
        """Find the work that a student has handed in, or need not do."""
        student = self._standing.students[row]
        excused = {number for number, entry in self._run.calendar.items() if student in entry.excused}
        return self._handed_in[student] | excused

    def count_closed(self) -> np.ndarray:
        """Count each student's missed work that can no longer be handed in."""
        closed = self._closed.intersection(self._standing.expected)
        return np.array([len(closed - self._handed_in[student]) for student in self._standing.students])


def _guess_due_days(run: Run, day: int, earlier: Sequence[Run]) -> list[int]:
    """Guess when work falls due from the latest earlier run that had some, or else from this run so far."""
    for before in earlier:
        if len(before.scores):
            days = due_days(before, before.length)[expected_work(before, before.length)]
            return sorted(int(due * run.length / before.length) for due in days)
    if not (so_far := len(expected_work(run, day))):
        return []
    return np.arange(day + day / so_far / 2, run.length, day / so_far).astype(int).tolist()
