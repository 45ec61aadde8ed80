"""Putting concepts in a study order that ends at the target."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import networkx as nx
import numpy as np

from services.core.errors import InputError
from services.counterfactual.graph import ConceptGraph

Concept = TypeVar("Concept", bound=Hashable)

EXACT_LIMIT = 15  # concepts before the target; the exact method doubles in cost with each


def order_path(
    graph: nx.Graph | ConceptGraph | None,
    concepts: Iterable[Concept],
    target: Concept,
    *,
    method: str = "shortest",
) -> list[Concept]:
    """Put concepts in a study order: each once, and then the target.

    "shortest" puts prerequisites first, and is exact for up to 15 concepts and a local optimum beyond.
    "greedy" is the paper's Algorithm 2: nearest neighbours from the target, reversed.
    """
    if method not in ("shortest", "greedy"):
        raise InputError(f"There is no path method {method!r}. Choose shortest or greedy.")
    stops = [*(concept for concept in dict.fromkeys(concepts) if concept != target), target]
    if len(stops) <= 2:
        return stops
    if not isinstance(graph, ConceptGraph):
        graph = ConceptGraph(graph or nx.Graph())
    distances = np.array([[graph.distance(a, b) for b in stops] for a in stops], dtype=float)
    before = np.array(
        [[method == "shortest" and graph.precedes(a, b) for b in stops[:-1]] for a in stops[:-1]]
    )
    if method == "greedy":
        order = _greedy(distances, before)
    elif len(before) <= EXACT_LIMIT:
        order = _exact(distances, before)
    else:
        order = _improved(_greedy(distances, before), distances, before)
    return [stops[stop] for stop in order]


def _greedy(distances: np.ndarray, before: np.ndarray) -> list[int]:
    """Order stops backwards from the target, taking the nearest each time.

    `before[a, b]` says that stop a must come before stop b. The target is the last stop.
    """
    order, left = [len(before)], np.ones(len(before), dtype=bool)
    while left.any():
        may_come_last = left & ~before[:, left].any(axis=1)
        order.append(int(np.where(may_come_last, distances[order[-1], :-1], np.inf).argmin()))
        left[order[-1]] = False
    return order[::-1]


def _exact(distances: np.ndarray, before: np.ndarray) -> list[int]:
    """Find the shortest order by Held and Karp's method.

    Sets of stops are bit masks, and `cost[visited, last]` is the shortest way through one.
    """
    count = len(before)
    bits, sets = 1 << np.arange(count), np.arange(1 << count)
    prerequisites = bits @ before
    cost = np.full((len(sets), count), np.inf)
    cost[bits, np.arange(count)] = np.where(prerequisites == 0, 0, np.inf)
    for size in range(1, count):
        layer = sets[np.bitwise_count(sets) == size][:, None]
        unvisited, ready = layer & bits == 0, layer & prerequisites == prerequisites
        rows, stops = np.nonzero(unvisited & ready)
        visited = layer[rows, 0]
        cost[visited | bits[stops], stops] = (cost[visited] + distances[stops, :-1]).min(axis=1)
    order, remaining = [count], len(sets) - 1
    while remaining:
        totals = cost[remaining] + distances[order[-1], :-1]
        order.append(count - 1 - int(totals[::-1].argmin()))  # ties keep the order given
        remaining ^= 1 << order[-1]
    return order[::-1]


def _improved(order: list[int], distances: np.ndarray, before: np.ndarray) -> list[int]:
    """Move one stop at a time to its best allowed place, until no move shortens the path."""
    moved = True
    while moved:
        moved = False
        for stop in order[:-1]:
            rest = np.array([other for other in order if other != stop])
            detours = distances[stop, rest]
            detours[1:] += distances[rest[:-1], stop] - distances[rest[:-1], rest[1:]]
            last_prerequisite = np.flatnonzero(before[rest[:-1], stop]).max(initial=-1)
            first_dependant = np.flatnonzero(before[stop, rest[:-1]]).min(initial=len(rest))
            detours[: 1 + last_prerequisite] = np.inf
            detours[1 + first_dependant :] = np.inf
            if detours.min() < detours[order.index(stop)] - 1e-9:
                order, moved = np.insert(rest, detours.argmin(), stop).tolist(), True
    return order
