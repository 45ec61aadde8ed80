"""A tracing model: the starter, a network, or a network that corrects the starter."""

import copy
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from services.core.learning import History, Link
from services.tracing.dkt import DKT
from services.tracing.dkvmn import DKVMN
from services.tracing.items import PADDING, Item, Items, Neighbours, Vocabulary
from services.tracing.network import Network, Shape
from services.tracing.reader import AnswerBatch
from services.tracing.sakt import SAKT
from services.tracing.starter import Starter

NETWORKS: dict[str, type[Network]] = {"dkt": DKT, "dkvmn": DKVMN, "sakt": SAKT}
KINDS = ("starter", *NETWORKS)
BATCH_SIZE = 100
GPU_FACTOR = 8  # a GPU takes batches this many times as large
STATE_LIMIT = 2**26  # how many numbers of a DKVMN's memory one batch may hold


class TracingModel(nn.Module):
    """Predicts answers by adding the logits of a starter and a network. Either may be absent.

    The paper's models are a network with no starter.
    """

    def __init__(
        self,
        kind: str,
        vocabulary: Vocabulary,
        shape: Shape | None = None,
        *,
        with_starter: bool = True,
        inferred_links: Iterable[Link] = (),
    ) -> None:
        super().__init__()
        self.kind = kind
        self.vocabulary = vocabulary
        self.inferred_links = tuple(inferred_links)
        self.starter = Starter(vocabulary) if with_starter else None
        self.network = NETWORKS[kind](vocabulary, shape) if shape else None
        self.eval().requires_grad_(False)

    @property
    def parts(self) -> list[Starter | Network]:
        return [part for part in (self.starter, self.network) if part is not None]

    @property
    def window(self) -> int:
        """How many of the latest answers the model reads."""
        return max(part.window for part in self.parts)

    @property
    def batch_size(self) -> int:
        """How many histories to probe at once. Fewer for a large DKVMN, whose every state is kept."""
        size = BATCH_SIZE
        if isinstance(self.network, DKVMN):
            numbers_per_history = self.network.initial.numel() * self.network.window
            size = min(max(STATE_LIMIT // numbers_per_history, 1), size)
        return size if self.device.type == "cpu" else size * GPU_FACTOR

    @property
    def device(self) -> torch.device:
        return self._any_weights().device

    def in_double_precision(self) -> "TracingModel":
        """Copy the model in double precision, so that rounded results are the same in any batch."""
        return copy.deepcopy(self).double().to(self.device)

    def items(self, items: Iterable[Item]) -> Items:
        by_question = bool(self.starter or self.vocabulary.questions)
        return Items(items, self.vocabulary, self._any_weights(), by_question=by_question)

    def _any_weights(self) -> Tensor:
        return next(chain(self.parameters(), self.buffers()))


class Probe:
    """Asks a model "what if" about a batch of histories. Every result is a logit.

    Histories are cut to the model's window and right-aligned in `responses`, [histories, columns].
    Each has one target; `others` are further targets, and `practice` the items that may be appended.
    """

    def __init__(
        self,
        model: TracingModel,
        histories: Sequence[History],
        targets: Sequence[Item],
        neighbours: Neighbours,
        *,
        others: Iterable[Item] = (),
        practice: Iterable[Item] = (),
    ) -> None:
        # A student's several needs bring the same history, which is encoded once.
        histories = list(histories)  # which keeps each alive, and so its id its own
        recent = {id(history): history[-model.window :] for history in histories}
        asked = dict.fromkeys(chain(targets, others))
        items = model.items(
            chain(asked, practice, (answer[:2] for history in recent.values() for answer in history))
        )
        row_of = {key: row for row, key in enumerate(recent)}
        rows = [row_of[id(history)] for history in histories]
        answers, self.responses = (
            part[rows] for part in items.encode([*recent.values()], right_aligned=True)
        )
        self.answered = answers != PADDING
        self.tensor = items.tensor
        self._numbers = items.numbers
        self._targets = np.array([items.numbers[target] for target in targets])
        target_count = 1 + max(items.numbers[item] for item in asked)
        batch = AnswerBatch(items, answers, self.responses, self._targets, target_count, neighbours)
        self._readers = [part.reader(batch) for part in model.parts]

    def soft(self, rows: np.ndarray, responses: Tensor) -> Tensor:
        """Predict each row's target from fractional responses, differentiably."""
        return torch.stack([reader.soft(rows, responses) for reader in self._readers]).sum(dim=0)

    def exact(self, rows: np.ndarray, responses: np.ndarray) -> np.ndarray:
        """Predict each row's target from binary responses."""
        return _total(reader.exact(rows, responses) for reader in self._readers)

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Estimate what each answer adds to the logit by being right and not wrong.

        The rows must be distinct. A model may save time by leaving out all but each row's last `depths`
        answers.
        """
        return _total(reader.gains(rows, responses, depths) for reader in self._readers)

    def extended(
        self, rows: np.ndarray, tails: Sequence[Sequence[Item]], targets: Sequence[Item] | None = None
    ) -> np.ndarray:
        """Predict each row's target after appending correct answers to its tail of items."""
        numbers = np.full((len(tails), max(map(len, tails))), PADDING)
        for row, tail in enumerate(tails):
            if tail:
                numbers[row, -len(tail) :] = [self._numbers[item] for item in tail]
        asked = (
            self._targets[rows] if targets is None else np.array([self._numbers[item] for item in targets])
        )
        return _total(reader.extended(rows, numbers, asked) for reader in self._readers)


def preset_model() -> TracingModel:
    """Make the starter with preset weights, which works for any concepts from the first answer."""
    return TracingModel("starter", Vocabulary())


def _total(logits: Iterable[Tensor]) -> np.ndarray:
    # Sums differ in their last bits with the shape of the batch; rounding keeps ties as ties.
    return sum(part.cpu().numpy().astype(float) for part in logits).round(7)  # type: ignore[union-attr]
