"""Hand-ins: answers that a student gave together, such as a quiz, and whose order means nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from services.core.learning import History


def find_hand_ins(history: History) -> Iterator[range]:
    """Yield the positions of each hand-in: answers with the same time, each to a different question."""
    changes = [at for at in range(1, len(history)) if history[at].time != history[at - 1].time]
    for start, stop in pairwise([0, *changes, len(history)]):
        if stop - start > 1:
            yield from _split_by_try(history, start, stop)


def _split_by_try(history: History, start: int, stop: int) -> Iterator[range]:
    """Cut answers of one time into the first tries at their questions, then the second tries, and so on.

    Where tries are mixed, or questions have no names, the log has no real times, and its order stands.
    """
    while start < stop:
        questions = [answer.question for answer in history[start:stop]]
        count = len(set(questions))
        tries_are_mixed = len(set(questions[:count])) < count
        if count == 1 or tries_are_mixed or None in questions:
            return
        yield range(start, start + count)
        start += count


def hand_in_starts(history: History) -> list[int]:
    """Give each answer the position at which its hand-in starts, or its own if it was given alone."""
    starts = list(range(len(history)))
    for hand_in in find_hand_ins(history):
        starts[hand_in.start : hand_in.stop] = [hand_in.start] * len(hand_in)
    return starts


class NeutralHistory:
    """A history with each hand-in's right and wrong answers spread evenly through it.

    Models weigh later answers more, so in the order given the end of a quiz would outweigh its score.
    Never train on this order: it depends on the marks, so a model could read the next mark from it.
    """

    def __init__(self, given: History) -> None:
        self._order = _neutral_order(given)
        self.answers = [given[position] for position in self._order]

    def to_given(self, positions: Iterable[int]) -> tuple[int, ...]:
        """Turn positions in `answers` into positions in the history as it was given."""
        return tuple(sorted(self._order[position] for position in positions))

    def from_given(self, positions: Iterable[int]) -> tuple[int, ...]:
        """Turn positions in the history as it was given into positions in `answers`."""
        return tuple(sorted(map(self._order.index, positions)))


def _neutral_order(history: History) -> list[int]:
    order = list(range(len(history)))
    for hand_in in find_hand_ins(history):
        by_concepts = sorted(hand_in, key=lambda at: (history[at].concepts, history[at].question))
        right = _spread_concepts(history, [at for at in by_concepts if history[at].correct])
        wrong = _spread_concepts(history, [at for at in by_concepts if not history[at].correct])
        order[hand_in.start : hand_in.stop] = _interleave([right, wrong])
    return order


def _spread_concepts(history: History, positions: Sequence[int]) -> list[int]:
    groups = defaultdict(list)
    for position in positions:
        groups[history[position].concepts].append(position)
    return _interleave(list(groups.values()))


def _interleave(groups: Sequence[Sequence[int]]) -> list[int]:
    """Merge lists so that each is spread evenly from the start to the end."""
    place = {member: (rank + 0.5) / len(group) for group in groups for rank, member in enumerate(group)}
    return sorted(place, key=place.__getitem__)
