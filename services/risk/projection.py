"""Risk a few weeks from now, if a student keeps a given weekly pace while classmates keep theirs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.standing import RECENT_WEEKS, STOPPED_DAYS, Standing

PLAN_WEEKS = 4
ROW = "row"
CAUGHT_UP = "caught_up"
_REAL_FALL = 0.1  # of the risk at the present pace


class Projection:
    """A model over frames of weekly counts, so that group counterfactuals need know nothing of courses.

    A frame has a column for each activity type, the student's `ROW` in the standing, and `CAUGHT_UP`.
    """

    def __init__(self, model: RiskModel, standing: Standing, length: int) -> None:
        days_left = round(length * (1 - standing.progress))
        self.weeks = int(np.clip(days_left // 7, 1, PLAN_WEEKS))
        self.types = {f"type{place}": name for place, name in enumerate(standing.types)}  # names are any text
        self._model = model
        self._standing = standing
        self._progress = min(standing.progress + 7 * self.weeks / length, 1.0)
        # Catching up includes handing in the next work on time, which waters down past delays.
        self._share_past = standing.progress / self._progress
        self.threshold = model.threshold_at(self._progress)

        going = standing.idle_days < STOPPED_DAYS
        self._pace = standing.pace * going[:, None]
        self._days = standing.days_pace * going
        self._amounts, first = np.unique(np.sort(self._pace.sum(axis=1)), return_index=True)
        self._usual_days = np.sort(self._days)[first]
        self.present = pd.DataFrame(self._pace, columns=list(self.types)).assign(
            **{ROW: np.arange(len(going), dtype=float), CAUGHT_UP: 0.0}
        )
        self._features = Features(self._later(self.present), model.types)

    def predict_proba(self, paces: pd.DataFrame) -> np.ndarray:
        risk = self._model.risk(self._features(self._later(paces)))
        return np.column_stack([1 - risk, risk])

    def active_days(self, paces: pd.DataFrame) -> np.ndarray:
        """Days a week. Extra work is spread over more days, as it is among classmates who do that much."""
        rows = paces[ROW].to_numpy(int)
        before, after = (
            np.interp(pace.sum(axis=1), self._amounts, self._usual_days)
            for pace in (self._pace[rows], paces[list(self.types)].to_numpy(float))
        )
        return np.clip(self._days[rows] + after - before, 0, 7)

    def _later(self, paces: pd.DataFrame) -> Standing:
        now = self._standing.take(paces[ROW].to_numpy(int))
        pace, days = paces[list(self.types)].to_numpy(float), self.active_days(paces)
        new = self.weeks / RECENT_WEEKS
        caught_up = now.missing * paces[CAUGHT_UP].to_numpy(int)
        return replace(
            now,
            progress=self._progress,
            totals=now.totals + pace * self.weeks,
            pace=now.pace * (1 - new) + pace * new,
            last_week=pace.sum(axis=1),
            active_days=now.active_days + days * self.weeks,
            days_pace=now.days_pace * (1 - new) + days * new,
            idle_days=np.minimum(now.idle_days + 7 * self.weeks, 7 / np.maximum(days, 1e-9) - 1),
            missing=now.missing - caught_up,
            handed_in=now.handed_in + caught_up,
            delay=np.where(caught_up > 0, np.fmin(now.delay, now.delay * self._share_past), now.delay),
        )


class Goal:
    """The projection, scaled so that a student is under the threshold only after a real fall in risk too.

    Without it, a student at risk today whom a later threshold happens to clear would be told to carry on.
    """

    def __init__(self, projection: Projection) -> None:
        self._projection = projection
        enough = (1 - _REAL_FALL) * projection.predict_proba(projection.present)[:, 1]
        self._scale = np.maximum(projection.threshold / enough, 1)

    def predict_proba(self, paces: pd.DataFrame) -> np.ndarray:
        risk = self._projection.predict_proba(paces)[:, 1] * self._scale[paces[ROW].to_numpy(int)]
        risk = np.minimum(risk, 1)
        return np.column_stack([1 - risk, risk])
