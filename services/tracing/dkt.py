"""Deep Knowledge Tracing (Piech et al., 2015): an LSTM over the answers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Items, Vocabulary
from services.tracing.network import (
    ItemEmbedding,
    Network,
    Shape,
    left_aligned,
    look_up,
    mix,
    pair_outcomes,
    renamed,
)
from services.tracing.reader import AnswerBatch
from services.tracing.recurrent import RecurrentReader

# How many answers are back-propagated at a time. On a CPU they must stay in its cache.
CPU_BLOCK, GPU_BLOCK = 96, 1 << 16


class DKT(Network):
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        super().__init__(vocabulary, shape)
        self.answer = ItemEmbedding(vocabulary, 2 * shape.size, scale=0.5)
        self.lstm = nn.LSTM(shape.size, shape.size, batch_first=True)
        self.readout = ItemEmbedding(vocabulary, shape.size + 1, scale=0.03)  # weights, then a bias

    def forward(self, items: Items, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        hidden = self.hidden(mix(self.answer(items), answers, responses))[:, :-1, None]
        return _read_out(self.dropout(hidden), look_up(self.readout(items), targets))

    def hidden(self, inputs: Tensor) -> Tensor:
        """Run the LSTM, and return its hidden state before each input and after the last."""
        return nn.functional.pad(self.lstm(inputs)[0], (0, 0, 1, 0))

    def train(self, mode: bool = True) -> "DKT":
        super().train(mode)
        self.lstm.train()  # cuDNN refuses a backward pass in eval mode, and this LSTM has no dropout
        return self

    def reader(self, batch: AnswerBatch) -> "DKTReader":
        return DKTReader(self, batch)

    def load_ensemble(self, members: Sequence[Network]) -> None:
        """Take the weights of narrower DKTs, side by side, so that one pass gives their mean logit."""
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
                # Weights lie along the diagonal, so that no member reads another's state.
                joined[name] = torch.cat(
                    [torch.block_diag(*gate) if "weight" in name else torch.cat(gate) for gate in gates]
                )
        self.load_state_dict(joined)

    @cached_property
    def members(self) -> int:
        """Count the LSTMs that `load_ensemble` has put side by side, from the zeros between them."""
        from_input, recurrent, *_ = self.lstm.parameters()
        count = self.shape.size // max(int(recurrent[0].count_nonzero()), 1)
        apart = self.shape.size % count == 0 and all(
            _split_by_member(weights, count).count_nonzero() == weights.count_nonzero()
            for weights in (from_input, recurrent)
        )
        return count if apart else 1

    @staticmethod
    def from_pykt(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {"size": state["out_layer.weight"].shape[1]}, {
            "answer.concepts": pair_outcomes(state["interaction_emb.weight"]),
            "readout.concepts": torch.column_stack([state["out_layer.weight"], state["out_layer.bias"]]),
            **renamed(state, {"lstm_layer.": "lstm."}),
        }


class DKTReader(RecurrentReader):
    """Runs a DKT step by step. Its state is the hidden state and the cell, each [members, size].

    Each member of an ensemble is multiplied by its own weights, which skips the zeros between them.
    A member's gates are in torch's order: input, forget, candidate, output.
    """

    def __init__(self, network: DKT, batch: AnswerBatch) -> None:
        self._network, self._members = network, network.members
        self._size = network.shape.size // self._members
        self._embedded, self._readout = network.answer(batch.items), network.readout(batch.items)
        super().__init__(batch, network.window, self._readout.new_zeros(2, self._members, self._size))
        self._block = GPU_BLOCK if self._readout.is_cuda else CPU_BLOCK

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        answers, responses, lengths = left_aligned(answers, responses, self._network.window)
        hidden = self._network.hidden(mix(self._embedded, answers, responses))
        last = hidden[torch.arange(len(hidden), device=hidden.device), lengths]
        return _read_out(last, self._readout[targets])

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        """Estimate each answer's gain, from the exact change that flipping it makes to the next state.

        That change is multiplied by the logit's gradient at the state. The gradient at the input is a
        poorer guide, since one flip moves the gates far.
        """
        self._store_states_for(rows, responses)
        starts = self._width - np.minimum(depths, (self._answers[rows] != PADDING).sum(axis=1))
        order = np.argsort(starts, kind="stable")
        index, tokens = self.tensor(rows[order]), self.tensor(self._tokens[rows[order]].T.copy())
        gradient = self._readout.new_zeros(len(rows), *self._initial.shape)
        gradient.flatten(2)[:, 0] = self._readout[self.tensor(self.batch.targets[rows[order]]), :-1]
        changes = gradient.new_zeros(self._width, len(rows))
        end = self._width
        while count := int((starts < end).sum()):
            start = max(end - max(self._block // count, 1), starts.min())
            states = self._states[start : end + 1, index[:count]]
            changes[start:end, :count] = self._backpropagate(
                gradient[:count], states, tokens[start:end, :count]
            )
            end = start
        direction = 1 - 2 * (tokens & 1)  # flipping a right answer shows its gain with the sign reversed
        gains = (changes * direction).T[self.tensor(np.argsort(order))]
        return self._widened(gains * self.tensor(np.arange(self._width) >= starts[:, None]))

    def _backpropagate(self, gradient: Tensor, states: Tensor, tokens: Tensor) -> Tensor:
        """Estimate how much the logit moves if each of these answers is flipped: [answers, rows].

        `gradient` is the logit's gradient at the state after the last of them. It is updated in place, to
        the gradient at the state before the first.
        """
        inputs, recurrent = map(torch.as_tensor, self._gate_weights)
        before, after = states[:-1], states[1:]
        previous_hidden, previous_cell = before[:, :, 0], before[:, :, 1]

        # One LSTM step from each stored state, both with the answer as given and with it flipped.
        given, flipped = 0, 1
        from_hidden = torch.einsum("crmh,mhg->crmg", previous_hidden, recurrent)
        gates = inputs[torch.stack([tokens, tokens ^ 1])].add_(from_hidden).neg_().sigmoid_()
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=-1)
        candidate = 2 * candidate - 1  # from a sigmoid to tanh
        cells = torch.addcmul(forget_gate * previous_cell, input_gate, candidate)
        tanh_cells = cells.tanh()

        # The derivatives of the step as given: by each gate's input, and of the hidden state by the cell.
        by_gates = torch.cat(
            [candidate[given], previous_cell, 2 * input_gate[given], tanh_cells[given]], dim=-1
        )
        by_gates *= torch.addcmul(-gates[given], gates[given], gates[given])
        hidden_by_cell = output_gate[given] * (1 - tanh_cells[given].square())

        gradients = torch.empty_like(after)  # at the state after each answer
        parts = (gradient, gradients, by_gates.unflatten(-1, (4, -1)), hidden_by_cell, forget_gate[given])
        current, recorded, by_gates, hidden_by_cell, forget = map(self._native, parts)
        at_hidden, at_cell, transposed = current[:, 0], current[:, 1], self._gate_weights[1].mT
        operands = by_gates.reshape(*tokens.shape, self._members, -1).swapaxes(1, 2)
        by_cell_gates, by_output_gate = by_gates[..., :3, :], by_gates[..., 3, :]
        at_cell_for_each_gate, product = at_cell[:, :, None], at_hidden.swapaxes(0, 1)
        for column in range(len(tokens) - 1, -1, -1):
            recorded[column] = current
            at_cell += at_hidden * hidden_by_cell[column]
            by_cell_gates[column] *= at_cell_for_each_gate
            by_output_gate[column] *= at_hidden
            product[:] = operands[column] @ transposed
            at_cell *= forget[column]

        after_flip = torch.stack([output_gate[flipped] * tanh_cells[flipped], cells[flipped]], dim=2)
        return (gradients * (after_flip - after)).sum(dim=(2, 3, 4))

    @cached_property
    def _gate_weights(self) -> tuple[Any, Any]:
        """Compute each token's input to the gates, and the recurrent weights.

        Both are scaled so that one exp serves every gate: a sigmoid is 1 / (1 + exp(-x)), and tanh is 2 /
        (1 + exp(-2x)) - 1.
        """
        weights = dict(self._network.lstm.named_parameters())
        scale = self.tensor(np.repeat([-1.0, -1.0, -2.0, -1.0], self._size))
        bias = (weights["bias_ih_l0"] + weights["bias_hh_l0"]).view(4, self._members, -1).transpose(0, 1)
        from_input, recurrent = (
            _split_by_member(weights[name], self._members) * scale
            for name in ("weight_ih_l0", "weight_hh_l0")
        )
        embedded = self._embedded.view(-1, self._members, self._size).transpose(0, 1)
        inputs = torch.baddbmm(bias.flatten(1)[:, None] * scale, embedded, from_input).transpose(0, 1)
        return self._native(inputs.contiguous()), self._native(recurrent)

    def _advance(self, state: Any, tokens: Any) -> Iterator[None]:
        # Every view and buffer is made once: in a small model, making them would cost more than the sums.
        (inputs, recurrent), xp, size = self._gate_weights, self._xp, self._size
        hidden, cell, gates = state[:, 0], state[:, 1], inputs[tokens[0]]
        # Each holds 1 + exp(-x), so dividing by a gate multiplies by its sigmoid.
        input_gate, forget_gate, candidate, output_gate = (
            gates[..., at : at + size] for at in range(0, 4 * size, size)
        )
        operand, product = hidden.swapaxes(0, 1), gates.swapaxes(0, 1)
        scratch = xp.empty_like(cell)
        for step in tokens:
            xp.matmul(operand, recurrent, out=product)
            gates += inputs[step]
            xp.exp(gates, out=gates)
            gates += 1
            xp.divide(2, candidate, out=scratch)
            scratch -= 1
            scratch /= input_gate
            cell /= forget_gate
            cell += scratch
            xp.divide(xp.tanh(cell, out=scratch), output_gate, out=hidden)
            yield

    def _read(self, state: Tensor, targets: Tensor) -> Tensor:
        return _read_out(state[:, 0].flatten(1), self._readout[targets])


def _read_out(hidden: Tensor, readout: Tensor) -> Tensor:
    weights, bias = readout.split(hidden.shape[-1], dim=-1)
    return (hidden * weights).sum(dim=-1) + bias[..., 0]


def _split_by_member(weights: Tensor, members: int) -> Tensor:
    """Cut an LSTM's weights into the blocks on each gate's diagonal: [members, size, 4 * size]."""
    size = weights.shape[1] // members
    blocks = weights.view(4, members, size, members, size).diagonal(dim1=1, dim2=3)
    return blocks.permute(3, 2, 0, 1).flatten(2).contiguous()
