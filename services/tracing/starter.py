"""The logistic starter: difficulty, ability, and recent results on a concept and its neighbours."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Vocabulary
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
        relations = items.relations(batch.target_count, batch.neighbours)
        relations = torch.cat([torch.ones_like(relations[:, :1]), relations], dim=1)
        relations[:, :, PADDING] = 0
        self._relations = relations.mT[..., [kind.scope for kind in EVIDENCE]].flatten(0, 1).contiguous()
        self._decay = self.tensor(np.array([[kind.decay] for kind in EVIDENCE]))

    def features(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        """Compute what `Starter.weights` multiplies: [rows, features]."""
        slopes, counts = self._slopes(answers, targets)
        residuals = responses - self._expected[answers]
        return torch.cat([(slopes @ residuals[..., None])[..., 0], counts], dim=1)

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        features = self.features(answers[:, -WINDOW:], responses[:, -WINDOW:], targets)
        return self._intercept[targets] + features @ self._weights

    def soft(self, rows: np.ndarray, responses: Tensor) -> Tensor:
        offset, slope = self._linear_form
        index = self.tensor(rows)
        return offset[index] + (slope[index] * responses).sum(dim=1)

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        return self._linear_form[1][self.tensor(rows)]

    @cached_property
    def _linear_form(self) -> tuple[Tensor, Tensor]:
        """Each history's logit as an offset and a slope on each response, in which it is linear."""
        answers, targets = self.tensor(self.batch.answers), self.tensor(self.batch.targets)
        slopes, counts = self._slopes(answers, targets)
        slope = self._weights[: len(EVIDENCE)] @ slopes
        offset = self._intercept[targets] + counts @ self._weights[len(EVIDENCE) :]
        return offset - (slope * self._expected[answers]).sum(dim=1), slope

    def _slopes(self, answers: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Weigh each answer's residual in each kind of evidence, and count the practice so far.

        Returns [rows, kinds, columns], and [rows, 2] for practice on the concept and a repeated question.
        """
        pairs = targets[:, None] * len(self._expected) + answers
        relevance = nn.functional.embedding(pairs, self._relations).mT.contiguous()
        seen = relevance.cumsum(dim=2)
        total = seen[..., -1:]
        weights = relevance * ((seen - total) * self._decay).exp_()
        # One Newton step for a Rasch ability under a unit prior: the residuals over the information.
        expected = self._expected[answers]
        slopes = weights / (1 + weights @ (expected * (1 - expected))[..., None])
        on_concept, on_question = total[:, -2], total[:, -1]
        practice, repeated = on_concept.log1p(), on_question.clamp(max=1)
        return slopes, torch.cat([practice, repeated], dim=1)
