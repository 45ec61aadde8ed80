"""Fitting a network, with early stopping."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from services.core.learning import History
from services.core.progress import Progress
from services.tracing.devices import in_batches
from services.tracing.evaluation import Windows, starter_logits
from services.tracing.items import Neighbours
from services.tracing.model import TracingModel
from services.tracing.network import Network

LEAST_BATCHES = 8  # in an epoch, so that little data still gets enough steps


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    weight_decay: float
    batch_size: int = 32
    epochs: int = 100
    patience: int = 5
    averaged_epochs: float = 1  # the weights kept are a moving average over about this long


def fit_network(
    model: TracingModel,
    network: Network,
    training: Sequence[History],
    validation: Sequence[History],
    neighbours: Neighbours,
    schedule: Schedule,
    progress: Progress,
) -> None:
    """Leaves `network` with the weights of lowest validation loss, on top of the model's starter."""
    (windows, offsets), (checks, check_offsets) = (
        _windows_and_offsets(model, network, histories, neighbours) for histories in (training, validation)
    )
    learner = copy.deepcopy(network).to(model.device).train().requires_grad_()
    optimiser = torch.optim.AdamW(
        learner.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    batch_size = min(schedule.batch_size, max(len(windows.lengths) // LEAST_BATCHES, 1))
    typical_answers = batch_size * windows.lengths.mean()

    def accumulate(rows: Sequence[int]) -> Sequence[int]:
        logits, place = windows.forward(learner, np.array(rows))
        loss = binary_cross_entropy_with_logits(
            logits + offsets[place], windows.responses[place], windows.present[place], reduction="sum"
        )
        (loss / typical_answers).backward()
        return rows

    best_loss, best_epoch, best_weights = np.inf, 0, network.state_dict()
    for epoch in range(schedule.epochs):
        progress(model.kind, epoch, schedule.epochs)
        batches = _batches(windows.lengths, batch_size)
        for rows in batches:
            optimiser.zero_grad()
            in_batches(accumulate, rows, len(rows))
            torch.nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
            optimiser.step()
            for average, latest in zip(network.parameters(), learner.parameters(), strict=True):
                average.lerp_(latest.detach(), 1 / (1 + len(batches) * schedule.averaged_epochs))
        logits = checks.items.tensor(checks.logits(network)) + check_offsets[checks.present]
        loss = binary_cross_entropy_with_logits(logits, checks.responses[checks.present]).item()
        if loss < best_loss - 1e-4:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
    network.load_state_dict(best_weights)
    progress(model.kind, schedule.epochs, schedule.epochs)


def _windows_and_offsets(
    model: TracingModel, network: Network, histories: Sequence[History], neighbours: Neighbours
) -> tuple[Windows, torch.Tensor]:
    windows = Windows(model, histories, network.window)
    offsets = torch.zeros_like(windows.responses)
    if model.starter:
        offsets[windows.present] = windows.items.tensor(starter_logits(model.starter, histories, neighbours))
    return windows, offsets


def _batches(lengths: np.ndarray, size: int) -> list[list[int]]:
    """Shuffled batches of windows of roughly equal length, which waste little on padding."""
    jittered = torch.as_tensor(lengths) * (1 + 0.5 * torch.rand(len(lengths)))
    batches = jittered.argsort().split(size)
    return [batches[number].tolist() for number in torch.randperm(len(batches))]
