"""The logistic starter: difficulty, ability, and recent results on a concept and its neighbours."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import ON_NEIGHBOUR, PADDING, Vocabulary
from services.tracing.reader import AnswerBatch, Reader

WINDOW = 500

ANY, NEIGHBOUR, CONCEPT, QUESTION = range(4)


class RecentResults(NamedTuple):
    """A feature: how much better than expected the student has lately done on some of their answers."""

    scope: int  # which answers: any, or those on a neighbour, the concept or the question
    decay: float  # an answer's weight falls by exp(-decay) with each later one in scope
    preset_weight: float


EVIDENCE = (
    RecentResults(ANY, 0.005, 0.6),
    RecentResults(ANY, 0.15, 0.3),
    RecentResults(NEIGHBOUR, 0.1, 0.15),
    RecentResults(CONCEPT, 0.05, 0.3),
    RecentResults(CONCEPT, 0.5, 0.45),
    RecentResults(QUESTION, 0.5, 0.2),
)
OVERALL = sum(kind.scope == ANY for kind in EVIDENCE)  # these kinds come first
PRESET_EASINESS = 0.6
PRESET_PRACTICE = 0.1


class Starter(nn.Module):
    """A logistic model of an answer, from the item's easiness and the student's recent results.

    Its weights on results and practice are positive, so a right answer never counts against a student.
    Easiness has two columns: the logit for a student of whom nothing is known, and the intercept.
    """

    window = WINDOW
    concept_easiness: Tensor
    question_easiness: Tensor
    weights: Tensor  # on each kind of evidence, then on practice, then on a repeated question

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.register_buffer(
            "concept_easiness", torch.full((len(vocabulary.concepts) + 1, 2), PRESET_EASINESS)
        )
        self.register_buffer("question_easiness", torch.zeros(len(vocabulary.questions) + 1, 2))
        self.register_buffer(
            "weights", torch.tensor([*(kind.preset_weight for kind in EVIDENCE), PRESET_PRACTICE, 0.0])
        )

    def reader(self, batch: AnswerBatch) -> "StarterReader":
        return StarterReader(self, batch)


class Results(NamedTuple):
    """Some answers, summed for each kind of evidence with the later ones weighing more."""

    sums: Tensor  # [rows, kinds, 2]: of the residuals, and of the information in them
    counts: Tensor  # [rows, kinds]: how many were in scope. One on part of the target counts in part.

    def at(self, rows: Tensor) -> "Results":
        return Results(self.sums[rows], self.counts[rows])


class StarterReader(Reader):
    def __init__(self, starter: Starter, batch: AnswerBatch) -> None:
        super().__init__(batch)
        items = batch.items
        self._weights = starter.weights
        easiness = torch.where(
            items.questions[:, None] > 0,
            starter.question_easiness[items.questions],
            (starter.concept_easiness[items.concepts] * items.shares[..., None]).sum(dim=1),
        )
        self._expected, self._intercept = easiness[:, 0].sigmoid(), easiness[:, 1]
        self._expected[PADDING] = 0  # so that an empty place has no residual and no information
        self._overlaps = items.overlaps(batch.target_count, batch.neighbours)
        self._sizes = self.tensor(np.array([len(set(concepts)) or 1 for _, concepts in items.keys], float))
        self._is_question = self.tensor(np.array([question is not None for question, _ in items.keys]))
        self._decay = self.tensor(np.array([kind.decay for kind in EVIDENCE]))

    def features(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        """Compute what `Starter.weights` multiplies: [rows, features]."""
        rows = torch.arange(len(targets), device=targets.device)
        return _features(self._results(answers[:, -WINDOW:], responses[:, -WINDOW:], rows, targets))

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        return self._intercept[targets] + self.features(answers, responses, targets) @ self._weights

    def soft(self, rows: np.ndarray, responses: Tensor) -> Tensor:
        offset, slope = self._linear_form
        index = self.tensor(rows)
        return offset[index] + (slope[index] * responses).sum(dim=1)

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        return self._linear_form[1][self.tensor(rows)]

    def extended(self, rows: np.ndarray, tails: np.ndarray, targets: np.ndarray) -> Tensor:
        """Predict from each history's results, summed once for all its tails, and each tail's own."""
        added, asked = tails != PADDING, self.tensor(targets)
        sums, counts = self._results_before(rows, added.sum(axis=1), targets)
        if added.any():
            later = self._results(*map(self.tensor, (tails, added, np.arange(len(tails)), targets)))
            sums = sums * (-self._decay * later.counts).exp()[..., None] + later.sums
            counts = counts + later.counts
        return self._intercept[asked] + _features(Results(sums, counts)) @ self._weights

    def _results_before(self, rows: np.ndarray, tail_lengths: np.ndarray, targets: np.ndarray) -> Results:
        """Sum the results of each row's history that stay in the window once its tail is added."""
        lengths = (self.batch.answers != PADDING).sum(axis=1)[rows]
        room = np.minimum(lengths, WINDOW - tail_lengths)
        if (room == lengths).all() and (targets == self.batch.targets[rows]).all():
            return self._results_as_given.at(self.tensor(rows))
        histories, kept, history_of = _distinct_pairs(rows, room)
        in_window = np.arange(self.batch.answers.shape[1], 0, -1) <= kept[:, None]
        answers, responses = (
            part[histories] * in_window for part in (self.batch.answers, self.batch.responses)
        )
        *wanted, place = _distinct_pairs(history_of, targets)
        return self._results(*map(self.tensor, (answers, responses, *wanted))).at(self.tensor(place))

    @cached_property
    def _results_as_given(self) -> Results:
        """Each whole history's results on its own target, which every round of sizing starts from."""
        batch, rows = self.batch, np.arange(len(self.batch.targets))
        return self._results(*map(self.tensor, (batch.answers, batch.responses, rows, batch.targets)))

    @cached_property
    def _linear_form(self) -> tuple[Tensor, Tensor]:
        """Each history's logit as an offset and a slope on each response, in which it is linear."""
        answers, targets = self.tensor(self.batch.answers), self.tensor(self.batch.targets)
        with torch.enable_grad():
            all_wrong = self._weights.new_zeros(answers.shape, requires_grad=True)
            offset = self.predict(answers, all_wrong, targets)
            (slope,) = torch.autograd.grad(offset.sum(), all_wrong)
        return offset.detach(), slope * (answers != PADDING)

    def _results(self, answers: Tensor, responses: Tensor, rows: Tensor, targets: Tensor) -> Results:
        """Sum the results in each of `rows` of these right-aligned sequences, as they bear on its target."""
        expected = self._expected.take(answers)
        terms = torch.stack([responses - expected, expected * (1 - expected)], dim=1)

        # Every answer is in the scope ANY, so its weight there follows from its column.
        ages = self.tensor(np.arange(answers.shape[1] - 1.0, -1, -1))
        overall = (terms @ (-ages[:, None] * self._decay[:OVERALL]).exp()).mT[rows]
        lengths = (answers != PADDING).sum(dim=1, keepdim=True)[rows].expand(-1, OVERALL)

        # Few are in any other scope, so those are picked out: in order of row, and then of column.
        overlaps = self._overlaps.take(answers[rows].add_(targets[:, None] * len(self._expected)))
        row, column = overlaps.nonzero().T
        shared, sequence, target = overlaps[row, column], rows[row], targets[row]
        in_scope = {
            NEIGHBOUR: (shared == ON_NEIGHBOUR).to(terms.dtype),
            CONCEPT: shared.clamp(min=0) / self._sizes.take(target),
            QUESTION: (answers[sequence, column] == target) * self._is_question.take(target),
        }
        relevance = torch.stack([in_scope[kind.scope] for kind in EVIDENCE[OVERALL:]])
        counts = _sum_by_row(relevance, row, len(rows))
        # These sums run through the whole batch, and single precision would blur their differences.
        seen = relevance.cumsum(dim=1, dtype=torch.float64)
        later = seen[:, torch.bincount(row).cumsum(dim=0)[row] - 1] - seen
        weights = relevance * (later.to(terms.dtype) * -self._decay[OVERALL:, None]).exp_()
        sums = _sum_by_row(weights[:, None] * terms[sequence, :, column].T, row, len(rows))
        return Results(
            torch.cat([overall, sums.permute(2, 0, 1)], dim=1), torch.cat([lengths, counts.T], dim=1)
        )


def _sum_by_row(values: Tensor, rows: Tensor, count: int) -> Tensor:
    return values.new_zeros(*values.shape[:-1], count).index_add(-1, rows, values)


def _features(results: Results) -> Tensor:
    # One Newton step for a Rasch ability under a unit prior: the residuals over the information.
    residuals, information = results.sums.unbind(dim=2)
    on_concept, on_question = results.counts[:, -2], results.counts[:, -1]
    return torch.column_stack([residuals / (1 + information), on_concept.log1p(), on_question.clamp(max=1)])


def _distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find the distinct pairs of two arrays of natural numbers, and which of them is at each place."""
    base = second.max() + 1
    pairs, places = np.unique(first * base + second, return_inverse=True)
    return pairs // base, pairs % base, places
