"""Splits the students at risk into groups that a teacher can tell apart, and describes them."""

import numpy as np

from services.core.group_kinds import GroupKind
from services.core.reasons import Reason
from services.groups.clustering import MAX_CLUSTERS, elbow, fit_kmeans
from services.risk.features import Features, columns_of
from services.risk.reasons import ClassMeasures, median
from services.risk.standing import STOPPED_DAYS, Standing

MIN_GROUP = 3
_PROFILE = ("total", "pace", "recency", "nothing_missing", "mark", "accuracy")
_LOW = 0.35  # a rank in the class
_SLOWED = 0.15  # a fall in rank
_FAILING = 0.5  # a mark


def profiles(standing: Standing) -> np.ndarray:
    """Return a point for each student, with every coordinate between 0 and 1."""
    return Features(standing)(standing)[:, columns_of(*_PROFILE)]


def scoring_low(standing: Standing) -> np.ndarray:
    """Find who ranks low in the class by marks or by right answers."""
    return profiles(standing)[:, [_PROFILE.index("mark"), _PROFILE.index("accuracy")]].min(axis=1) < _LOW


def is_quiet(points: np.ndarray) -> bool:
    """Whether the median student is among the least active lately."""
    return bool(np.median(points[:, _PROFILE.index("pace")]) < _LOW)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the position of the nearest centre to each point."""
    return np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)


def clusters_by_kind(standing: Standing, points: np.ndarray, rows: np.ndarray) -> dict[GroupKind, np.ndarray]:
    """Cluster the rows, the largest cluster first. Those of one kind merge, and tiny ones are left out."""
    if len(rows) < MIN_GROUP:
        return {}
    fits = fit_kmeans(points[rows], min(MAX_CLUSTERS, len(rows) // MIN_GROUP), restarts=3)
    labels = fits[elbow(fits)].labels_
    clusters: dict[GroupKind, np.ndarray] = {}
    for label in np.unique(labels):
        own = rows[labels == label]
        kind = _kind_of(standing.take(own), points[own])
        clusters[kind] = np.union1d(clusters.get(kind, own), own)
    large_enough = [kind for kind in GroupKind if len(clusters.get(kind, ())) >= MIN_GROUP]
    return {kind: clusters[kind] for kind in sorted(large_enough, key=lambda kind: -len(clusters[kind]))}


def _kind_of(members: Standing, points: np.ndarray) -> GroupKind:
    """Classify a cluster by its median member."""
    total, pace, _, nothing_missing, mark, accuracy = np.median(points, axis=0)
    if np.median(members.active_days) == 0:
        return GroupKind.NEVER_STARTED
    if np.median(members.idle_days) >= STOPPED_DAYS:
        return GroupKind.STOPPED
    quiet = is_quiet(points)
    if nothing_missing < 1:
        return GroupKind.QUIET_MISSING_WORK if quiet else GroupKind.ACTIVE_MISSING_WORK
    if min(mark, accuracy) < _LOW or median(members.mark) < _FAILING:
        return GroupKind.QUIET_SCORING_LOW if quiet else GroupKind.ACTIVE_SCORING_LOW
    if total - pace > _SLOWED:
        return GroupKind.SLOWING_DOWN
    return GroupKind.DOING_LITTLE if quiet else GroupKind.ONLY_JUST_KEEPING_UP


def typical_member(measures: ClassMeasures, rows: np.ndarray) -> tuple[Reason, ...]:
    """State the members' median of each measure that is known for most of them."""
    facts = []
    for measure in ("recency", "days", "pace", "missing", "marks", "accuracy"):
        values = measures.values[measure][rows]
        known = values[~np.isnan(values)]
        if 2 * len(known) <= len(rows):
            continue
        typical = float(np.quantile(known, 0.5, method="nearest"))
        if typical or measure != "missing":  # that no work is missing goes without saying
            facts.append(measures.reason(measure, typical))
    return tuple(facts)
