"""Predicting every answer of some histories from those before it, with the starter or a network."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from services.core.learning import History
from services.tracing.devices import in_batches, one_thread
from services.tracing.items import PADDING, Item, Items, Neighbours
from services.tracing.model import TracingModel
from services.tracing.network import Network
from services.tracing.reader import AnswerBatch
from services.tracing.starter import WINDOW, Starter, StarterReader

BATCH_SIZE = 64
MAX_GROUP_ITEMS, MAX_GROUP_HISTORIES = 3000, 512
ANSWERS_AT_A_TIME = 1024


@one_thread()
def starter_logits(
    starter: Starter, histories: Sequence[History], neighbours: Neighbours, asked: np.ndarray | None = None
) -> np.ndarray:
    """Predict every answer with the starter, or with `asked` the answers that `replay_starter` names."""
    return replay_starter(StarterReader.predict, starter, histories, neighbours, asked).numpy()


def replay_starter(
    read: Callable[[StarterReader, Tensor, Tensor, Tensor], Tensor],
    starter: Starter,
    histories: Sequence[History],
    neighbours: Neighbours,
    asked: np.ndarray | None = None,
) -> Tensor:
    """Call `read` for every answer, with the answers and responses before it and its item, and join the rows.

    `asked` holds, for every answer in order, the position in its history of one to predict in its place.
    """
    starter = copy.deepcopy(starter).cpu()  # a GPU would spend its time starting these small steps
    done, results = 0, []
    for group in _in_groups(filter(len, histories)):
        items = Items((answer[:2] for h in group for answer in h), starter.vocabulary, starter.weights)
        answers, responses = items.encode(group, right_aligned=False)
        reader = starter.reader(
            AnswerBatch(items, answers, responses, answers[:, 0], len(items.keys), neighbours)
        )
        before, outcomes = (
            items.tensor(np.pad(part, ((0, 0), (WINDOW, 0)))).unfold(1, WINDOW, 1)
            for part in (answers, responses)
        )
        rows, positions = np.nonzero(answers != PADDING)
        targets = answers[rows, positions if asked is None else asked[done : done + len(rows)]]
        done += len(rows)
        order, parts = np.argsort(positions, kind="stable"), []  # like positions together, to pad little
        for chosen in np.array_split(order, -(-len(order) // ANSWERS_AT_A_TIME)):
            at = items.tensor(rows[chosen]), items.tensor(positions[chosen])
            recent = slice(-1 - positions[chosen[-1]], None)
            inputs = before[..., recent][at], outcomes[..., recent][at], items.tensor(targets[chosen])
            parts.append(read(reader, *inputs))
        results.append(torch.cat(parts)[np.argsort(order)])
    return torch.cat(results)


def _in_groups(histories: Iterable[History]) -> Iterator[list[History]]:
    """Group consecutive histories that have few enough items for one table of their overlaps."""
    group: list[History] = []
    items: set[Item] = set()
    for history in histories:
        items.update(own := {answer[:2] for answer in history})
        if group and (len(items) > MAX_GROUP_ITEMS or len(group) == MAX_GROUP_HISTORIES):
            yield group
            group, items = [], own
        group.append(history)
    if group:
        yield group


class Windows:
    """Histories cut into windows, left-aligned on the model's device.

    The targets are each answer and, if given, one of `others` beside it.
    """

    def __init__(
        self, model: TracingModel, histories: Sequence[History], size: int, others: Sequence[Item] = ()
    ) -> None:
        windows = [
            history[start : start + size] for history in histories for start in range(0, len(history), size)
        ]
        self.items: Items = model.items(
            chain((answer[:2] for history in histories for answer in history), others)
        )
        answers, responses = self.items.encode(windows, right_aligned=False)
        self.lengths = np.array([len(window) for window in windows])
        self.answers, self.responses = self.items.tensor(answers), self.items.tensor(responses)
        self.present = self.answers > 0
        self._targets = self.answers[..., None].repeat(1, 1, 2 if others else 1)
        if others:
            self._targets[self.present, 1] = self.items.tensor(
                np.array([self.items.numbers[item] for item in others])
            )

    def forward(self, network: Network, rows: np.ndarray) -> tuple[Tensor, tuple[Tensor, slice]]:
        """Predict these windows, and say where in the tensors their logits belong."""
        place = self.items.tensor(rows), slice(self.lengths[rows].max())
        return network(self.items, self.answers[place], self.responses[place], self._targets[place]), place

    def logits(self, network: Network) -> np.ndarray:
        """Predict every window without gradients: [answers, targets]."""
        logits = self.responses.new_zeros(self._targets.shape)

        def fill(rows: Sequence[int]) -> Sequence[int]:
            predicted, place = self.forward(network, np.array(rows))
            logits[place] = predicted
            return rows

        with torch.no_grad():
            in_batches(fill, np.argsort(self.lengths).tolist(), BATCH_SIZE)
        return logits[self.present].cpu().numpy()
