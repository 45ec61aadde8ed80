"""Deep Knowledge Tracing (Piech et al., 2015): an LSTM over the answers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Items, Vocabulary
from services.tracing.network import ItemEmbedding, Network, Shape, left_aligned, mix, pair_outcomes, renamed
from services.tracing.reader import AnswerBatch
from services.tracing.recurrent import RecurrentReader


class DKT(Network):
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        super().__init__(vocabulary, shape)
        self.answer = ItemEmbedding(vocabulary, 2 * shape.size, scale=0.5)
        self.lstm = nn.LSTM(shape.size, shape.size, batch_first=True)
        self.readout = ItemEmbedding(vocabulary, shape.size + 1, scale=0.03)  # weights, then a bias

    def forward(self, items: Items, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        hidden = self.hidden(mix(self.answer(items), answers, responses))[:, :-1, None]
        return _read_out(self.dropout(hidden), nn.functional.embedding(targets, self.readout(items)))

    def hidden(self, inputs: Tensor) -> Tensor:
        """The hidden state before each input, and after the last."""
        return nn.functional.pad(self.lstm(inputs)[0], (0, 0, 1, 0))

    def train(self, mode: bool = True) -> "DKT":
        super().train(mode)
        self.lstm.train()  # cuDNN refuses a backward pass in eval mode, and this LSTM has no dropout
        return self

    def reader(self, batch: AnswerBatch) -> "DKTReader":
        return DKTReader(self, batch)

    def become_mean_of(self, members: Sequence[Network]) -> None:
        """Lays narrower DKTs side by side, so that an ensemble is read in one pass of one LSTM."""
        states, joined = [member.state_dict() for member in members], {}
        for name in self.state_dict():
            parts = [state[name] for state in states]
            if name.startswith("readout"):
                bias = torch.stack([part[:, -1:] for part in parts]).sum(dim=0)
                joined[name] = torch.cat([*(part[:, :-1] for part in parts), bias], dim=1) / len(members)
            elif name.startswith("answer"):  # wrong, then right
                joined[name] = torch.cat([part.unflatten(1, (2, -1)) for part in parts], dim=2).flatten(1)
            else:
                gates = zip(*(part.chunk(4) for part in parts), strict=True)
                joined[name] = torch.cat(
                    [torch.block_diag(*g) if "weight" in name else torch.cat(g) for g in gates]
                )
        self.load_state_dict(joined)

    @staticmethod
    def from_pykt(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {"size": state["out_layer.weight"].shape[1]}, {
            "answer.concepts": pair_outcomes(state["interaction_emb.weight"]),
            "readout.concepts": torch.column_stack([state["out_layer.weight"], state["out_layer.bias"]]),
            **renamed(state, {"lstm_layer.": "lstm."}),
        }


class DKTReader(RecurrentReader):
    """The state is [hidden, cell]. Gates are in torch's order: input, forget, candidate, output."""

    def __init__(self, network: DKT, batch: AnswerBatch) -> None:
        self._network, self._size = network, network.shape.size
        self._embedded, self._readout = network.answer(batch.items), network.readout(batch.items)
        super().__init__(batch, network.window, self._readout.new_zeros(2, self._size))
        self._block = (
            1 << 16 if self._readout.is_cuda else 96
        )  # answers at a time, to stay in the CPU's cache

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        answers, responses, lengths = left_aligned(answers, responses, self._network.window)
        hidden = self._network.hidden(mix(self._embedded, answers, responses))
        last = hidden[torch.arange(len(hidden), device=hidden.device), lengths]
        return _read_out(last, self._readout[targets])

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        """Back-propagates to each state, then takes the exact change that the other response makes to it.

        The gradient at the input is a poorer guide, since one flip moves the gates far.
        """
        self._rebase(rows, responses)
        starts = self._width - np.minimum(depths, (self._answers[rows] != PADDING).sum(axis=1))
        order = np.argsort(starts, kind="stable")
        index, tokens = self.tensor(rows[order]), self.tensor(self._tokens[rows[order]].T.copy())
        pull = self._readout.new_zeros(len(rows), 2, self._size)
        pull[:, 0] = self._readout[self.tensor(self.batch.targets[rows[order]]), :-1]
        changes = pull.new_zeros(self._width, len(rows))
        end = self._width
        while count := int((starts < end).sum()):
            start = max(end - max(self._block // count, 1), starts.min())
            states = self._states[start : end + 1, index[:count]]
            changes[start:end, :count] = self._pull_back(pull[:count], states, tokens[start:end, :count])
            end = start
        gains = (changes * (1 - 2 * (tokens & 1))).T[self.tensor(np.argsort(order))]
        return self._widened(gains * self.tensor(np.arange(self._width) >= starts[:, None]))

    def _pull_back(self, pull: Tensor, states: Tensor, tokens: Tensor) -> Tensor:
        """Moves the logit's gradient `pull` back over these answers, and gives each change's effect."""
        inputs, recurrent = map(torch.as_tensor, self._cell)
        before, after = states[:-1], states[1:]
        both = inputs[torch.stack([tokens, tokens ^ 1])].add_(before[:, :, 0] @ recurrent).neg_().sigmoid_()
        admit, keep, candidate, emit = both.chunk(4, dim=3)
        candidate = 2 * candidate - 1
        cells = torch.addcmul(keep * before[:, :, 1], admit, candidate)
        squashed = cells.tanh()
        slopes = torch.cat([candidate[0], before[:, :, 1], 2 * admit[0], squashed[0]], dim=2)
        slopes *= torch.addcmul(-both[0], both[0], both[0])
        through, pulls = emit[0] * (1 - squashed[0].square()), torch.empty_like(after)
        parts = (pull, pulls, slopes.unflatten(2, (4, -1)), through, keep[0])
        work, trail, slopes, through, kept = map(self._native, parts)
        hidden, cell, backwards = work[:, 0], work[:, 1], self._cell[1].T
        operands, product = slopes.reshape(*tokens.shape, -1), _by_rows(hidden)
        into_cell, into_hidden, spread = slopes[:, :, :3], slopes[:, :, 3], cell[:, None]
        for column in range(len(tokens) - 1, -1, -1):
            trail[column] = work
            cell += hidden * through[column]
            into_cell[column] *= spread
            into_hidden[column] *= hidden
            product[:] = _by_rows(operands[column]) @ backwards
            cell *= kept[column]
        return (pulls * (torch.stack([emit[1] * squashed[1], cells[1]], dim=2) - after)).sum(dim=(2, 3))

    @cached_property
    def _cell(self) -> tuple[Any, Any]:
        """Each token's input to the gates, and the recurrent weights, scaled so that one exp serves all.

        A sigmoid is 1 / (1 + exp(-x)), and tanh is 2 / (1 + exp(-2x)) - 1.
        """
        weights = dict(self._network.lstm.named_parameters())
        scale = self.tensor(np.repeat([-1.0, -1.0, -2.0, -1.0], self._size))
        bias = weights["bias_ih_l0"] + weights["bias_hh_l0"]
        inputs = torch.addmm(bias, self._embedded.view(-1, self._size), weights["weight_ih_l0"].T).mul_(scale)
        return self._native(inputs), self._native(weights["weight_hh_l0"].T.contiguous().mul_(scale))

    def _advance(self, state: Any, tokens: Any) -> Iterator[None]:
        # Every view and buffer is made once: in a small model, making them would cost more than the sums.
        (inputs, recurrent), xp, size = self._cell, self._xp, self._size
        hidden, cell, gates = state[:, 0], state[:, 1], inputs[tokens[0]]
        admit, keep, candidate, emit = (gates[:, at : at + size] for at in range(0, 4 * size, size))
        operand, product = _by_rows(hidden), _by_rows(gates)
        spare, one = xp.empty_like(cell), self._native(self._readout.new_ones(()))
        two = one + one
        for step in tokens:
            xp.matmul(operand, recurrent, out=product)
            gates += inputs[step]
            xp.exp(gates, out=gates)
            gates += one
            xp.divide(two, candidate, out=spare)
            spare -= one
            spare /= admit
            cell /= keep
            cell += spare
            xp.divide(xp.tanh(cell, out=spare), emit, out=hidden)
            yield

    def _read(self, state: Tensor, targets: Tensor) -> Tensor:
        return _read_out(state[:, 0], self._readout[targets])


def _read_out(hidden: Tensor, readout: Tensor) -> Tensor:
    return (hidden * readout[..., :-1]).sum(dim=-1) + readout[..., -1]


def _by_rows(matrix: Any) -> Any:
    """Two or three rows as a stack of single rows, which BLAS multiplies without repacking the weights."""
    return matrix[:, None] if len(matrix) in (2, 3) and isinstance(matrix, np.ndarray) else matrix
