"""What DKT, DKVMN and SAKT share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Items, Vocabulary
from services.tracing.reader import AnswerBatch, Reader

QUESTION_DROPOUT = 0.2  # questions are added after training, so training must meet unknown ones too


@dataclass(frozen=True)
class Shape:
    size: int
    window: int = 200  # the most answers that the network reads
    dropout: float = 0.2
    slots: int = 50  # DKVMN
    heads: int = 8  # SAKT
    blocks: int = 1  # SAKT


class Dropout(nn.Module):
    """Dropout that may have a generator of its own, so that networks can train at once and repeatably."""

    generator: torch.Generator | None = None

    def __init__(self, share: float, *, rescale: bool = True) -> None:
        super().__init__()
        self._share, self._scale = share, 1 / (1 - share) if rescale else 1

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        draws = torch.rand(values.shape, generator=self.generator, device=values.device)
        return values * draws.ge_(self._share).mul_(self._scale)


class Network(nn.Module, ABC):
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.window = shape.window
        self.dropout = Dropout(shape.dropout)

    def seed_dropout(self, generator: torch.Generator) -> None:
        for module in self.modules():
            if isinstance(module, Dropout):
                module.generator = generator

    @abstractmethod
    def forward(self, items: Items, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        """Predict each of `targets`, [histories, columns, any], from the answers in earlier columns."""

    @abstractmethod
    def reader(self, batch: AnswerBatch) -> Reader: ...

    @staticmethod
    @abstractmethod
    def from_pykt(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Convert pyKT's state dict into the fields of `Shape` and our state dict."""


class ItemEmbedding(nn.Module):
    """Embeds an item as the mean of its concepts' vectors plus its question's. Unknown ones add nothing."""

    def __init__(self, vocabulary: Vocabulary, size: int, scale: float) -> None:
        super().__init__()
        self.concepts = nn.Parameter(torch.randn(len(vocabulary.concepts), size) * scale)
        self.questions = nn.Parameter(torch.zeros(len(vocabulary.questions), size))
        self.forget_questions = Dropout(QUESTION_DROPOUT, rescale=False)

    def forward(self, items: Items) -> Tensor:
        shares, rows = items.shares * (items.concepts > 0), (items.concepts - 1).clamp(min=0)
        item, place = shares.nonzero().T
        parts = look_up(self.concepts, rows[item, place]) * shares[item, place, None]
        vectors = parts.new_zeros(len(rows), parts.shape[1]).index_add(0, item, parts)
        if len(self.questions):
            known = self.forget_questions((items.questions > 0).to(vectors.dtype))
            question_vectors = look_up(self.questions, (items.questions - 1).clamp(min=0))
            vectors = torch.addcmul(vectors, question_vectors, known[:, None])
        return vectors


def look_up(table: Tensor, rows: Tensor) -> Tensor:
    """Index a table, with a gradient that a CPU finds faster than that of `embedding`."""
    return table.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def mix(table: Tensor, answers: Tensor, responses: Tensor) -> Tensor:
    """Embed each answer as (1 - r)·wrong + r·right, from a table whose rows are [wrong, right]."""
    wrong, right = look_up(table, answers).chunk(2, dim=-1)
    return torch.lerp(wrong, right, responses[..., None])


def left_aligned(answers: Tensor, responses: Tensor, window: int) -> tuple[Tensor, Tensor, Tensor]:
    """Move the last `window` of right-aligned answers and responses to the left, and count them."""
    answers, responses = answers[:, -window:], responses[:, -window:]
    lengths, width = (answers != PADDING).sum(dim=1), answers.shape[1]
    columns = (torch.arange(width, device=answers.device) - lengths[:, None]) % width
    return answers.gather(1, columns), responses.gather(1, columns), lengths


def pair_outcomes(table: Tensor) -> Tensor:
    """Put each concept's wrong and right rows side by side, as `mix` wants. pyKT stacks them."""
    return torch.cat(table.chunk(2), dim=1)


def renamed(state: dict[str, Tensor], prefixes: dict[str, str]) -> dict[str, Tensor]:
    """Keep the weights whose names start with one of `prefixes`, with that prefix replaced."""
    return {
        ours + name.removeprefix(theirs): weights
        for name, weights in state.items()
        for theirs, ours in prefixes.items()
        if name.startswith(theirs)
    }
