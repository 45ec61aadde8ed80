"""Which concepts a student needs help with."""

from collections import defaultdict
from collections.abc import Mapping

from services.core.learning import History, Need


def find_needs(history: History, mastery: Mapping[str, float], threshold: float) -> tuple[Need, ...]:
    """A concept needs help when it has a wrong answer and low mastery, or two wrong of its last three.

    A wrong question speaks for only one such concept, its weakest. The lowest mastery comes first.
    """
    attempts = defaultdict(list)
    for position, answer in enumerate(history):
        for concept in answer.concepts:
            attempts[concept].append(position)
    suspects = defaultdict(list)
    for concept, positions in attempts.items():
        low = mastery[concept] < threshold
        wrong = [
            position for position in (positions if low else positions[-3:]) if not history[position].correct
        ]
        if low or len(wrong) >= 2:
            for position in wrong:
                suspects[position].append((mastery[concept], concept))
    return tuple(
        Need(concept, level) for level, concept in sorted({min(found) for found in suspects.values()})
    )
