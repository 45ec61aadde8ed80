"""Splits the students at risk into groups that a teacher can tell apart, and names them."""

import numpy as np

from services.groups.clustering import MAX_CLUSTERS, elbow, fit_kmeans
from services.risk.features import Features, columns_of
from services.risk.reasons import Facts, median
from services.risk.standing import STOPPED_DAYS, Standing

MIN_GROUP = 3
_PROFILE = ("total", "pace", "recency", "nothing_missing", "mark", "accuracy")
_LOW = 0.35  # a rank in the class
_SLOWED = 0.15
_FAILING = 0.5


def profiles(standing: Standing) -> np.ndarray:
    """A point for each student, with every coordinate between 0 and 1."""
    return Features(standing)(standing)[:, columns_of(*_PROFILE)]


def scoring_low(standing: Standing) -> np.ndarray:
    return profiles(standing)[:, [_PROFILE.index("mark"), _PROFILE.index("accuracy")]].min(axis=1) < _LOW


def is_quiet(points: np.ndarray) -> bool:
    """Whether the median student is among the least active lately."""
    return bool(np.median(points[:, _PROFILE.index("pace")]) < _LOW)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)


def named_clusters(standing: Standing, points: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The rows in each group, largest first. Clusters with one name merge, and tiny ones are left out."""
    if len(rows) < MIN_GROUP:
        return {}
    fits = fit_kmeans(points[rows], min(MAX_CLUSTERS, len(rows) // MIN_GROUP), restarts=3)
    labels = fits[elbow(fits)].labels_
    clusters: dict[str, np.ndarray] = {}
    for label in np.unique(labels):
        own = rows[labels == label]
        name = _name(standing.take(own), points[own])
        clusters[name] = np.union1d(clusters.get(name, own), own)
    by_size = sorted(clusters.items(), key=lambda cluster: (-len(cluster[1]), cluster[0]))
    return {name: own for name, own in by_size if len(own) >= MIN_GROUP}


def _name(members: Standing, points: np.ndarray) -> str:
    total, pace, _, nothing_missing, mark, accuracy = np.median(points, axis=0)
    if np.median(members.active_days) == 0:
        return "Never started"
    if np.median(members.idle_days) >= STOPPED_DAYS:
        return "Stopped logging in"
    quiet = is_quiet(points)
    if nothing_missing < 1:
        return "Quiet and missing work" if quiet else "Active but missing work"
    if min(mark, accuracy) < _LOW or median(members.mark) < _FAILING:
        return "Quiet and scoring low" if quiet else "Active but scoring low"
    if total - pace > _SLOWED:
        return "Slowing down"
    return "Doing little" if quiet else "Only just keeping up"


def describe(facts: Facts, rows: np.ndarray) -> tuple[str, ...]:
    """The median member, in words."""
    typical = {
        measure: float(np.quantile(known, 0.5, method="nearest"))
        for measure in ("recency", "days", "pace", "missing", "marks", "accuracy")
        if 2 * len(known := (values := facts.values[measure][rows])[~np.isnan(values)]) > len(rows)
    }
    return tuple(
        facts.say(measure, value) for measure, value in typical.items() if value or measure != "missing"
    )
