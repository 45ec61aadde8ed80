"""Scores students by their place in one class, and says who is at risk."""

import numpy as np

from services.core.weekly import Basis, Quality
from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.standing import Standing

Model = RiskModel


class Scorer:
    """A model applied to one class on one day.

    A score lies between 0 and 1, and doing more never raises it. It is a chance of not passing only if
    `calibrated`. Otherwise it only orders students, and must not be shown.
    """

    def __init__(self, model: Model, classmates: Standing) -> None:
        self.model = model
        self.calibrated = True
        self.features = Features(classmates, model.types)
        self.scores = self(classmates)
        self.threshold = model.threshold_at(classmates.progress)
        self.at_risk = self.scores >= self.threshold
        self.quality: Quality | None = model.quality_at(classmates.progress)

    def __call__(self, standing: Standing) -> np.ndarray:
        """Score any standing, real or projected, against the class."""
        return self.model.risk(self.features(standing))

    @property
    def basis(self) -> Basis:
        return "model" if self.calibrated else "preset"

    def shown(self, score: float) -> float | None:
        """Return a score or threshold as people may see it: None unless it is a probability."""
        return float(score) if self.calibrated else None
