"""What students like a group's members went on to do before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from services.core.group_kinds import GroupKind
from services.core.runs import Run
from services.core.weekly import MIN_STUDENTS, PLAN_WEEKS, WeeklyPlan
from services.groups.conduct import conduct, kept, weeks_until_work
from services.groups.profiles import kinds_of, profiles
from services.risk.scoring import Model, Scorer
from services.risk.standing import Standing, standing_on

_DRIFT = 3  # a run that used a type this many times more or less says nothing about a pace in it
_FIRST_USEFUL_DAY = 14  # before it, a run has too little data to find similar students
_RADIUS = 0.75  # under 1, so that students with and without missing work are not alike


@dataclass(frozen=True)
class TrackRecord:
    """How similar students fared with what a plan asks."""

    students: int
    kept: float  # the share of them


class _EarlierClass:
    """A class on some earlier day, and what it did until `known_until`."""

    def __init__(self, model: Model, run: Run, day: int, known_until: int, now: Standing) -> None:
        self._run, self._day, self._weeks_known = run, day, (known_until - day) // 7
        self._then = standing_on(run, day)
        self._at_risk = Scorer(model, self._then).at_risk
        self._points, self._kinds = profiles(self._then), kinds_of(self._then)
        usual_then = pd.Series(self._then.pace.mean(axis=0), self._then.types)
        scale = pd.Series(now.pace.mean(axis=0), now.types) / usual_then
        self._scale = scale[scale.between(1 / _DRIFT, _DRIFT)]
        self._conduct = cache(self._measure_conduct)

    def who_kept(self, plan: WeeklyPlan, kind: GroupKind, centre: np.ndarray) -> list[bool]:
        """Say of each student who would have been in the group whether they did what the plan asks."""
        weeks, next_only = min(plan.weeks, (self._run.length - self._day) // 7), plan.is_for_next_work
        if next_only:  # it lasts until that work, whenever it fell due here
            weeks = (
                max(self._weeks_until_work, min(PLAN_WEEKS, self._weeks_known))
                if self._weeks_until_work
                else 0
            )
        if not weeks or weeks > self._weeks_known or not plan.minimums.keys() <= set(self._scale.index):
            return []
        done = self._conduct(weeks, next_only)
        if done[list(plan.asks())].isna().any(axis=None) or (keeping := kept(plan, done)) is None:
            return []
        close = np.linalg.norm(self._points - centre, axis=1) < _RADIUS
        return keeping[self._at_risk & self._kinds[kind] & close].tolist()

    @cached_property
    def _weeks_until_work(self) -> int | None:
        return weeks_until_work(self._run, self._day, self._weeks_known)

    def _measure_conduct(self, weeks: int, next_only: bool) -> pd.DataFrame:
        """Measure what each student did, with paces scaled to how busy the present class is."""
        done = conduct(self._run, self._day, weeks, next_only=next_only).iloc[self._then.students]
        scaled = done.reindex(columns=self._scale.index, fill_value=0) * self._scale
        return done.drop(columns=self._scale.index, errors="ignore").join(scaled)


class Precedents:
    """Earlier runs at about this point of the course, and this run a few weeks ago."""

    def __init__(self, model: Model, run: Run, day: int, now: Standing, earlier: Sequence[Run]) -> None:
        moments = [(own, max(1, round(now.progress * own.length)), own.length) for own in earlier]
        if day - 7 * PLAN_WEEKS >= _FIRST_USEFUL_DAY:
            moments.append((run, day - 7 * PLAN_WEEKS, day))
        self._classes = [
            _EarlierClass(model, own, then, until, now)
            for own, then, until in moments
            if own.enrolled_on(then).any()
        ]

    def track_record(self, plan: WeeklyPlan, kind: GroupKind, centre: np.ndarray) -> TrackRecord | None:
        """Count the similar students who kept a plan. None if that is known for too few."""
        keeping = [each for then in self._classes for each in then.who_kept(plan, kind, centre)]
        return TrackRecord(len(keeping), float(np.mean(keeping))) if len(keeping) >= MIN_STUDENTS else None
