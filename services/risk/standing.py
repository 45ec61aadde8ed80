"""Where each enrolled student stands on a given day, from nothing later than that day."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import ANSWERING

RECENT_WEEKS = 4
STOPPED_DAYS = 14  # working days of absence after which a student has stopped
LATE_DAYS = 7  # the most that counts, and what missing work counts as
_EARLY_DAYS = 3
_QUIET_SHARE = 0.25  # of the students who are active in a usual week
_EXPECTED_SHARE = 0.5  # work that this share of the class has handed in is expected of everyone
_EXPECTED_SHARE_WHEN_DUE = 0.2  # lower, but optional work and resits are not missing
_OTHER_FIELDS = ("progress", "types", "expected")


@dataclass(frozen=True)
class Standing:
    """Arrays have a row per student. Rates are per week, and leave out weeks when the class was quiet."""

    progress: float  # the share of the course that has passed
    types: tuple[str, ...]
    expected: tuple[int, ...]  # assessments that everyone should have handed in
    students: np.ndarray  # positions in the run's students
    totals: np.ndarray  # a column per type
    pace: np.ndarray  # the recent rate, a column per type
    last_week: np.ndarray
    active_days: np.ndarray
    days_pace: np.ndarray  # the recent rate of active days
    idle_days: np.ndarray
    missing: np.ndarray  # expected assessments not handed in
    handed_in: np.ndarray
    delay: np.ndarray  # mean days after the class's median hand-in, or NaN
    mark: np.ndarray  # the mean over work handed in, or NaN
    last_mark: np.ndarray
    answered: np.ndarray
    accuracy: np.ndarray  # the share of answers that were right, or NaN

    def pace_in(self, kind: str) -> np.ndarray:
        return self.pace[:, self.types.index(kind)] if kind in self.types else np.zeros(len(self.students))

    def take(self, rows: np.ndarray) -> Self:
        arrays = (field.name for field in fields(self) if field.name not in _OTHER_FIELDS)
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})


def standing_on(run: Run, day: int) -> Standing:
    """The standing at the start of `day`, of the students enrolled then."""
    size = len(run.students)
    enrolled = run.enrolled_on(day)
    student, when, kind, count, types = activity_between(run, -np.inf, day)
    scores = run.scores[run.scores["day"] < day]
    answers = run.answers[run.answers["day"] < day]

    first = min(0, when.min(initial=0))
    active = np.zeros((size, day - first), dtype=bool)
    active[student, when - first] = True
    if not types:  # a score may be timed by its marking, so it is the last resort as a sign of life
        active[scores["student"], np.maximum(scores["day"], 0)] = True
    age, working_days = _working_ages(active, day)
    recent = age < 7 * RECENT_WEEKS
    recent_weeks = np.clip(working_days / 7, 1, RECENT_WEEKS)

    def by_type(weights: np.ndarray) -> np.ndarray:
        return np.bincount(student * len(types) + kind, weights, size * len(types)).reshape(size, len(types))

    since_joining = age[np.clip(run.students["joined"].fillna(0).to_numpy(int), 0, day - 1) - first] + 1
    answered = np.bincount(answers["student"], answers["count"], size)
    right = np.bincount(answers["student"], answers["right"], size)
    return Standing(
        progress=min(day / run.length, 1.0),
        types=types,
        students=np.arange(size),
        totals=by_type(count),
        pace=by_type(count * recent[when - first]) / recent_weeks,
        last_week=np.bincount(student, count * (age[when - first] < 7), size),
        active_days=active.sum(axis=1).astype(float),
        days_pace=np.minimum(active[:, recent].sum(axis=1) / recent_weeks, 7),
        idle_days=np.where(active.any(axis=1), age[::-1][active[:, ::-1].argmax(axis=1)], since_joining),
        answered=answered,
        accuracy=right / np.where(answered > 0, answered, np.nan),
        **_work(scores, enrolled, day),
    ).take(np.flatnonzero(enrolled))


def activity_between(
    run: Run, first: float, day: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, tuple[str, ...]]:
    """Student, day, type number and count of each row from `first` until `day`, and the types in them."""
    activity, answers = (
        rows[(rows["day"] >= first) & (rows["day"] < day) & (rows["count"] > 0)]
        for rows in (run.activity, run.answers)
    )
    kinds = activity["type"].cat.remove_unused_categories().cat
    types = pd.Index(sorted({*kinds.categories, *([ANSWERING] if len(answers) else [])}))
    kind = np.concatenate(
        [
            types.get_indexer(kinds.categories)[kinds.codes],
            types.get_indexer([ANSWERING]).repeat(len(answers)),
        ]
    )
    student, when, count = (
        np.concatenate([activity[column], answers[column]]).astype(int)
        for column in ("student", "day", "count")
    )
    return student, when, kind, count, tuple(types)


def _working_ages(active: np.ndarray, day: int) -> tuple[np.ndarray, int]:
    """For each day, the working days since; and the course's working days so far.

    A holiday is a week in which few students are active. Its days make nobody's absence longer.
    """
    days = active.shape[1]
    week_starts = np.arange(0, days, 7)
    attendance = np.logical_or.reduceat(active[:, ::-1], week_starts, axis=1).sum(axis=0)
    in_term = attendance[(week_starts < day) & (attendance > 0)]
    usual = np.quantile(in_term, 0.75) if len(in_term) else np.inf
    working = np.repeat(attendance >= _QUIET_SHARE * usual, 7)[:days]
    return (np.cumsum(working) - working)[::-1], int(working[:day].sum())


def expected_work(run: Run, day: int) -> pd.Index:
    """The assessments that everyone should have handed in by the start of `day`."""
    return _expected(run.scores[run.scores["day"] < day], run.enrolled_on(day), day)


def _expected(scores: pd.DataFrame, enrolled: np.ndarray, day: int) -> pd.Index:
    work = scores[enrolled[scores["student"]]].groupby("assessment")
    share, due = work["student"].nunique() / max(enrolled.sum(), 1), work["due"].max()
    overdue = (due < day) & (share >= _EXPECTED_SHARE_WHEN_DUE)
    return share.index[overdue | (due.isna() & (share >= _EXPECTED_SHARE))]


def _work(scores: pd.DataFrame, enrolled: np.ndarray, day: int) -> dict[str, Any]:
    """The standing's fields that come from scores."""
    size = len(enrolled)
    scores = scores[enrolled[scores["student"]]].sort_values(["day", "assessment", "mark"])
    work = scores.groupby(["student", "assessment"], as_index=False, sort=False).agg(
        day=("day", "first"), mark=("mark", "last")
    )
    expected = _expected(scores, enrolled, day)
    missing = len(expected) - np.bincount(
        work.loc[work["assessment"].isin(expected), "student"], minlength=size
    )
    marks = work.groupby("student")["mark"].agg(["mean", "last"]).reindex(range(size))

    # Credit carried over from before the course says nothing about habits in it.
    timed = work[work["day"] >= 0]
    delay = (timed["day"] - timed.groupby("assessment")["day"].transform("median")).clip(
        -_EARLY_DAYS, LATE_DAYS
    )
    handed_in = np.bincount(timed["student"], minlength=size)
    delays = np.bincount(timed["student"], delay, size) + LATE_DAYS * missing
    return {
        "expected": tuple(expected),
        "missing": missing,
        "handed_in": handed_in,
        "delay": delays / np.where(handed_in + missing > 0, handed_in + missing, np.nan),
        "mark": marks["mean"].to_numpy(float),
        "last_mark": marks["last"].to_numpy(float),
    }
