"""Histories as tensors. An item is a question with its concepts, or concepts alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from services.core.learning import History

Item = tuple[str | None, tuple[str, ...]]
Neighbours = Mapping[str, Collection[str]]

PADDING = 0
"""The item number of an empty place in a sequence."""

ON_NEIGHBOUR = -1


def typical(concept: str) -> Item:
    """Make the item that stands for a typical new question on a concept.

    The chance of getting it right is mastery.
    """
    return f"\x1f{concept}", (concept,)


@dataclass(frozen=True)
class Vocabulary:
    """What a model was trained on. Rows count from 1, and 0 stands for everything else."""

    concepts: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()

    @cached_property
    def concept_rows(self) -> dict[str, int]:
        return {concept: row for row, concept in enumerate(self.concepts, start=1)}

    @cached_property
    def question_rows(self) -> dict[str | None, int]:
        return {question: row for row, question in enumerate(self.questions, start=1)}


class Items:
    """Distinct items, numbered from 1 in the order given, with their rows in a model's tables."""

    def __init__(
        self, items: Iterable[Item], vocabulary: Vocabulary, like: Tensor, *, by_question: bool = True
    ) -> None:
        distinct: dict[Item, int] = {(None, ()): PADDING}
        self.numbers = {
            item: distinct.setdefault(item if by_question else (None, item[1]), len(distinct))
            for item in dict.fromkeys(items)
        }
        self.keys = list(distinct)
        self._like = like
        sizes = np.array([len(concepts) for _, concepts in self.keys])
        present = np.arange(max(sizes.max(), 1)) < sizes[:, None]
        rows = np.zeros(present.shape, dtype=np.int64)
        concept_rows, question_rows = vocabulary.concept_rows, vocabulary.question_rows
        rows[present] = [concept_rows.get(concept, 0) for _, concepts in self.keys for concept in concepts]
        self.concepts = self.tensor(rows)  # [items, most concepts]
        self.shares = self.tensor(present / np.maximum(sizes, 1)[:, None])  # each row sums to 1
        self.questions = self.tensor(np.array([question_rows.get(question, 0) for question, _ in self.keys]))

    def tensor(self, array: np.ndarray) -> Tensor:
        """Put an array on the model's device, and in its precision unless it holds indices."""
        dtype = torch.int64 if array.dtype.kind == "i" else self._like.dtype
        return torch.as_tensor(array, dtype=dtype, device=self._like.device)

    def encode(self, histories: Sequence[History], *, right_aligned: bool) -> tuple[np.ndarray, np.ndarray]:
        """Turn histories into padded item numbers and responses, each [histories, longest]."""
        width = max([1, *map(len, histories)])
        answers = np.full((len(histories), width), PADDING, dtype=np.int64)
        responses = np.zeros(answers.shape, dtype=bool)
        for row, history in enumerate(histories):
            place = slice(width - len(history), width) if right_aligned else slice(len(history))
            answers[row, place] = [self.numbers[answer[:2]] for answer in history]
            responses[row, place] = [answer.correct for answer in history]
        return answers, responses

    def overlaps(self, targets: int, neighbours: Neighbours) -> Tensor:
        """Count the concepts that each of the first `targets` items shares with each item: [targets, items].

        Where it shares none, and the item is on a neighbouring concept, the count is `ON_NEIGHBOUR`.
        """
        items_on = defaultdict(list)
        for number, (_, concepts) in enumerate(self.keys):
            for concept in set(concepts):
                items_on[concept].append(number)
        table = np.zeros((targets, len(self.keys)), dtype=np.int16)
        first_alike: dict[tuple[str, ...], int] = {}
        for number, (_, concepts) in enumerate(self.keys[:targets]):
            row = table[number]
            if (first := first_alike.setdefault(concepts, number)) < number:
                row[:] = table[first]
                continue
            nearby = (near for concept in concepts for near in neighbours.get(concept, ()))
            row[[item for near in nearby for item in items_on.get(near, ())]] = ON_NEIGHBOUR
            shared = Counter(item for concept in set(concepts) for item in items_on[concept])
            row[list(shared)] = list(shared.values())
        return torch.as_tensor(table, device=self._like.device)
