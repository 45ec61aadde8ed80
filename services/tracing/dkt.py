"""Deep Knowledge Tracing (Piech et al., 2015): an LSTM over the answers."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import Items, Vocabulary
from services.tracing.network import ItemEmbedding, Network, Shape, left_aligned, mix, pair_outcomes, renamed
from services.tracing.reader import Batch
from services.tracing.recurrent import RecurrentReader


class DKT(Network):
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        super().__init__(vocabulary, shape)
        self.answer = ItemEmbedding(vocabulary, 2 * shape.size, scale=0.5)
        self.lstm = nn.LSTM(shape.size, shape.size, batch_first=True)
        self.readout = ItemEmbedding(vocabulary, shape.size + 1, scale=0.03)  # weights, then a bias

    def forward(self, items: Items, answers: Tensor, responses: Tensor) -> Tensor:
        hidden = self.hidden(mix(self.answer(items), answers, responses))[:, :-1]
        return _read_out(self.dropout(hidden), nn.functional.embedding(answers, self.readout(items)))

    def hidden(self, inputs: Tensor) -> Tensor:
        """The hidden state before each input, and after the last."""
        return nn.functional.pad(self.lstm(inputs)[0], (0, 0, 1, 0))

    def train(self, mode: bool = True) -> "DKT":
        super().train(mode)
        self.lstm.train()  # cuDNN refuses a backward pass in eval mode, and this LSTM has no dropout
        return self

    def reader(self, batch: Batch) -> "DKTReader":
        return DKTReader(self, batch)

    @staticmethod
    def from_pykt(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {"size": state["out_layer.weight"].shape[1]}, {
            "answer.concepts": pair_outcomes(state["interaction_emb.weight"]),
            "readout.concepts": torch.column_stack([state["out_layer.weight"], state["out_layer.bias"]]),
            **renamed(state, {"lstm_layer.": "lstm."}),
        }


class DKTReader(RecurrentReader):
    """The state is [hidden, cell]. Gates are in torch's order: input, forget, candidate, output."""

    def __init__(self, network: DKT, batch: Batch) -> None:
        self._network, self._size = network, network.shape.size
        self._embedded, self._readout = network.answer(batch.items), network.readout(batch.items)
        super().__init__(batch, network.window, self._readout.new_zeros(2, self._size))

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        answers, responses, lengths = left_aligned(answers, responses, self._network.window)
        hidden = self._network.hidden(mix(self._embedded, answers, responses))
        last = hidden[torch.arange(len(hidden), device=hidden.device), lengths]
        return _read_out(last, self._readout[targets])

    def gains(self, rows: np.ndarray, responses: np.ndarray) -> Tensor:
        """Back-propagates to each state, then takes the exact change that the other response makes to it.

        The gradient at the input is a poorer guide, since one flip moves the gates far.
        """
        self._rebase(rows, responses)
        inputs, recurrent, scale, shift = (torch.as_tensor(part) for part in self._cell)
        tokens = self.tensor(self._tokens[rows].T.copy())
        states = self._states[:, self.tensor(rows)]
        before, after = states[:-1], states[1:]
        carried = before[:, :, 0] @ recurrent
        swings = (carried + inputs[tokens]).tanh_()
        admit, keep, candidate, emit = torch.addcmul(shift, swings, scale).chunk(4, dim=2)
        squashed = after[:, :, 1].tanh()
        slopes = torch.cat([candidate, before[:, :, 1], admit, squashed], dim=2)
        slopes *= torch.addcmul(scale, swings.square_(), scale, value=-1)
        pulls = self._pull_back(rows, slopes, emit * (1 - squashed.square()), keep)

        swings = carried.add_(inputs[tokens ^ 1]).tanh_()
        admit, keep, candidate, emit = torch.addcmul(shift, swings, scale).chunk(4, dim=2)
        cell = torch.addcmul(keep * before[:, :, 1], admit, candidate)
        change = torch.stack([emit * cell.tanh(), cell], dim=2) - after
        return self._widened(((pulls * change).sum(dim=(2, 3)) * (1 - 2 * (tokens & 1))).T)

    def _pull_back(self, rows: np.ndarray, slopes: Tensor, through: Tensor, keep: Tensor) -> Tensor:
        """The logit's gradient in the state after each answer: [columns, rows, 2, size]."""
        pulls = slopes.new_zeros(self._width, len(rows), 2, self._size)
        pulls[-1, :, 0] = self._readout[self.tensor(self.batch.targets[rows]), :-1]
        work, slopes, through, keep = map(self._native, (pulls, slopes.unflatten(2, (4, -1)), through, keep))
        recurrent = self._cell[1].T
        for column in range(self._width - 1, 0, -1):
            hidden, gates = work[column, :, 0], slopes[column]
            cell = hidden * through[column] + work[column, :, 1]
            gates[:, :3] *= cell[:, None]
            gates[:, 3] *= hidden
            work[column - 1, :, 0] = gates.reshape(len(rows), -1) @ recurrent
            work[column - 1, :, 1] = cell * keep[column]
        return pulls

    @cached_property
    def _cell(self) -> tuple[Any, Any, Any, Any]:
        """Each token's input to the gates, and the recurrent weights, so scaled that one tanh serves all.

        A sigmoid is tanh(x / 2) / 2 + 1 / 2.
        """
        weights = dict(self._network.lstm.named_parameters())
        scale = self.tensor(np.repeat([0.5, 0.5, 1, 0.5], self._size))
        bias = weights["bias_ih_l0"] + weights["bias_hh_l0"]
        inputs = torch.addmm(bias, self._embedded.view(-1, self._size), weights["weight_ih_l0"].T) * scale
        recurrent = (weights["weight_hh_l0"] * scale[:, None]).T.contiguous()
        return self._native(inputs), self._native(recurrent), self._native(scale), self._native(1 - scale)

    def _advance(self, state: Any, tokens: Any) -> None:
        inputs, recurrent, scale, shift = self._cell
        xp, size = self._xp, self._size
        hidden, cell = state[:, 0], state[:, 1]
        gates = hidden @ recurrent
        gates += inputs[tokens]
        xp.tanh(gates, out=gates)
        gates *= scale
        gates += shift
        cell *= gates[:, size : 2 * size]
        cell += gates[:, :size] * gates[:, 2 * size : 3 * size]
        xp.multiply(xp.tanh(cell), gates[:, 3 * size :], out=hidden)

    def _read(self, state: Tensor, targets: Tensor) -> Tensor:
        return _read_out(state[:, 0], self._readout[targets])


def _read_out(hidden: Tensor, readout: Tensor) -> Tensor:
    return (hidden * readout[..., :-1]).sum(dim=-1) + readout[..., -1]
