"""Which concepts a student needs help with."""

from collections import defaultdict
from collections.abc import Mapping

from services.core.learning import History, Need


def find_failures(history: History, mastery: Mapping[str, float], threshold: float) -> dict[str, list[int]]:
    """The concepts of `mastery` that need help, each with the positions of the wrong answers that show it.

    One needs help when it has a wrong answer and low mastery, or two wrong of its last three.
    """
    attempts = defaultdict(list)
    for position, answer in enumerate(history):
        for concept in answer.concepts:
            attempts[concept].append(position)
    failures = {}
    for concept, level in mastery.items():
        positions, least = (attempts[concept], 1) if level < threshold else (attempts[concept][-3:], 2)
        if len(wrong := [position for position in positions if not history[position].correct]) >= least:
            failures[concept] = wrong
    return failures


def find_needs(history: History, mastery: Mapping[str, float], threshold: float) -> tuple[Need, ...]:
    """A wrong question speaks for only one failing concept, its weakest. The latest mistake comes first.

    Students go on to fail what they have just failed, more than what they are weakest at.
    """
    suspects = defaultdict(list)
    for concept, positions in find_failures(history, mastery, threshold).items():
        for position in positions:
            suspects[position].append((mastery[concept], concept))
    weakest = dict.fromkeys(min(suspects[position]) for position in sorted(suspects, reverse=True))
    return tuple(Need(concept, level) for level, concept in weakest)
