"""Scoring a model's predictions of every answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from services.core.learning import History
from services.tracing.devices import one_thread
from services.tracing.items import Neighbours
from services.tracing.model import TracingModel
from services.tracing.replay import Windows, starter_logits

CALIBRATION_BINS = 10
RANKS = 200  # quantiles of the logits, for the interval of the AUC
RESAMPLES = 1000
MIN_STUDENTS = 5  # for an interval


@one_thread()
def predict_answers(model: TracingModel, histories: Sequence[History], neighbours: Neighbours) -> np.ndarray:
    """Predict every answer from those before it, and return the logits joined in order.

    A network starts afresh at each of its windows.
    """
    logits = np.zeros(sum(map(len, histories)))
    if model.starter:
        logits += starter_logits(model.starter, histories, neighbours)
    if model.network:
        logits += Windows(model, histories, model.network.window).logits(model.network)[:, 0]
    return logits


def outcomes(histories: Sequence[History]) -> np.ndarray:
    """List whether each answer was right, in the order of `predict_answers`."""
    return np.array([answer.correct for history in histories for answer in history])


def score(correct: np.ndarray, logits: np.ndarray) -> dict[str, Any]:
    """Measure AUC (None if every outcome is alike), accuracy, log loss, and calibration in ten bins."""
    predicted, observed = (torch.as_tensor(part, dtype=torch.float64) for part in (logits, correct))
    chances = predicted.sigmoid().numpy()
    # scikit-learn would take longer to import than a large course takes to score.
    ranks = np.unique(chances, return_inverse=True)[1]
    aucs = _aucs(*(np.bincount(ranks, marks)[None] for marks in (1 - correct, correct)))
    bins = np.minimum((chances * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    calibration = [
        {
            "predicted": float(chances[in_bin].mean()),
            "observed": float(correct[in_bin].mean()),
            "answers": int(in_bin.sum()),
        }
        for in_bin in (bins == number for number in np.unique(bins))
    ]
    gaps = sum(abs(row["predicted"] - row["observed"]) * row["answers"] for row in calibration)
    return {
        "auc": aucs.item() if len(aucs) else None,
        "accuracy": float(((chances > 0.5) == correct).mean()),
        "log_loss": binary_cross_entropy_with_logits(predicted, observed).item(),
        "calibration_error": gaps / len(correct),
        "calibration": calibration,
        "answers": len(correct),
    }


def auc_interval(correct: np.ndarray, logits: np.ndarray, students: np.ndarray) -> list[float] | None:
    """Bootstrap the AUC's 95% interval over students, or return None if they are too few.

    `students` holds each answer's student, numbered from 0.
    """
    count = students.max() + 1
    if count < MIN_STUDENTS:
        return None
    # Counting each student's answers by rank makes every resample one product.
    ranks = np.searchsorted(np.quantile(logits, np.arange(1, RANKS) / RANKS), logits)
    tallies = np.zeros((2, count, RANKS))
    np.add.at(tallies, (correct.astype(int), students, ranks), 1)
    wrong, right = np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES) @ tallies
    aucs = _aucs(wrong, right)
    return np.quantile(aucs, [0.025, 0.975]).tolist() if len(aucs) else None


def _aucs(wrong: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Find the AUC of each sample that has both outcomes, from its counts by rank: [samples, ranks]."""
    concordant = (right * (wrong.cumsum(axis=1) - wrong / 2)).sum(axis=1)
    pairs = right.sum(axis=1) * wrong.sum(axis=1)
    return concordant[pairs > 0] / pairs[pairs > 0]
