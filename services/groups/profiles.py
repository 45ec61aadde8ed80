"""Splits the students at risk into groups that a teacher can tell apart, and describes them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from services.core.group_kinds import GroupKind
from services.core.reasons import Reason
from services.groups.clustering import MAX_CLUSTERS, elbow, fit_kmeans
from services.risk.behind import has_started
from services.risk.features import Features, columns_of
from services.risk.reasons import ClassMeasures
from services.risk.standing import STOPPED_DAYS, Standing
from services.risk.warning_signs import warning_signs

MIN_GROUP = 3
_PROFILE = ("total", "pace", "recency", "nothing_missing", "mark", "accuracy")
_LOW = 0.35  # a rank in the class
_SLOWED = 0.15  # a fall in rank
_GOOD = 0.8  # a mark that is not called low, however well the class does
_MOST = 0.5


def profiles(standing: Standing) -> np.ndarray:
    """Return a point for each student, with every coordinate between 0 and 1."""
    return Features(standing)(standing)[:, columns_of(*_PROFILE)]


def scoring_low(standing: Standing) -> np.ndarray:
    """Find who has a failing mark, or ranks low in the class by marks or by right answers."""
    points = profiles(standing)
    low_mark = (points[:, _PROFILE.index("mark")] < _LOW) & (standing.mark < _GOOD)
    low_accuracy = (points[:, _PROFILE.index("accuracy")] < _LOW) & (standing.accuracy < _GOOD)
    signs = warning_signs(standing)
    return low_mark | low_accuracy | signs["marks"] | signs["accuracy"]


def is_quiet(points: np.ndarray) -> np.ndarray:
    """Find who is among the least active lately."""
    return points[:, _PROFILE.index("pace")] < _LOW


def kinds_of(standing: Standing) -> dict[GroupKind, np.ndarray]:
    """Find the students of whom each kind's name is true, the gravest kind first. Everyone has a kind."""
    points = profiles(standing)
    never_started = ~has_started(standing)
    stopped = ~never_started & (standing.idle_days >= STOPPED_DAYS)
    attends = ~never_started & ~stopped
    quiet, active = attends & is_quiet(points), attends & ~is_quiet(points)
    missing, low = standing.missing > 0, scoring_low(standing)
    slowed = points[:, _PROFILE.index("total")] - points[:, _PROFILE.index("pace")] > _SLOWED
    return {
        GroupKind.NEVER_STARTED: never_started,
        GroupKind.STOPPED: stopped,
        GroupKind.QUIET_MISSING_WORK: quiet & missing,
        GroupKind.ACTIVE_MISSING_WORK: active & missing,
        GroupKind.QUIET_SCORING_LOW: quiet & low,
        GroupKind.ACTIVE_SCORING_LOW: active & low,
        GroupKind.SLOWING_DOWN: attends & slowed,
        GroupKind.DOING_LITTLE: quiet,
        GroupKind.ONLY_JUST_KEEPING_UP: active & ~missing & ~low,
    }


def clusters_by_kind(standing: Standing, points: np.ndarray, rows: np.ndarray) -> dict[GroupKind, np.ndarray]:
    """Cluster the rows, the largest cluster first. Those of one kind merge, and tiny ones are left out.

    A cluster takes the gravest kind that is true of most of it. Members of whom it is untrue move to the
    nearest cluster whose kind is true of them, or else start one.
    """
    if len(rows) < MIN_GROUP:
        return {}
    fits = fit_kmeans(points[rows], min(MAX_CLUSTERS, len(rows) // MIN_GROUP), restarts=3)
    labels = fits[elbow(fits)].labels_
    kinds = kinds_of(standing)
    centres: dict[GroupKind, list[np.ndarray]] = defaultdict(list)
    for label in np.unique(labels):
        own = rows[labels == label]
        if kind := next((kind for kind, true in kinds.items() if true[own].mean() > _MOST), None):
            centres[kind].append(points[own].mean(axis=0))
    members = defaultdict(list)
    for row in rows:
        members[nearest_kind(kinds, row, points[row], centres) or gravest_kind(kinds, row)].append(row)
    large_enough = [kind for kind in GroupKind if len(members[kind]) >= MIN_GROUP]
    return {kind: np.array(members[kind]) for kind in sorted(large_enough, key=lambda k: -len(members[k]))}


def gravest_kind(kinds: Mapping[GroupKind, np.ndarray], row: int) -> GroupKind:
    return next(kind for kind, true in kinds.items() if true[row])


def nearest_kind(
    kinds: Mapping[GroupKind, np.ndarray],
    row: int,
    point: np.ndarray,
    centres: Mapping[GroupKind, Sequence[np.ndarray]],
) -> GroupKind | None:
    """Choose, of the kinds that are true of a student, the one with the nearest centre."""
    distances = {
        kind: min(np.linalg.norm(point - centre) for centre in own)
        for kind, own in centres.items()
        if kind in kinds and kinds[kind][row]
    }
    return min(distances, key=distances.__getitem__, default=None)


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
