"""A trained risk model: one for every week of a course, scored without AutoGluon's overhead."""

from dataclasses import dataclass

import numpy as np

from services.core.weekly import Quality
from services.risk.candidates import Candidate


@dataclass(frozen=True)
class RiskModel:
    types: tuple[str, ...]  # the activity types that have a feature of their own
    parts: dict[str, tuple[float, Candidate]]  # name -> weight and model
    quality: dict[float, Quality]  # by the share of the course that has passed, ascending
    latest_gain: float  # like `gain`, on the students of the latest run alone

    def risk(self, features: np.ndarray) -> np.ndarray:
        return np.sum([weight * model.risk(features) for weight, model in self.parts.values()], axis=0)

    def threshold_at(self, progress: float) -> float:
        thresholds = [quality.threshold for quality in self.quality.values()]
        return float(np.interp(progress, list(self.quality), thresholds))

    def quality_at(self, progress: float) -> Quality:
        return self.quality[min(self.quality, key=lambda measured: abs(measured - progress))]

    @property
    def gain(self) -> float:
        """The share of log loss saved on held-out students, against giving everyone the same risk."""
        measured = self.quality.values()
        return 1 - sum(q.log_loss for q in measured) / sum(q.baseline_log_loss for q in measured)
