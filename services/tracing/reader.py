"""The contract between a model's parts and the code that asks "what if" of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from services.tracing.items import PADDING, Items, Neighbours


@dataclass(frozen=True)
class AnswerBatch:
    """Histories, aligned so that the latest answer is in the last column."""

    items: Items
    answers: np.ndarray  # [histories, columns] item numbers
    responses: np.ndarray  # [histories, columns] booleans
    targets: np.ndarray  # [histories] the item that each is asked about
    target_count: int  # only item numbers under this are ever predicted
    neighbours: Neighbours


class Reader(ABC):
    """One part of a model, bound to a batch. Each method returns that part's logit for each row.

    `rows` picks histories from the batch, with repeats; `responses` is [rows, columns].
    Only `predict` is required. The rest give the same numbers, and parts override them for speed.
    """

    def __init__(self, batch: AnswerBatch) -> None:
        self.batch = batch
        self.tensor = batch.items.tensor

    @abstractmethod
    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        """Predict targets from any right-aligned sequences, differentiably in their responses."""

    def soft(self, rows: np.ndarray, responses: Tensor) -> Tensor:
        """Predict each row's target from fractional responses."""
        return self.predict(
            self.tensor(self.batch.answers[rows]), responses, self.tensor(self.batch.targets[rows])
        )

    def exact(self, rows: np.ndarray, responses: np.ndarray) -> Tensor:
        """Predict each row's target from binary responses."""
        return self.soft(rows, self.tensor(responses))

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        """Estimate what each answer adds to the logit by being right and not wrong: [rows, columns].

        The rows must be distinct. Later calls to `exact` are fastest near these responses.
        """
        with torch.enable_grad():
            soft = self.tensor(responses).requires_grad_()
            return torch.autograd.grad(self.soft(rows, soft).sum(), soft)[0]

    def extended(self, rows: np.ndarray, tails: np.ndarray, targets: np.ndarray) -> Tensor:
        """Predict `targets` after appending correct answers to the right-aligned items of `tails`."""
        answers = np.hstack([self.batch.answers[rows], tails])
        responses = np.hstack([self.batch.responses[rows], tails != PADDING])
        order = np.argsort(answers != PADDING, axis=1, kind="stable")
        answers, responses = (np.take_along_axis(part, order, axis=1) for part in (answers, responses))
        return self.predict(self.tensor(answers), self.tensor(responses), self.tensor(targets))
