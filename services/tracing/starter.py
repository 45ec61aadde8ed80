"""The logistic starter: difficulty, ability, and recent results on a concept and its neighbours."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Vocabulary
from services.tracing.reader import AnswerBatch, Reader

WINDOW = 500

ANY, NEIGHBOUR, CONCEPT, QUESTION = range(4)
# Each kind of evidence: the answers it looks at, how fast they fade, and its preset weight.
EVIDENCE = (
    (ANY, 0.005, 0.6),
    (ANY, 0.15, 0.3),
    (NEIGHBOUR, 0.1, 0.15),
    (CONCEPT, 0.05, 0.3),
    (CONCEPT, 0.5, 0.45),
    (QUESTION, 0.5, 0.2),
)
PRESET_EASINESS = 0.6
PRESET_PRACTICE = 0.1


class Starter(nn.Module):
    """Its weights on results and practice are positive, so a right answer never counts against a student.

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
        self.register_buffer("weights", torch.tensor([*(kind[2] for kind in EVIDENCE), PRESET_PRACTICE, 0.0]))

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
        self._relations = relations.mT[..., [kind[0] for kind in EVIDENCE]].flatten(0, 1).contiguous()
        self._fading = self.tensor(np.array([[kind[1]] for kind in EVIDENCE]))

    def features(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        """What `Starter.weights` multiplies: [rows, features]."""
        slopes, counts = self._slopes(answers, targets)
        surprise = responses - self._expected[answers]
        return torch.cat([(slopes @ surprise[..., None])[..., 0], counts], dim=1)

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        features = self.features(answers[:, -WINDOW:], responses[:, -WINDOW:], targets)
        return self._intercept[targets] + features @ self._weights

    def soft(self, rows: np.ndarray, responses: Tensor) -> Tensor:
        offset, slope = self._line
        index = self.tensor(rows)
        return offset[index] + (slope[index] * responses).sum(dim=1)

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        return self._line[1][self.tensor(rows)]

    @cached_property
    def _line(self) -> tuple[Tensor, Tensor]:
        """The logit is linear in the responses: its offset and slopes for each history."""
        answers, targets = self.tensor(self.batch.answers), self.tensor(self.batch.targets)
        slopes, counts = self._slopes(answers, targets)
        slope = self._weights[: len(EVIDENCE)] @ slopes
        offset = self._intercept[targets] + counts @ self._weights[len(EVIDENCE) :]
        return offset - (slope * self._expected[answers]).sum(dim=1), slope

    def _slopes(self, answers: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        pairs = targets[:, None] * len(self._expected) + answers
        bearing = nn.functional.embedding(pairs, self._relations).mT.contiguous()
        seen = bearing.cumsum(dim=2)
        total = seen[..., -1:]
        weights = bearing * ((seen - total) * self._fading).exp_()
        # One Newton step for a Rasch ability under a unit prior: surprise over information.
        expected = self._expected[answers]
        slopes = weights / (1 + weights @ (expected * (1 - expected))[..., None])
        return slopes, torch.cat([total[:, -2].log1p(), total[:, -1].clamp(max=1)], dim=1)
