"""Dynamic Key-Value Memory Networks (Zhang et al., 2017): each answer erases from and adds to a memory."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Items, Vocabulary
from services.tracing.network import ItemEmbedding, Network, Shape, mix, pair_outcomes, renamed
from services.tracing.reader import AnswerBatch
from services.tracing.recurrent import RecurrentReader


class DKVMN(Network):
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        super().__init__(vocabulary, shape)
        self.key = ItemEmbedding(vocabulary, shape.size, scale=1)
        self.answer = ItemEmbedding(vocabulary, 2 * shape.size, scale=0.5)
        self.slot_keys = nn.Parameter(nn.init.kaiming_normal_(torch.empty(shape.slots, shape.size)))
        self.initial = nn.Parameter(nn.init.kaiming_normal_(torch.empty(shape.slots, shape.size)))
        self.erase = nn.Linear(shape.size, shape.size)
        self.add = nn.Linear(shape.size, shape.size)
        self.summary = nn.Linear(2 * shape.size, shape.size)
        self.output = nn.Linear(shape.size, 1)

    def forward(self, items: Items, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        table = self.key(items)
        addresses = self.address(table)
        queries, weights = (nn.functional.embedding(part, addresses) for part in (targets, answers))
        erased, added = self.write(mix(self.answer(items), answers, responses))
        memory, reads = self.initial.expand(len(answers), -1, -1), []
        for query, weight, erase, add in zip(
            queries.unbind(1), *(part[:, :, None].unbind(1) for part in (weights, erased, added)), strict=True
        ):
            reads.append(_read_slots(query, memory[:, None]))
            memory = torch.addcmul(memory, weight.mT, torch.addcmul(add, memory, erase, value=-1))
        return self.read_out(torch.stack(reads, dim=1), nn.functional.embedding(targets, table))

    def address(self, keys: Tensor) -> Tensor:
        """Weigh the memory's slots for each key: the paper's correlation weights."""
        return (keys @ self.slot_keys.T).softmax(dim=-1)

    def write(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Compute the erase vector and the add vector of each answer."""
        return self.erase(values).sigmoid(), self.add(values).tanh()

    def read_out(self, read: Tensor, keys: Tensor) -> Tensor:
        """Turn what was read from the memory, and the target's key, into a logit."""
        return self.output(self.dropout(self.summary(torch.cat([read, keys], dim=-1)).tanh()))[..., 0]

    def reader(self, batch: AnswerBatch) -> "DKVMNReader":
        return DKVMNReader(self, batch)

    @staticmethod
    def from_pykt(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        slots, size = state["Mk"].shape
        layers = {"e_layer.": "erase.", "a_layer.": "add.", "f_layer.": "summary.", "p_layer.": "output."}
        return {"size": size, "slots": slots}, {
            "key.concepts": state["k_emb_layer.weight"],
            "answer.concepts": pair_outcomes(state["v_emb_layer.weight"]),
            **renamed(state, {"Mk": "slot_keys", "Mv0": "initial", **layers}),
        }


class DKVMNReader(RecurrentReader):
    """Runs a DKVMN step by step, with the value memory, [slots, size], as its state."""

    def __init__(self, network: DKVMN, batch: AnswerBatch) -> None:
        super().__init__(batch, network.window, network.initial)
        self._network = network
        self._keys, self._embedded = network.key(batch.items), network.answer(batch.items)
        self._weights = network.address(self._keys)
        self._weights[PADDING] = 0

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        answers, responses = answers[:, -self._network.window :], responses[:, -self._network.window :]
        # Latest answer first: a write survives by the product of what each later answer does not erase.
        answers, responses = answers.flip(1), responses.flip(1)
        erased, added = self._network.write(mix(self._embedded, answers, responses))
        weights, read_weights = self._weights[answers], self._weights[targets]
        not_erased = torch.addcmul(erased.new_ones(()), weights[..., None], erased[:, :, None], value=-1)
        retained = not_erased.cumprod(dim=1)
        overlap = weights * read_weights[:, None]
        older = (_read_slots(overlap[:, 1:], retained[:, :-1]) * added[:, 1:]).sum(dim=1)
        initial = _read_slots(read_weights, retained[:, -1] * self._network.initial)
        latest = overlap[:, 0].sum(dim=1, keepdim=True) * added[:, 0]
        return self._network.read_out(latest + older + initial, self._keys[targets])

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        """Estimate each answer's gain from its exact effect on the final memory.

        The memory is linear in each write, so only the last layer is approximated.
        """
        self._store_states_for(rows, responses)
        index, targets = self.tensor(rows), self.tensor(self.batch.targets[rows])
        with torch.enable_grad():
            memory = self._states[-1, index].requires_grad_()
            (gradient,) = torch.autograd.grad(self._read(memory, targets).sum(), memory)
        weights, erased, added = self._writes
        tokens = self.tensor(self._tokens[rows].T.copy())
        gains = gradient.new_zeros(self._width, len(rows))
        states, gradient, work, index, tokens = map(
            self._native, (self._states, gradient, gains, index, tokens)
        )
        right, wrong = tokens | 1, tokens & ~1
        weight, erase = weights[tokens], erased[tokens]
        more_erased, more_added = erased[right] - erased[wrong], added[right] - added[wrong]
        for column in range(self._width - 1, -1, -1):
            written = gradient * weight[column]
            change = more_added[column] - states[column, index] * more_erased[column]
            work[column] = (written * change).sum((1, 2))
            written *= erase[column]
            gradient -= written
        return self._widened(gains.T)

    @cached_property
    def _writes(self) -> tuple[Any, Any, Any]:
        """Compute each token's slot weights, erase vector and add vector, shaped to broadcast."""
        erased, added = self._network.write(self._embedded.view(2 * len(self._keys), 1, -1))
        weights = self._weights.repeat_interleave(2, dim=0)[..., None]
        return self._native(weights), self._native(erased), self._native(added)

    def _advance(self, state: Any, tokens: Any) -> Iterator[None]:
        weights, erased, added = self._writes
        for step in tokens:
            change = state * erased[step]
            change -= added[step]
            change *= weights[step]
            state -= change
            yield

    def _read(self, state: Tensor, targets: Tensor) -> Tensor:
        return self._network.read_out(_read_slots(self._weights[targets], state), self._keys[targets])


def _read_slots(weights: Tensor, memory: Tensor) -> Tensor:
    """Sum the slots of `memory`, [..., slots, size], by their weights, [..., slots].

    As a matrix product, its gradient would be a `bmm` with an inner size of one. On CUDA torch gives those
    to Triton, which needs a C compiler.
    """
    return (weights[..., None] * memory).sum(dim=-2)
