"""Fitting the starter. Priors keep it near its preset weights until the data says otherwise."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from services.core.learning import History
from services.tracing.devices import one_thread
from services.tracing.evaluation import outcomes
from services.tracing.items import Items, Neighbours, typical
from services.tracing.later import first_attempts
from services.tracing.replay import replay_starter
from services.tracing.starter import PRESET_EASINESS, Starter, StarterReader

# Standard deviations of the priors.
CONCEPT_SPREAD = 0.5
QUESTION_SPREAD = 0.8
WEIGHT_SPREAD = 0.5  # of the logarithm of a weight


@one_thread()
def fit_starter(starter: Starter, histories: Sequence[History], neighbours: Neighbours) -> None:
    """Fit the starter's easiness and weights in place.

    The features rest on the easiness of each item alone, so that is fitted first, and then everything
    together.
    """
    preset = starter.weights.cpu().double()
    items = Items((answer[:2] for history in histories for answer in history), starter.vocabulary, preset)
    asked = torch.tensor([items.numbers[answer[:2]] for history in histories for answer in history])
    counts = torch.bincount(asked, minlength=len(items.keys)).double()
    first = torch.tensor([first for history in histories for first in first_attempts(history)])
    firsts = torch.bincount(asked[first], minlength=len(items.keys)).double()
    vocabulary = starter.vocabulary
    typical_rows = [vocabulary.question_rows[typical(concept)[0]] for concept in vocabulary.concepts]
    correct = torch.tensor(outcomes(histories)).double()
    rows, shares, questions = items.concepts, items.shares, items.questions
    sizes = [1, len(starter.concept_easiness), len(starter.question_easiness), len(preset)]

    def unpack(standardised: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        overall, concept, question, weight = standardised.split(sizes)
        easiness = PRESET_EASINESS + overall + CONCEPT_SPREAD * (concept[rows] * shares).sum(dim=1)
        easiness = easiness + QUESTION_SPREAD * question[questions] * (questions > 0)
        weights = torch.cat([preset[:-1] * (WEIGHT_SPREAD * weight[:-1]).exp(), weight[-1:]])
        return PRESET_EASINESS + overall, easiness, weights

    def fit(column: int, features: Tensor) -> None:
        def loss(standardised: Tensor) -> Tensor:
            _, easiness, weights = unpack(standardised)
            logits = easiness.index_select(0, asked) + features @ weights
            log_loss = binary_cross_entropy_with_logits(logits, correct, reduction="sum")
            return log_loss + standardised.square().sum() / 2

        on_concept = _sums(rows, shares.square() * counts[:, None] * CONCEPT_SPREAD**2, sizes[1])
        on_question = _sums(questions, counts * QUESTION_SPREAD**2, sizes[2])
        on_weight = features.square().sum(dim=0) * WEIGHT_SPREAD**4
        curvature = 1 + 0.2 * torch.cat([counts.sum()[None], on_concept, on_question, on_weight])
        overall, easiness, weights = unpack(_minimise(loss, curvature))
        # A concept is as easy as its questions are on average. Retries would overweight the hard ones.
        item_weights = shares * firsts[:, None]
        mean_easiness = (_sums(rows, item_weights * easiness[:, None], sizes[1]) + overall) / (
            _sums(rows, item_weights, sizes[1]) + 1
        )
        starter.concept_easiness[:, column] = mean_easiness
        answers = _sums(questions, counts, sizes[2]).clamp(min=1)
        starter.question_easiness[:, column] = _sums(questions, counts * easiness, sizes[2]) / answers
        starter.question_easiness[typical_rows, column] = starter.concept_easiness[1:, column]
        starter.weights[:] = weights

    fit(0, torch.zeros(len(asked), len(preset), dtype=torch.float64))
    fit(1, replay_starter(StarterReader.features, starter, histories, neighbours).double())


def _sums(rows: Tensor, values: Tensor, size: int) -> Tensor:
    return torch.bincount(rows.flatten(), values.flatten(), minlength=size)


def _minimise(loss: Callable[[Tensor], Tensor], curvature: Tensor) -> Tensor:
    """Minimise `loss` by L-BFGS, scaling each parameter by a guess at its curvature to converge sooner."""
    scale = curvature.rsqrt()

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = torch.tensor(point, requires_grad=True)
        value = loss(scaled * scale)
        return value.item(), torch.autograd.grad(value, scaled)[0].numpy()

    # SciPy's, since torch's optimisers take longer to import than this takes to run.
    found = minimize(evaluate, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"ftol": 1e-8})
    return torch.tensor(found.x) * scale
