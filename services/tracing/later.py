"""The training labels for mastery: how students did on a concept's next new question, however far off.

The next answer is a poor label. It is often a retry, and it says nothing of the concepts left behind.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

import torch

from services.core.learning import History

LONGEST_LAG = 100  # answers


def first_attempts(history: History) -> list[bool]:
    """Mark each answer that is the first to its question. One that names no question is a first."""
    first = {answer.question: at for at, answer in reversed(list(enumerate(history)))}
    return [answer.question is None or first[answer.question] == at for at, answer in enumerate(history)]


def later_answers(history: History) -> Iterator[tuple[str, int | None]]:
    """Draw a recent concept before each answer, and find the next new question on it.

    Yields the concept and that question's position, or None where no such question comes.
    """
    places = defaultdict(list)
    for at, (answer, first) in enumerate(zip(history, first_attempts(history), strict=True)):
        for concept in answer.concepts if first else ():
            places[concept].append(at)
    for at, (lag, pick) in enumerate(torch.rand(len(history), 2).tolist()):
        answers_back = int(LONGEST_LAG**lag)  # log-uniform, so the latest are drawn most
        concepts = history[max(at - answers_back, 0)].concepts
        concept = concepts[int(pick * len(concepts))]
        ahead = bisect_left(places[concept], at)
        yield concept, places[concept][ahead] if ahead < len(places[concept]) else None
