"""Grouping questions by their texts and by where they stand in the course.

Each unit of the course is split wherever its questions fall into clear kinds. A unit whose questions are all
about equally alike stays whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from services.concepts.similarity import QuestionVectors
from services.concepts.units import find_units, merge_recurring, renumber

_LARGEST_UNIT = 3000  # a larger one is grouped in parts, as memory grows with the square
_LARGEST_GROUP = 60  # a larger one, as from a bank with no quizzes, is treated as a unit and split again
_LEEWAY_WITHOUT_MODEL = 0.03  # wording alone sees less of what questions share
_NEIGHBOURS = 5
_HIGHEST_BAR = 0.9
_ORDERED = 4  # in standard errors
_NEAR = 0.05  # as a share of the unit's length
_SAME_QUIZ = 0.5  # as a share of the pull of standing side by side
_ROUNDS_OF_MOVES = 2


@dataclass(frozen=True)
class Tuning:
    """Two questions pull together if their likeness passes a bar, which these set."""

    nearest: float = 0.6  # the weight of how like their nearest neighbours the unit's questions are
    typical: float = 1.3  # the weight of how like the rest of the unit these two are
    allowance: float = 0.28  # taken off the bar
    order: float = 0.3  # the pull of standing side by side


TUNING = Tuning()


def group_questions(vectors: QuestionVectors, quizzes: Sequence[str], tuning: Tuning = TUNING) -> np.ndarray:
    """Give each question the number of its group, from 0. The questions come in the course's order."""
    quiz_of = renumber(quizzes)
    units = find_units(vectors.across_course, quiz_of)
    parts = [
        part
        for members in (np.flatnonzero(units == unit) for unit in np.unique(units))
        for part in np.array_split(members, 1 + len(members) // _LARGEST_UNIT)
        if len(part) > 1
    ]
    groups = _split_parts(vectors, parts, np.arange(len(quizzes)), quiz_of, tuning)
    large = np.flatnonzero(np.bincount(groups) > _LARGEST_GROUP)
    groups = _split_parts(
        vectors, [np.flatnonzero(groups == each) for each in large], groups, quiz_of, tuning
    )
    return merge_recurring(vectors.across_course, renumber(groups), units)


def _split_parts(
    vectors: QuestionVectors,
    parts: Sequence[np.ndarray],
    groups: np.ndarray,
    quiz_of: np.ndarray,
    tuning: Tuning,
) -> np.ndarray:
    """Give new groups to the questions of each part. The other questions keep theirs."""
    groups, likenesses = groups.copy(), [vectors.within(part) for part in parts]
    order_weight = tuning.order if _order_has_meaning(likenesses) else 0
    leeway = 0 if vectors.has_meanings else _LEEWAY_WITHOUT_MODEL
    for part, alike in zip(parts, likenesses, strict=True):
        pull = alike - _bar(alike, tuning) + leeway + order_weight * _nearness(quiz_of[part])
        groups[part] = groups.max() + 1 + _split(pull, vectors.wordings[part])
    return groups


def _others(alike: np.ndarray) -> np.ndarray:
    """Leave out each question's likeness to itself."""
    return alike[~np.eye(len(alike), dtype=bool)].reshape(len(alike), -1)


def _order_has_meaning(likenesses: Sequence[np.ndarray]) -> bool:
    """Say whether questions are more like the next one than they would be in a shuffled bank."""
    excess = np.concatenate([[], *(alike.diagonal(1) - _others(alike).mean() for alike in likenesses)])
    return len(excess) > 2 and excess.mean() > _ORDERED * excess.std() / np.sqrt(len(excess))


def _bar(alike: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Work out the likeness that each pair needs. A unit with close kinds of question asks for more."""
    others = np.sort(_others(alike), axis=1)
    own = tuning.nearest * others[:, -_NEIGHBOURS:].mean() + tuning.typical * others.mean(axis=1)
    return np.minimum((own[:, None] + own) / 2 - tuning.allowance, _HIGHEST_BAR)


def _nearness(quizzes: np.ndarray) -> np.ndarray:
    """Score each pair of a unit's places: above 0 if they are near or in one quiz, and below 0 if not."""
    places = np.arange(len(quizzes)) / len(quizzes)
    near, together = np.exp(-abs(places[:, None] - places) / _NEAR), quizzes[:, None] == quizzes
    return near - 1.5 * near.mean() + _SAME_QUIZ * (together - together.mean())


def _split(pull: np.ndarray, wordings: np.ndarray) -> np.ndarray:
    """Group questions so that those in a group pull together on average. Copies of a text stay together."""
    pull[wordings[:, None] == wordings] = 1
    highest = pull.max()
    groups = fcluster(linkage(squareform(highest - pull, checks=False), "average"), highest, "distance")
    np.fill_diagonal(pull, 0)
    for _ in range(_ROUNDS_OF_MOVES):  # the tree never undoes an early merge
        groups = _move_to_best_group(pull, groups)
    _, first, copy_of = np.unique(wordings, return_index=True, return_inverse=True)
    return _place_loners(pull, groups[first[copy_of]])


def _move_to_best_group(pull: np.ndarray, groups: np.ndarray) -> np.ndarray:
    members = np.eye(groups.max() + 1)[groups]
    others = members.sum(axis=0) - members
    mean_pull = np.where(others > 0, pull @ members / np.maximum(others, 1), -np.inf)
    moves = (mean_pull.max(axis=1) > 0) & (np.bincount(groups)[groups] > 1)
    return np.where(moves, mean_pull.argmax(axis=1), groups)


def _place_loners(pull: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Put each question that is alone in the nearest group: one question is too little to practise on."""
    for question in range(len(groups)):
        sizes = np.bincount(groups)
        if sizes[groups[question]] == 1:
            sizes[groups[question]] = 0
            mean_pull = np.bincount(groups, pull[question]) / np.maximum(sizes, 1)
            groups[question] = np.where(sizes > 0, mean_pull, -np.inf).argmax()
    return groups
