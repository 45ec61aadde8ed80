"""Resuming a recurrent network from the last answer that a variant shares with its history."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from services.tracing.items import PADDING
from services.tracing.reader import AnswerBatch, Reader


class RecurrentReader(Reader):
    """Stores a network's state before every answer, so that a variant resumes where it differs.

    A token is an answer as one number: 2 * item + response.
    """

    def __init__(self, batch: AnswerBatch, window: int, initial: Tensor) -> None:
        super().__init__(batch)
        self._initial = initial
        self._answers = batch.answers[:, -window:]
        self._width = self._answers.shape[1]
        self._tokens = self._tokenise(np.arange(len(self._answers)), batch.responses)
        # A step is a dozen small operations, and NumPy starts one several times faster than torch.
        self._xp: Any = np if initial.device.type == "cpu" else torch

    @abstractmethod
    def _advance(self, state: Any, tokens: Any) -> Iterator[None]:
        """Feed `state` the tokens [steps, rows] in place, yielding after each step.

        Both are arrays of the library `_xp`.
        """

    @abstractmethod
    def _read(self, state: Tensor, targets: Tensor) -> Tensor: ...

    def exact(self, rows: np.ndarray, responses: np.ndarray) -> Tensor:
        tokens = self._tokenise(rows, responses)
        starts = _first_marked(tokens != self._tokens[rows])
        state = self._run(self._states[self.tensor(starts), self.tensor(rows)], tokens, starts)
        return self._read(state, self.tensor(self.batch.targets[rows]))

    @np.errstate(over="ignore")
    def extended(self, rows: np.ndarray, tails: np.ndarray, targets: np.ndarray) -> Tensor:
        """Predict after each tail. Tails that begin alike share the steps that they have in common."""
        lengths, width = (tails != PADDING).sum(axis=1), tails.shape[1]
        left_aligned = np.take_along_axis(tails, np.arange(width) - lengths[:, None], axis=1)
        paths = np.column_stack([rows, left_aligned])
        order = np.lexsort(paths.T[::-1])
        paths, lengths = paths[order], lengths[order]
        # In that order, a tail needs steps of its own from where it parts from the one before.
        parted = np.logical_or.accumulate(np.diff(paths, axis=0, prepend=-1) != 0, axis=1)
        own = parted[:, 1:] & (paths[:, 1:] != PADDING)
        places = np.column_stack([paths[:, 0], own.cumsum(axis=0) - 1])  # among the states after each step
        index, tokens = (self._native(self.tensor(part.T)) for part in (places, 2 * paths[:, 1:] + 1))
        final = self._final_states[self.tensor(paths[:, 0])]
        states, work = self._native(self._final_states), self._native(final)
        for step in range(lengths.max()):
            stepping, ending = np.flatnonzero(own[:, step]), np.flatnonzero(lengths == step + 1)
            states = states[index[step, stepping]]
            next(self._advance(states, tokens[step, stepping][None]))
            work[ending] = states[index[step + 1, ending]]
        return self._read(final[self.tensor(np.argsort(order))], self.tensor(targets))

    @cached_property
    def _states(self) -> Tensor:
        """The state before each answer of `_tokens`, and after the last: [columns + 1, histories, ...]."""
        rows, copies = _distinct_rows(self._tokens)
        states = self._initial.expand(self._width + 1, len(rows), *self._initial.shape).clone()
        starts = _first_marked(self._answers[rows] != PADDING)
        self._run(states[0], self._tokens[rows], starts, record=(states, np.arange(len(rows))))
        return states if len(rows) == len(copies) else states.index_select(1, self.tensor(copies))

    @cached_property
    def _final_states(self) -> Tensor:
        """The state after each history as it was given. Appending answers needs no earlier one."""
        tokens = self._tokenise(np.arange(len(self._answers)), self.batch.responses)
        rows, copies = _distinct_rows(tokens)
        initial = self._initial.expand(len(rows), *self._initial.shape)
        starts = _first_marked(self._answers[rows] != PADDING)
        return self._run(initial, tokens[rows], starts)[self.tensor(copies)]

    def _store_states_for(self, rows: np.ndarray, responses: np.ndarray) -> None:
        """Make these responses the stored ones, recomputing states from the first that differs."""
        tokens = self._tokenise(rows, responses)
        starts = _first_marked(tokens != self._tokens[rows])
        if starts.min() < self._width:
            state = self._states[self.tensor(starts), self.tensor(rows)]
            self._run(state, tokens, starts, record=(self._states, rows))
            self._tokens[rows] = tokens

    @np.errstate(over="ignore")  # an infinite exp is a closed gate
    def _run(
        self,
        state: Tensor,
        tokens: np.ndarray,
        starts: np.ndarray,
        record: tuple[Tensor, np.ndarray] | None = None,
    ) -> Tensor:
        """Feed each row its tokens from its own start on, and return the final states.

        `record` is a tensor in which to store every state on the way, and each row's place in it.
        """
        order = np.argsort(starts, kind="stable")
        state = state[self.tensor(order)]
        work, columns = self._native(state), self._native(self.tensor(np.ascontiguousarray(tokens[order].T)))
        if record:
            recorded, places = self._native(record[0]), self._native(self.tensor(record[1][order]))
        # Between one start and the next, the same leading rows are active.
        edges = np.unique([*starts, tokens.shape[1]])
        counts = np.searchsorted(starts[order], edges, side="right")
        for start, end, count in zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False):
            active = work[:count]
            for column, _ in enumerate(self._advance(active, columns[start:end, :count]), start + 1):
                if record:
                    recorded[column, places[:count]] = active
        return state[self.tensor(np.argsort(order))]

    def _tokenise(self, rows: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return 2 * self._answers[rows] + responses[:, -self._width :]

    def _native(self, tensor: Tensor) -> Any:
        """View a tensor as an array of the library `_xp`, sharing its memory."""
        return tensor.numpy() if self._xp is np else tensor

    def _widened(self, gains: Tensor) -> Tensor:
        """Pad gains to the batch's width, with zeros for the answers before the window."""
        return torch.nn.functional.pad(gains, (self.batch.answers.shape[1] - gains.shape[1], 0))


def _distinct_rows(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the distinct rows, and which of them each row is. A student's needs bring the same history."""
    firsts: dict[bytes, int] = {}
    first_alike = [firsts.setdefault(own.tobytes(), row) for row, own in enumerate(tokens)]
    return np.unique(first_alike, return_inverse=True)


def _first_marked(marks: np.ndarray) -> np.ndarray:
    """Find the first marked column of each row, or the width where there is none."""
    return np.hstack([marks, np.ones((len(marks), 1), dtype=bool)]).argmax(axis=1)
