"""k-means, with the number of clusters at the elbow."""

import numpy as np
from kneed import KneeLocator
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

MAX_CLUSTERS = 10


def fit_kmeans(points: np.ndarray, most: int = MAX_CLUSTERS, restarts: int = 1) -> dict[int, KMeans]:
    """Fit a clustering for each k from 1 to `most`."""
    most = min(most, len(np.unique(points, axis=0)))
    with threadpool_limits(1):  # sums then come out the same on any number of cores
        return {k: KMeans(k, random_state=42, n_init=restarts).fit(points) for k in range(1, most + 1)}


def elbow(fits: dict[int, KMeans]) -> int:
    """Choose the k at which inertia bends, or the largest if no bend shows."""
    if len(fits) < 3:
        return max(fits)
    inertias = [fit.inertia_ for fit in fits.values()]
    return int(
        KneeLocator(list(fits), inertias, S=0, curve="convex", direction="decreasing").knee or max(fits)
    )
