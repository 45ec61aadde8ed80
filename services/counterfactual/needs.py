"""Which concepts a student needs help with."""

from collections import defaultdict
from collections.abc import Mapping

from services.core.learning import RECENT_ANSWERS, History, Need, keeps_failing


def find_failures(history: History, mastery: Mapping[str, float], threshold: float) -> dict[str, list[int]]:
    """Find the concepts that need help, each with the positions of the wrong answers that show it.

    A concept needs help when it has a wrong answer and low mastery, or when the student keeps failing it.
    """
    attempts = defaultdict(list)
    for position, answer in enumerate(history):
        for concept in answer.concepts:
            attempts[concept].append(position)
    failures = {}
    for concept, level in mastery.items():
        if level < threshold:
            evidence = attempts[concept]
        elif keeps_failing([history[position].correct for position in attempts[concept]]):
            evidence = attempts[concept][-RECENT_ANSWERS:]
        else:
            continue
        if wrong := [position for position in evidence if not history[position].correct]:
            failures[concept] = wrong
    return failures


def find_needs(history: History, mastery: Mapping[str, float], threshold: float) -> tuple[Need, ...]:
    """List the concepts that need help, that of the latest mistake first.

    Students go on to fail what they have just failed, more than what they are weakest at. A wrong answer
    on several failing concepts counts only for the weakest of them.
    """
    suspects = defaultdict(list)
    for concept, positions in find_failures(history, mastery, threshold).items():
        for position in positions:
            suspects[position].append((mastery[concept], concept))
    weakest = dict.fromkeys(min(suspects[position]) for position in sorted(suspects, reverse=True))
    return tuple(Need(concept, level) for level, concept in weakest)
