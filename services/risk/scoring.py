"""Scores students by their place in one class, and says who is at risk."""

import numpy as np

from services.core.weekly import WORSE_THAN_AVERAGE, Basis, Quality
from services.risk.behind import clearly_behind
from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.ranking import ClassRanking, RankingModel
from services.risk.standing import Standing

Model = RiskModel | RankingModel

_FLAGGED_SHARE = 0.2  # of a class, by a ranking model
_FEWEST_PLACES = 3  # for those flagged, however small the class
_CROWD_SHARE = 0.3
_NO_CROWD = 10  # students, whatever share of the class they are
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
            may_be_flagged = behind & ~_in_a_crowd(self.scores)
            self.threshold = _line_for_ranks(self.scores, may_be_flagged)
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


def _in_a_crowd(scores: np.ndarray) -> np.ndarray:
    """Find those who tie with too many others to act on, as when half a class has yet to start."""
    _, tie, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    return sizes[tie] > max(_CROWD_SHARE * len(scores), _NO_CROWD)


def _line_for_ranks(scores: np.ndarray, may_be_flagged: np.ndarray) -> float:
    """Draw the line under the class's worst fifth, but never under a score that is no worse than average.

    A place that would go to someone who may not be flagged goes to the next student who may.
    """
    places = max(_FEWEST_PLACES, round(_FLAGGED_SHARE * len(scores)))
    worst = np.concatenate([np.sort(scores)[-places:], np.sort(scores[may_be_flagged])[-places:]])
    return max(float(worst.min(initial=1.0)), WORSE_THAN_AVERAGE)
