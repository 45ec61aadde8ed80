"""What students like a group's members went on to do before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import MIN_STUDENTS, Coursework
from services.groups.conduct import conduct
from services.groups.profiles import nearest, profiles
from services.risk.projection import plan_weeks
from services.risk.scoring import Model, Scorer
from services.risk.standing import Standing, expected_work, standing_on

_DRIFT = 3  # a run that used a type this many times more or less says nothing about a pace in it
_FIRST_USEFUL_DAY = 14  # before it, a run has too little data to find similar students
_RADIUS = 0.75  # under 1, so that students with and without missing work are not alike
_ENOUGH_TO_CHOOSE_BY = 30
_EARLY = 0.25  # of the course; with no work in by then, it is taken to have no assessments


@dataclass(frozen=True)
class Precedent:
    """Students at some earlier time, and their next few weeks. Paces are scaled to the present class."""

    points: np.ndarray
    at_risk: np.ndarray
    passed: np.ndarray
    done: pd.DataFrame  # a column per lever; NaN where a run used a type very differently or had no work due
    guessed: pd.DataFrame  # the same, with overall activity standing in for such a type
    assessed: bool  # whether an assessment is to be expected soon

    def like(self, centres: np.ndarray, group: int) -> np.ndarray:
        """Find who would have been in the group: at risk, nearest its centre and not far from it."""
        close = np.linalg.norm(self.points - centres[group], axis=1) < _RADIUS
        return self.at_risk & close & (nearest(self.points, centres) == group)

    def best_guess(self, centres: np.ndarray, group: int) -> pd.DataFrame:
        """Return what students like the group's did and, if they are few, what the nearest others did."""
        usable = np.flatnonzero(self.guessed[Coursework.NEXT].notna() | (not self.assessed))
        like = self.like(centres, group)[usable]
        order = np.lexsort([np.linalg.norm(self.points[usable] - centres[group], axis=1), ~like])
        return self.guessed.iloc[usable[order[: max(like.sum(), _ENOUGH_TO_CHOOSE_BY)]]]

    def known(self, who: np.ndarray, levers: Sequence[object]) -> pd.DataFrame | None:
        """Return what these students did on the levers, or None if that is known for too few."""
        done = self.done.loc[who, list(levers)].dropna()
        return done if len(done) >= MIN_STUDENTS else None


def look_back(model: Model, run: Run, now: Standing, earlier: Sequence[Run]) -> Precedent:
    """Gather precedents from earlier runs at about this point, and from this run a plan's length ago."""
    weeks = plan_weeks(now.progress, run.length)
    past = [
        _look_back_on(model, own, _comparable_day(own, now.progress, weeks), weeks, now) for own in earlier
    ]
    graded = [then for then, own in zip(past, earlier, strict=True) if len(own.scores)]
    if (day := round(now.progress * run.length) - 7 * weeks) >= _FIRST_USEFUL_DAY or not past:
        unfinished = replace(run, students=run.students.assign(failed=np.nan))
        past.append(_look_back_on(model, unfinished, max(day, 1), weeks, now))
    return Precedent(
        np.vstack([then.points for then in past]),
        np.concatenate([then.at_risk for then in past]),
        np.concatenate([then.passed for then in past]),
        pd.concat([then.done for then in past], ignore_index=True),
        pd.concat([then.guessed for then in past], ignore_index=True),
        any(then.assessed for then in graded or past) and bool(now.handed_in.any() or now.progress < _EARLY),
    )


def _comparable_day(run: Run, progress: float, weeks: int) -> int:
    """Find the same point of an earlier run, or up to a month later if no assessment fell due after it."""
    first = max(1, round(progress * run.length))
    days = range(first, min(first + 29, run.length), 7)
    assessed = (day for day in days if {*expected_work(run, day + 7 * weeks)} - {*expected_work(run, day)})
    return next(assessed, first)


def _look_back_on(model: Model, run: Run, day: int, weeks: int, now: Standing) -> Precedent:
    then = standing_on(run, day)
    done = conduct(run, day, weeks).iloc[then.students].reset_index(drop=True)
    usual = pd.Series(now.pace.mean(axis=0), now.types)
    usual_then = pd.Series(then.pace.sum(axis=0) / max(len(done), 1), then.types)
    scale = (usual / usual_then).reindex(usual.index)
    paces = done.reindex(columns=usual.index, fill_value=0) * scale.where(scale.between(1 / _DRIFT, _DRIFT))
    overall = done.drop(columns=list(Coursework)).sum(axis=1) / (usual_then.sum() or 1)
    guessed = paces.where(paces.notna(), np.outer(overall, usual))
    return Precedent(
        profiles(then),
        Scorer(model, then).at_risk,
        run.students["failed"].to_numpy()[then.students] == 0,
        paces.join(done[list(Coursework)]),
        guessed.join(done[list(Coursework)]),
        bool(done[Coursework.NEXT].notna().any()),
    )
