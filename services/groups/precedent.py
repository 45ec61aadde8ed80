"""What students like a group's members went on to do in earlier runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.groups.profiles import nearest, profiles
from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.standing import activity_between, standing_on

MIN_STUDENTS = 10  # a figure from another course never describes fewer
_RADIUS = 0.75  # under 1, so that students with and without missing work are not alike


@dataclass(frozen=True)
class Precedent:
    """Students of earlier runs at the same point of the course, and their next few weeks."""

    points: np.ndarray
    at_risk: np.ndarray
    passed: np.ndarray
    paces: pd.DataFrame  # a column per activity type; NaN where a run did not have the type
    caught_up: np.ndarray  # NaN for those who were missing nothing

    def like(self, centres: np.ndarray, group: int) -> np.ndarray:
        """Who would have been in the group: at risk, nearest its centre and not far from it."""
        close = np.linalg.norm(self.points - centres[group], axis=1) < _RADIUS
        return self.at_risk & close & (nearest(self.points, centres) == group)

    def paces_in(self, who: np.ndarray, types: Sequence[str]) -> pd.DataFrame | None:
        paces = self.paces.reindex(columns=list(types))[who].dropna()
        return paces if len(paces) >= MIN_STUDENTS else None

    def share_caught_up(self, who: np.ndarray) -> float | None:
        known = self.caught_up[who & ~np.isnan(self.caught_up)]
        return float(known.mean()) if len(known) >= MIN_STUDENTS else None


def share_at_pace(paces: pd.DataFrame, minimums: Mapping[str, int]) -> float:
    return float((paces[list(minimums)] >= pd.Series(minimums)).all(axis=1).mean())


def look_back(model: RiskModel, runs: Sequence[Run], progress: float, weeks: int) -> Precedent:
    points, at_risk, passed, paces, caught_up = zip(
        *(_look_back_on(model, run, progress, weeks) for run in runs), strict=True
    )
    return Precedent(
        np.vstack(points),
        np.concatenate(at_risk),
        np.concatenate(passed),
        pd.concat(paces, ignore_index=True),
        np.concatenate(caught_up),
    )


def _look_back_on(
    model: RiskModel, run: Run, progress: float, weeks: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, pd.DataFrame, np.ndarray]:
    day = max(1, round(progress * run.length))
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
        model.risk(Features(then, model.types)(then)) >= model.threshold_at(progress),
        run.students["failed"].to_numpy()[then.students] == 0,
        pd.DataFrame(counts[then.students] / weeks, columns=list(types)),
        np.where(then.missing > 0, complete[then.students], np.nan),
    )
