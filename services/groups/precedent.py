"""What students like a group's members went on to do before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import MIN_STUDENTS
from services.groups.profiles import nearest, profiles
from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.standing import Standing, activity_between, standing_on

_DRIFT = 3  # a run that used a type this many times more or less says nothing about a pace in it
_FIRST_TELLING_DAY = 14
_RADIUS = 0.75  # under 1, so that students with and without missing work are not alike


@dataclass(frozen=True)
class Precedent:
    """Students at some earlier time, and their next few weeks."""

    points: np.ndarray
    at_risk: np.ndarray
    passed: np.ndarray
    paces: pd.DataFrame  # a column per activity type; NaN where a run did not have the type
    comparable: pd.DataFrame  # the same, and NaN too where a run used the type very differently
    caught_up: np.ndarray  # NaN for those who were missing nothing

    def like(self, centres: np.ndarray, group: int) -> np.ndarray:
        """Who would have been in the group: at risk, nearest its centre and not far from it."""
        close = np.linalg.norm(self.points - centres[group], axis=1) < _RADIUS
        return self.at_risk & close & (nearest(self.points, centres) == group)

    def paces_in(self, who: np.ndarray, types: Sequence[str]) -> pd.DataFrame | None:
        paces = self.comparable.reindex(columns=list(types))[who].dropna()
        return paces if len(paces) >= MIN_STUDENTS else None

    def share_caught_up(self, who: np.ndarray) -> float | None:
        known = self.caught_up[who & ~np.isnan(self.caught_up)]
        return float(known.mean()) if len(known) >= MIN_STUDENTS else None


def share_at_pace(paces: pd.DataFrame, minimums: Mapping[str, int]) -> float:
    return float((paces[list(minimums)] >= pd.Series(minimums)).all(axis=1).mean())


def look_back(model: RiskModel, run: Run, now: Standing, earlier: Sequence[Run], weeks: int) -> Precedent:
    """Earlier runs at this point of the course, and this run as it stood `weeks` ago."""
    usual = pd.Series(now.pace.mean(axis=0), now.types)
    past = [_look_back_on(model, own, max(1, round(now.progress * own.length)), weeks) for own in earlier]
    if (day := round(now.progress * run.length) - 7 * weeks) >= _FIRST_TELLING_DAY:
        unfinished = replace(run, students=run.students.assign(failed=np.nan))
        past.append(_look_back_on(model, unfinished, day, weeks))
    points, at_risk, passed, paces, caught_up = zip(*past, strict=True)
    comparable = [own.loc[:, (own.mean() / usual).between(1 / _DRIFT, _DRIFT)[own.columns]] for own in paces]
    return Precedent(
        np.vstack(points),
        np.concatenate(at_risk),
        np.concatenate(passed),
        pd.concat(paces, ignore_index=True),
        pd.concat(comparable, ignore_index=True),
        np.concatenate(caught_up),
    )


def _look_back_on(
    model: RiskModel, run: Run, day: int, weeks: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, pd.DataFrame, np.ndarray]:
    end = day + 7 * weeks
    then = standing_on(run, day)
    student, _, kind, count, types = activity_between(run, day, end)
    counts = np.zeros((len(run.students), len(types)))
    np.add.at(counts, (student, kind), count)

    scores = run.scores[run.scores["day"] < end]
    handed_in = scores[scores["assessment"].isin(then.expected)].drop_duplicates(["student", "assessment"])
    complete = np.bincount(handed_in["student"], minlength=len(run.students)) == len(then.expected)
    return (
        profiles(then),
        model.risk(Features(then, model.types)(then)) >= model.threshold_at(then.progress),
        run.students["failed"].to_numpy()[then.students] == 0,
        pd.DataFrame(counts[then.students] / weeks, columns=list(types)),
        np.where(then.missing > 0, complete[then.students], np.nan),
    )
