"""Fitting a network, with early stopping."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.adamw import adamw

from services.core.learning import History
from services.core.progress import Progress
from services.tracing.devices import thread_pool, within_memory
from services.tracing.dkt import DKT
from services.tracing.evaluation import outcomes
from services.tracing.items import Neighbours, typical
from services.tracing.later import later_answers
from services.tracing.model import TracingModel
from services.tracing.network import Network
from services.tracing.replay import Windows, starter_logits

MIN_BATCHES = 8  # in an epoch, so that little data still gets enough steps
MASTERY_WEIGHT = 0.5  # of a later answer in the loss, beside the next
MIN_IMPROVEMENT = 1e-4  # in validation loss, for an epoch to count as the best


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    weight_decay: float
    batch_size: int = 32
    epochs: int = 100
    patience: int = 5
    members: int = 1  # DKT: its size is shared among this many, trained apart and averaged


def fit_network(
    model: TracingModel,
    network: Network,
    training: Sequence[History],
    validation: Sequence[History],
    neighbours: Neighbours,
    schedule: Schedule,
    progress: Progress,
) -> None:
    """Train `network` on top of the model's starter, and keep the weights of lowest validation loss."""
    training_set, validation_set = (
        _Examples(model, network, histories, neighbours) for histories in (training, validation)
    )
    members = [network]
    if schedule.members > 1:
        shape = replace(network.shape, size=network.shape.size // schedule.members)
        members = [DKT(model.vocabulary, shape) for _ in range(schedule.members)]
    seeds = torch.randint(2**62, (len(members),)).tolist()
    fits = [
        _fit(member.to(model.device), seed, training_set, validation_set, schedule)
        for member, seed in zip(members, seeds, strict=True)
    ]
    total, epoch = len(members) * schedule.epochs, 0
    with thread_pool(len(fits)) as pool:
        while fits:
            progress(model.kind, total - len(fits) * (schedule.epochs - epoch), total)
            fits, epoch = [*compress(fits, pool.map(next, fits))], epoch + 1
    if isinstance(network, DKT) and schedule.members > 1:
        network.load_ensemble(members)
    progress(model.kind, total, total)


def _fit(
    network: Network, seed: int, training_set: "_Examples", validation_set: "_Examples", schedule: Schedule
) -> Iterator[bool]:
    """Train one network until it stops improving. Yields after each epoch whether it goes on.

    A copy does the learning, and `network` follows the moving average of its weights over about an epoch.
    """
    windows = training_set.windows
    network.eval().requires_grad_(False)
    learner = copy.deepcopy(network).to(windows.answers.device).train().requires_grad_()
    learner.seed_dropout(torch.Generator(windows.answers.device).manual_seed(seed))
    take_step, shuffler = _adamw([*learner.parameters()], schedule), np.random.default_rng(seed)
    batch_size = min(schedule.batch_size, max(len(windows.lengths) // MIN_BATCHES, 1))
    answers_per_batch = batch_size * windows.lengths.mean()

    def find_gradients(rows: Sequence[int], size: int) -> None:
        learner.zero_grad()  # a pass that ran out of memory has left some of its own
        for start in range(0, len(rows), size):
            predicted = windows.forward(learner, np.array(rows[start : start + size]))
            (training_set.loss(*predicted) / answers_per_batch).backward()

    best_loss, best_epoch, best_weights = np.inf, 0, network.state_dict()
    for epoch in range(schedule.epochs):
        batches = _batches(windows.lengths, batch_size, shuffler)
        for rows in batches:
            within_memory(partial(find_gradients, rows), len(rows))
            take_step()
            for average, latest in zip(network.parameters(), learner.parameters(), strict=True):
                average.lerp_(latest.detach(), 1 / (1 + len(batches)))
        loss = validation_set.mean_loss(network)
        if loss < best_loss - MIN_IMPROVEMENT:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
        yield True
    network.load_state_dict(best_weights)
    yield False


def _adamw(parameters: list[torch.Tensor], schedule: Schedule) -> Callable[[], None]:
    """Make a function that clips the gradients and takes a step.

    The class `AdamW` would import torch's compiler, which takes as long as several epochs.
    """
    states = [
        (weights, torch.zeros_like(weights), torch.zeros_like(weights), weights.new_zeros(()))
        for weights in parameters
    ]
    options: dict[str, Any] = {"lr": schedule.learning_rate, "weight_decay": schedule.weight_decay}
    options |= {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}

    @torch.no_grad()
    def take_step() -> None:
        used = ((weights.grad, weights, *state) for weights, *state in states if weights.grad is not None)
        gradients, weights, means, squares, steps = map(list, zip(*used, strict=True))
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        adamw(weights, gradients, means, squares, [], steps, fused=True, **options)

    return take_step


class _Examples:
    """The labels to fit: each next answer and, where there is a starter, a later one for mastery."""

    def __init__(
        self, model: TracingModel, network: Network, histories: Sequence[History], neighbours: Neighbours
    ) -> None:
        correct = outcomes(histories)
        offsets, labels, weights, others = [np.zeros(len(correct))], [correct], [np.ones(len(correct))], []
        if model.starter:
            later = [(history, *found) for history in histories for found in later_answers(history)]
            places = np.array([place or 0 for *_, place in later])
            offsets = [starter_logits(model.starter, histories, neighbours, at) for at in (None, places)]
            labels.append(np.array([history[place or 0].correct for history, _, place in later]))
            weights.append(np.array([MASTERY_WEIGHT * (place is not None) for *_, place in later]))
            others = [typical(concept) for _, concept, _ in later]
        self.windows = Windows(model, histories, network.window, others)
        self._table = self.windows.responses.new_zeros(*self.windows.present.shape, 3, len(labels))
        self._table[self.windows.present] = self.windows.items.tensor(
            np.array([offsets, labels, weights]).transpose(2, 0, 1)
        )

    def loss(self, logits: torch.Tensor, place: torch.Tensor | tuple[torch.Tensor, slice]) -> torch.Tensor:
        offsets, labels, weights = self._table[place].unbind(-2)
        return binary_cross_entropy_with_logits(logits + offsets, labels, weights, reduction="sum")

    def mean_loss(self, network: Network) -> float:
        logits = self.windows.items.tensor(self.windows.logits(network))
        return self.loss(logits, self.windows.present).item() / len(logits)


def _batches(lengths: np.ndarray, size: int, shuffler: np.random.Generator) -> list[list[int]]:
    """Shuffle windows into batches of roughly equal length, which waste little on padding."""
    order = (lengths * shuffler.uniform(1, 1.5, len(lengths))).argsort().tolist()
    return [order[start : start + size] for start in shuffler.permutation(range(0, len(order), size))]
