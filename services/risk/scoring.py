"""Scores students by their place in one class, and says who is at risk."""

import numpy as np

from services.core.weekly import Basis, Quality
from services.risk.behind import clearly_behind
from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.ranking import ClassRanking, RankingModel
from services.risk.standing import Standing

Model = RiskModel | RankingModel

_FLAGGED_SHARE = 0.2  # of a class, by a ranking model
_WORSE_THAN_AVERAGE = 0.51  # a ranking model's score
_FEW_BEHIND = 0.1  # with a smaller share clearly behind, the rest of the class cannot be told apart


def for_class(model: Model, classmates: Standing) -> RiskModel | ClassRanking:
    """Return the form of a model that scores the features of one class's students."""
    return model if isinstance(model, RiskModel) else model.for_class(classmates)


class Scorer:
    """A model applied to one class on one day.

    A score lies between 0 and 1, and doing more never raises it. It is a chance of not passing only if
    `calibrated`. Otherwise it only orders students, and must not be shown.
    """

    def __init__(self, model: Model, classmates: Standing) -> None:
        self.model = model
        self._class_model = for_class(model, classmates)
        self.calibrated = isinstance(model, RiskModel)
        self.features = Features(classmates, self._class_model.types)
        self.scores = self(classmates)
        self.quality: Quality | None = None
        behind = clearly_behind(classmates)
        if isinstance(model, RiskModel):
            self.threshold = model.threshold_at(classmates.progress)
            self.quality = model.quality_at(classmates.progress)
            may_be_flagged = behind | (behind.sum() >= _FEW_BEHIND * len(behind))
        else:
            self.threshold = _line_under_the_worst(self.scores)
            may_be_flagged = behind
        self.at_risk = (self.scores >= self.threshold) & may_be_flagged

    def __call__(self, standing: Standing) -> np.ndarray:
        """Score any standing, real or projected, against the class."""
        return self._class_model.risk(self.features(standing))

    @property
    def basis(self) -> Basis:
        return "model" if self.calibrated else "preset"

    def shown(self, score: float) -> float | None:
        """Return a score or threshold as people may see it: None unless it is a probability."""
        return float(score) if self.calibrated else None


def _line_under_the_worst(scores: np.ndarray) -> float:
    """Return the least score of the class's worst fifth, if that is worse than the average student's."""
    worst = np.sort(scores)[-max(1, round(_FLAGGED_SHARE * len(scores))) :]
    return max([_WORSE_THAN_AVERAGE, *worst[:1].tolist()])
