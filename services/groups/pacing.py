"""How much to ask of some students, and for how long, to take them out of risk."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from services.core.records import GroupMethod
from services.core.weekly import MIN_STUDENTS, PLAN_WEEKS, ChartStep, Coursework, Lever
from services.groups import menu
from services.groups.chart import greedy_steps
from services.groups.coursework import WorkSchedule
from services.groups.problem import GroupProblem, spread
from services.groups.profiles import is_quiet, profiles
from services.groups.search import search
from services.groups.warren import paper_plan
from services.risk.behind import has_started
from services.risk.projection import Projection, present_habits
from services.risk.scoring import Scorer
from services.risk.standing import STOPPED_DAYS, Standing

_ENOUGH = 0.9  # of a group; reaching the last few would make the plan much harder for all
_MAX_LENGTHS = 12  # of plan to try, however long the course
_PAPER_MEMBERS = 120  # DiCE takes a fraction of a second for each of a quarter of them

Levels = dict[Lever, np.ndarray]


@dataclass(frozen=True)
class Asks:
    """The least level of some levers, to be kept for some weeks."""

    levels: dict[Lever, float]
    weeks: int


class Pacer:
    """Finds counterfactuals for one class on one day. Students are rows of the standing."""

    def __init__(
        self, scorer: Scorer, standing: Standing, length: int, work: WorkSchedule, locked: Collection[str]
    ) -> None:
        self._model, self._standing, self._length, self._work = scorer.model, standing, length, work
        self._locked = {name.casefold() for name in locked}
        self._quiet = is_quiet(profiles(standing))
        self._attends = (standing.idle_days < STOPPED_DAYS) & has_started(standing)
        self._has_answers = bool(np.median(standing.answered))
        self._closed = work.count_closed()
        self._projections: dict[int, Projection] = {}
        self.habits = present_habits(standing)
        on_track = ~scorer.at_risk & self._attends
        if on_track.sum() < MIN_STUDENTS // 2:  # the better half of the class stands in
            on_track = scorer.scores <= np.median(scorer.scores)
        self._on_track = self.habits[on_track]
        self._types = menu.open_types(self._on_track[list(standing.types)], self._locked)
        self.weeks_left = max(1, round(length * (1 - standing.progress)) // 7)

    def find_asks(self, rows: np.ndarray, method: GroupMethod = "search") -> Asks:
        """Find the cheapest asks that take enough of the students out of risk, or else as many as can be.

        Usual levels are tried for longer and longer. Higher ones are the last resort.
        """
        for weeks, levels in self._attempts(rows):
            strongest = {lever: own[-1] for lever, own in levels.items()} | self.hand_in_ask(weeks)
            if self.reaches(Asks(strongest, weeks), rows).mean() < _ENOUGH:
                continue
            asks = self._search(rows, weeks, levels)
            if self.reaches(asks, rows).mean() >= _ENOUGH:
                break
        else:
            asks = self._search(rows, weeks, levels)
        return self._warrens_asks(rows, weeks, levels) if method == "paper" else asks

    def reaches(self, asks: Asks, rows: np.ndarray) -> np.ndarray:
        """Find who would be out of risk at the end by doing what is asked, and otherwise as they do now."""
        if not asks.levels:
            return np.zeros(len(rows), dtype=bool)
        projection = self._projection(asks.weeks)
        return projection.predict_proba(self._doing(asks, rows))[:, 1] < projection.goal

    def active_days(self, asks: Asks, rows: np.ndarray) -> np.ndarray:
        """Estimate the days a week that the asks would take each student."""
        return self._projection(asks.weeks).active_days(self._doing(asks, rows))

    def chart(self, asks: Asks, rows: np.ndarray) -> tuple[ChartStep, ...]:
        """Chart the asks. Handing in comes first, since the marks depend on it."""
        problem = self._problem(self.habits.iloc[rows], asks.weeks, list(asks.levels))
        return tuple(greedy_steps(problem, problem.plan_of(asks.levels), first=Coursework.NEXT))

    def threshold_after(self, weeks: int) -> float:
        return self._projection(weeks).threshold

    def lowest_paces(self, rows: np.ndarray) -> dict[str, float]:
        """Return the least count that could be asked of the students in each type, the most used first."""
        levels = self._levels(rows, PLAN_WEEKS, menu.HIGH, self._types)
        return {lever: float(own[0]) for lever, own in levels.items() if isinstance(lever, str)}

    def _attempts(self, rows: np.ndarray) -> Iterator[tuple[int, Levels]]:
        """Yield the lengths and levels to try, the easiest first."""
        step = PLAN_WEEKS * math.ceil(self.weeks_left / PLAN_WEEKS / _MAX_LENGTHS)
        assessed = bool(self.hand_in_ask(self.weeks_left))
        # Students who are active already are asked for better work, and not for more clicks.
        busy = (assessed or self._has_answers) and self._quiet[rows].mean() < 0.5
        for weeks in [*range(step, self.weeks_left, step), self.weeks_left]:
            if self.hand_in_ask(weeks) or not assessed:
                yield weeks, self._levels(rows, weeks, menu.USUAL, () if busy else self._types)
        if busy:
            yield self.weeks_left, self._levels(rows, self.weeks_left, menu.HIGH, ())
        if self._attends[rows].mean() >= 0.5:  # those who have stopped will not outdo the usual student
            yield self.weeks_left, self._levels(rows, self.weeks_left, menu.HIGH, self._types)

    def _levels(self, rows: np.ndarray, weeks: int, quantile: float, types: Collection[str]) -> Levels:
        members, on_track = self.habits.iloc[rows], self._on_track
        levels: Levels = {}
        if self.hand_in_ask(weeks) and Coursework.MARK.value not in self._locked:
            levels[Coursework.MARK] = menu.mark_levels(
                members[Coursework.MARK], on_track[Coursework.MARK], quantile
            )
        if (self._standing.missing > self._closed)[
            rows
        ].any() and Coursework.MISSED.value not in self._locked:
            levels[Coursework.MISSED] = np.ones(1)
        if self._has_answers and Coursework.MARK.value not in self._locked:
            levels[Coursework.RIGHT] = menu.mark_levels(
                members[Coursework.RIGHT], on_track[Coursework.RIGHT], quantile
            )
        for kind in types:
            levels[kind] = menu.pace_levels(members[kind], on_track[kind], quantile)
        return {lever: own for lever, own in levels.items() if len(own)}

    def hand_in_ask(self, weeks: int) -> dict[Lever, float]:
        """Return the ask that every plan starts with, if any work falls due and teachers allow it."""
        is_open = self._work.count_due(weeks) and Coursework.NEXT.value not in self._locked
        return {Coursework.NEXT: 1.0} if is_open else {}

    def _search(self, rows: np.ndarray, weeks: int, levels: Levels) -> Asks:
        start = Asks(self.hand_in_ask(weeks), weeks)
        if not levels:
            return start
        problem = self._problem(self._doing(start, rows), weeks, list(levels))
        found = start.levels | problem.minimums_of(search(problem, list(levels.values()), _ENOUGH))
        # Students whose present habits would be enough are asked to keep to them, as few do unasked.
        return Asks(found or {lever: float(own[0]) for lever, own in list(levels.items())[:1]}, weeks)

    def _warrens_asks(self, rows: np.ndarray, weeks: int, levels: Levels) -> Asks:
        """Take the levers' minimums from Warren's algorithm, in whole counts and percentage points."""
        start = Asks(self.hand_in_ask(weeks), weeks)
        if not levels:
            return start
        problem = self._problem(
            self._doing(start, rows[spread(len(rows), _PAPER_MEMBERS)]), weeks, list(levels)
        )
        units = np.array([100 if lever in (Coursework.MARK, Coursework.RIGHT) else 1 for lever in levels])
        plan = np.floor(paper_plan(problem) * units) / units
        plan[plan <= problem.values.min(axis=0)] = -np.inf
        return replace(start, levels=start.levels | problem.minimums_of(plan))

    def _doing(self, asks: Asks, rows: np.ndarray) -> pd.DataFrame:
        doing = self.habits.iloc[rows].copy()
        for lever, level in asks.levels.items():
            doing[lever] = np.maximum(doing[lever], level)
        return doing

    def _problem(self, members: pd.DataFrame, weeks: int, levers: list[Lever]) -> GroupProblem:
        projection = self._projection(weeks)
        return GroupProblem(projection, members, self._on_track, levers, projection.goal)

    def _projection(self, weeks: int) -> Projection:
        if weeks not in self._projections:
            self._projections[weeks] = Projection(
                self._model,
                self._standing,
                self._length,
                assessed=self._work.count_due(weeks),
                weeks=weeks,
                closed=self._closed,
            )
        return self._projections[weeks]
