"""Gathering a course's quizzes into units of about a chapter, and groups that recur from unit to unit.

Here `rows` has a vector of length 1 for each question, and labels count from 0.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

# Two sets are one if their questions are this share as like each other's as like their own.
_SAME_UNIT, _SAME_GROUP = 0.8, 0.6
_CLOSE_GROUP = 0.2  # a looser group is held to this likeness, or it would merge with anything
_SHORT_QUIZ, _POOL = 12, 40  # in questions
_STRAY = 1.5  # a stray is this many times as like another unit as like its own
_MIXED = 0.4  # the share of strays that shows a quiz to be a mixed one
_FAINT = 0.03  # a likeness that shows nothing


def renumber(labels: Sequence[str] | np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def find_units(rows: sparse.csr_matrix, quizzes: np.ndarray) -> np.ndarray:
    """Give each question the number of its unit."""
    units = _merge(_relative_likeness(rows, quizzes, _FAINT), _SAME_UNIT)[quizzes]
    return _rehome_strays(rows, _pool_short_quizzes(rows, units))


def merge_recurring(rows: sparse.csr_matrix, groups: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Merge groups of different units that ask the same."""
    alike = _relative_likeness(rows, groups, _CLOSE_GROUP)
    unit_of = units[np.unique(groups, return_index=True)[1]]
    alike[unit_of[:, None] == unit_of] = 0
    return _merge(alike, _SAME_GROUP)[groups]


def _means(rows: sparse.csr_matrix, labels: np.ndarray) -> sparse.csr_matrix:
    members = sparse.csr_matrix((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return normalize(members, norm="l1") @ rows


def _without_self(mean_likeness: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Take a question's likeness to itself, which is 1, out of its mean likeness to its set."""
    return (mean_likeness * sizes - 1) / np.maximum(sizes - 1, 1)


def _relative_likeness(rows: sparse.csr_matrix, labels: np.ndarray, floor: float) -> np.ndarray:
    """Divide the likeness between each two sets by the likeness within the closer-knit of them."""
    sizes, means = np.bincount(labels), _means(rows, labels)
    between = (means @ means.T).toarray()
    within = np.where(sizes > 1, _without_self(between.diagonal(), sizes), 1).clip(floor)
    return between / np.maximum(within[:, None], within)


def _merge(alike: np.ndarray, least: float) -> np.ndarray:
    if len(alike) == 1:
        return np.zeros(1, dtype=int)
    tree = linkage(squareform((1 - alike).clip(0), checks=False), "average")
    return renumber(fcluster(tree, 1 - least, "distance"))


def _pool_short_quizzes(rows: sparse.csr_matrix, units: np.ndarray) -> np.ndarray:
    """Pool short quizzes with their likes. Alone, each would be split on differences that do not matter."""
    sizes = np.bincount(units)
    short = np.flatnonzero(sizes < _SHORT_QUIZ)
    if len(short) < 2:
        return units
    means = normalize(_means(rows, units)[short])
    distance = np.sqrt((1 - (means @ means.T).toarray()).clip(0))
    tree = linkage(squareform(distance, checks=False), "ward")
    pooled = np.arange(len(sizes))
    pooled[short] = len(sizes) + fcluster(tree, math.ceil(sizes[short].sum() / _POOL), "maxclust")
    return renumber(pooled)[units]


def _rehome_strays(rows: sparse.csr_matrix, units: np.ndarray) -> np.ndarray:
    """Move the questions of a mixed quiz, such as a final exam, to the units that they are from."""
    everyone, sizes = np.arange(len(units)), np.bincount(units)
    alike = (rows @ _means(rows, units).T).toarray()
    at_home = _without_self(alike[everyone, units], sizes[units])
    alike[everyone, units] = 0
    nearest, is_stray = alike.argmax(axis=1), alike.max(axis=1) > np.maximum(_STRAY * at_home, _FAINT)
    is_mixed = np.bincount(units, is_stray) > _MIXED * sizes
    return np.where(is_stray & is_mixed[units] & ~is_mixed[nearest], nearest, units)
