"""Which concepts a student needs help with."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

from services.core.hand_ins import hand_in_starts
from services.core.learning import RECENT_ANSWERS, History, Need

MASTERED = 0.75  # or the course's threshold, if that is higher
BORDERLINE = 0.25  # up to this far over the threshold, the recent score decides


def needs_help(mastery: float, recent: Sequence[bool], threshold: float) -> bool:
    """Say whether a concept with a wrong answer needs help, given the marks of its recent answers.

    It does when mastery is under the threshold, or is borderline and the recent score is under it.
    """
    if is_mastered(mastery, recent, threshold):
        return False
    borderline = mastery < threshold + BORDERLINE
    return mastery < threshold or (borderline and _score(recent) < threshold)


def is_mastered(mastery: float, recent: Sequence[bool], threshold: float) -> bool:
    """Say whether mastery, or the score in a recent quiz, is high enough to rule out a plan."""
    level = max(MASTERED, threshold)
    includes_quiz = len(recent) > RECENT_ANSWERS
    return mastery >= level or (includes_quiz and _score(recent) >= level)


def _score(marks: Sequence[bool]) -> float:
    return sum(marks) / len(marks)


def find_failures(history: History, mastery: Mapping[str, float], threshold: float) -> dict[str, list[int]]:
    """Find the concepts that need help, each with the positions of the wrong answers that show it."""
    positions, starts = positions_by_concept(history), hand_in_starts(history)
    failures = {}
    for concept, level in mastery.items():
        recent = recent_positions(positions[concept], starts)
        evidence = positions[concept] if level < threshold else recent
        wrong = [position for position in evidence if not history[position].correct]
        if wrong and needs_help(level, [history[position].correct for position in recent], threshold):
            failures[concept] = wrong
    return failures


def find_needs(history: History, mastery: Mapping[str, float], threshold: float) -> tuple[Need, ...]:
    """List the concepts that need help, that of the latest mistake first, and within a hand-in the weakest.

    Students go on to fail what they have just failed, more than what they are weakest at. A wrong answer
    on several failing concepts counts only for the weakest of them.
    """
    suspects = defaultdict(list)
    for concept, positions in find_failures(history, mastery, threshold).items():
        for position in positions:
            suspects[position].append((mastery[concept], concept))
    starts = hand_in_starts(history)
    latest_first = sorted((-starts[position], min(own)) for position, own in suspects.items())
    weakest = dict.fromkeys(suspect for _, suspect in latest_first)
    return tuple(Need(concept, level) for level, concept in weakest)


def positions_by_concept(history: History) -> defaultdict[str, list[int]]:
    positions = defaultdict(list)
    for position, answer in enumerate(history):
        for concept in answer.concepts:
            positions[concept].append(position)
    return positions


def recent_positions(positions: list[int], starts: Sequence[int]) -> list[int]:
    """Keep a concept's last three answers, and its others that were handed in with them."""
    if len(positions) <= RECENT_ANSWERS:
        return positions
    return positions[bisect_left(positions, starts[positions[-RECENT_ANSWERS]]) :]
