"""What teaches a network mastery: how students did on a concept's next new question, however far off.

The next answer alone does not. It is often a retry, and it says nothing of the concepts left behind.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

import torch

from services.core.learning import History

LONGEST_LAG = 100  # answers


def first_attempts(history: History) -> list[bool]:
    """An answer with no question counts as one."""
    first = {answer.question: at for at, answer in reversed(list(enumerate(history)))}
    return [answer.question is None or first[answer.question] == at for at, answer in enumerate(history)]


def later_answers(history: History) -> Iterator[tuple[str, int | None]]:
    """Before each answer: a concept met lately, drawn at random, and where its next new question is."""
    places = defaultdict(list)
    for at, (answer, first) in enumerate(zip(history, first_attempts(history), strict=True)):
        for concept in answer.concepts if first else ():
            places[concept].append(at)
    for at, (lag, pick) in enumerate(torch.rand(len(history), 2).tolist()):
        concepts = history[max(at - int(LONGEST_LAG**lag), 0)].concepts
        concept = concepts[int(pick * len(concepts))]
        ahead = bisect_left(places[concept], at)
        yield concept, places[concept][ahead] if ahead < len(places[concept]) else None
