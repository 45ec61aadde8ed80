"""Risk a few weeks from now, if a student keeps a plan while classmates carry on as they are."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from services.core.weekly import PLAN_WEEKS, Coursework
from services.risk.scoring import Model, Scorer
from services.risk.standing import LATE_DAYS, RECENT_WEEKS, STOPPED_DAYS, Standing

ROW = -1  # a column's label that no activity type can have
_REAL_FALL = 0.1  # of the risk at the present pace


def plan_weeks(progress: float, length: int) -> int:
    """Return how many weeks a plan covers: four, or what is left of the course."""
    return int(np.clip(round(length * (1 - progress)) // 7, 1, PLAN_WEEKS))


class Projection:
    """A model over frames of what students do, so that group counterfactuals need know nothing of courses.

    A frame has a weekly count for each activity type, each kind of `Coursework`, and the student's `ROW`.
    If `assessed`, one more assessment falls due.
    """

    def __init__(self, model: Model, standing: Standing, length: int, *, assessed: bool) -> None:
        self.weeks = plan_weeks(standing.progress, length)
        self._standing = standing
        self._types = list(standing.types)
        self._assessed = assessed
        self._progress = min(standing.progress + 7 * self.weeks / length, 1.0)

        self._still_active = standing.idle_days < STOPPED_DAYS
        self._pace = standing.pace * self._still_active[:, None]
        self._days = standing.days_pace * self._still_active
        self._amounts, first = np.unique(np.sort(self._pace.sum(axis=1)), return_index=True)
        self._usual_days = np.sort(self._days)[first]
        self.present = pd.DataFrame(
            dict(zip(self._types, self._pace.T, strict=True))
            | dict.fromkeys(Coursework, 0.0)
            | {ROW: np.arange(len(self._days), dtype=float)}
        )
        self._scorer = Scorer(model, self._later(self.present))
        self.threshold = self._scorer.threshold

    def predict_proba(self, doing: pd.DataFrame) -> np.ndarray:
        risk = self._scorer(self._later(doing))
        return np.column_stack([1 - risk, risk])

    def active_days(self, doing: pd.DataFrame) -> np.ndarray:
        """Estimate active days a week. Extra work takes more days, as for classmates who do that much."""
        rows = doing[ROW].to_numpy(int)
        before, after = (
            np.interp(pace.sum(axis=1), self._amounts, self._usual_days)
            for pace in (self._pace[rows], doing[self._types].to_numpy(float))
        )
        return np.clip(self._days[rows] + after - before, 0, 7)

    def _later(self, doing: pd.DataFrame) -> Standing:
        """Project the students' standing to the end of the plan's weeks."""
        now = self._standing.take(doing[ROW].to_numpy(int))
        pace, days = doing[self._types].to_numpy(float), self.active_days(doing)
        new = self.weeks / RECENT_WEEKS
        return replace(
            now,
            progress=self._progress,
            totals=now.totals + pace * self.weeks,
            pace=now.pace * (1 - new) + pace * new,
            last_week=pace.sum(axis=1),
            active_days=now.active_days + days * self.weeks,
            days_pace=now.days_pace * (1 - new) + days * new,
            idle_days=np.minimum(now.idle_days + 7 * self.weeks, 7 / np.maximum(days, 1e-9) - 1),
            **self._later_work(now, doing),
        )

    def _later_work(self, now: Standing, doing: pd.DataFrame) -> dict[str, Any]:
        """Project the standing's fields about assessed work.

        Missed work stays late. Unless asked for it, those who have stopped or are missing work miss the next.
        """
        caught_up = now.missing * doing[Coursework.MISSED].to_numpy(int)
        missing, handed_in = now.missing - caught_up, now.handed_in + caught_up
        if not self._assessed:
            return {"missing": missing, "handed_in": handed_in}
        on_time = doing[Coursework.NEXT].to_numpy(bool)
        hands_in = on_time | (self._still_active[doing[ROW].to_numpy(int)] & (now.missing == 0))
        usual = np.nan_to_num(now.delay)
        delay = np.where(on_time, np.minimum(usual, 0), np.where(hands_in, usual, LATE_DAYS))
        goal = doing[Coursework.MARK].to_numpy(float)
        return {
            "expected": (*now.expected, -1),
            "missing": missing + ~hands_in,
            "handed_in": handed_in + hands_in,
            "delay": usual + (delay - usual) / (now.handed_in + now.missing + 1),
            "mark": now.mark + np.maximum(goal - now.mark, 0) / (now.handed_in + 1),
            "last_mark": np.maximum(now.last_mark, goal),
        }


class Goal:
    """The projection, scaled so that a student is under the threshold only after a real fall in risk too.

    Without it, a student at risk today whom a later threshold happens to clear would be told to carry on.
    """

    def __init__(self, projection: Projection) -> None:
        self._projection = projection
        enough = (1 - _REAL_FALL) * projection.predict_proba(projection.present)[:, 1]
        self._scale = np.maximum(projection.threshold / enough, 1)

    def predict_proba(self, doing: pd.DataFrame) -> np.ndarray:
        risk = self._projection.predict_proba(doing)[:, 1] * self._scale[doing[ROW].to_numpy(int)]
        risk = np.minimum(risk, 1)
        return np.column_stack([1 - risk, risk])
