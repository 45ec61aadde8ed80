"""Which concepts a student needs help with."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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


class ConceptMarks(NamedTuple):
    """What a history shows on one concept."""

    wrong: list[int]  # positions of its wrong answers
    recently_wrong: list[int]
    recent: list[bool]  # marks


class Mistakes:
    """A history's wrong answers by concept, read once so that any thresholds can be tried on them."""

    def __init__(self, history: History) -> None:
        self._starts, self._marks = hand_in_starts(history), {}
        marks = [answer.correct for answer in history]
        for concept, positions in positions_by_concept(history).items():
            if wrong := [position for position in positions if not marks[position]]:
                recent = recent_positions(positions, self._starts)
                recently_wrong = wrong[bisect_left(wrong, recent[0]) :]
                self._marks[concept] = ConceptMarks(wrong, recently_wrong, [marks[at] for at in recent])

    def failures(self, mastery: Mapping[str, float], threshold: float) -> dict[str, list[int]]:
        """Find the concepts that need help, each with the positions of the wrong answers that show it."""
        failures = {}
        for concept, level in mastery.items():
            if own := self._marks.get(concept):
                wrong = own.wrong if level < threshold else own.recently_wrong
                if wrong and needs_help(level, own.recent, threshold):
                    failures[concept] = wrong
        return failures

    def needs(self, mastery: Mapping[str, float], threshold: float) -> tuple[Need, ...]:
        """List the concepts that need help: the latest mistake's first, and within a hand-in the weakest.

        Students go on to fail what they have just failed, more than what they are weakest at. A wrong
        answer on several failing concepts counts only for the weakest of them.
        """
        failures, counted, ranked = self.failures(mastery, threshold), set[int](), []
        for level, concept in sorted((mastery[concept], concept) for concept in failures):
            if own := set(failures[concept]) - counted:
                ranked.append((-self._starts[max(own)], level, concept))
                counted |= own
        return tuple(Need(concept, level) for _, level, concept in sorted(ranked))


def find_needs(history: History, mastery: Mapping[str, float], threshold: float) -> tuple[Need, ...]:
    """List the concepts that need help, the most pressing first."""
    return Mistakes(history).needs(mastery, threshold)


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
