"""One run of a course, as the flows hand it to the weekly methods."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from services.core.weekly import NamedWork

if TYPE_CHECKING:
    from numpy import ndarray
    from pandas import DataFrame


@dataclass(frozen=True)
class CalendarEntry:
    """An assessment that students can see, with its dates as days of the course."""

    work: NamedWork
    due: int | None = None
    closes: int | None = None  # the last day on which it can be handed in
    excused: frozenset[int] = frozenset()  # the students who need not do it, as positions in the run


@dataclass(frozen=True)
class Run:
    """Days count from the first day of the course, which is 0. `student` is a position in `students`."""

    length: int  # days
    students: "DataFrame"  # indexed by id: joined, left (days or NaN), failed (1, 0 or NaN)
    activity: "DataFrame"  # student, day, type (categorical), count
    scores: "DataFrame"  # student, assessment, day, mark (0 to 1, or NaN until marked), due (a day or NaN)
    answers: "DataFrame"  # student, day, count, right
    calendar: Mapping[int, CalendarEntry] = field(default_factory=dict)  # by `assessment` in the scores

    def enrolled_on(self, day: int) -> "ndarray":
        return ~((self.students["joined"] >= day) | (self.students["left"] < day)).to_numpy()
