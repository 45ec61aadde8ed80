"""Distances and prerequisites between concepts."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import networkx as nx

from services.core.learning import Link


class ConceptGraph:
    """Concepts joined by links. A one-way edge outside any cycle is also a prerequisite."""

    def __init__(self, graph: nx.Graph, directed: nx.DiGraph | None = None) -> None:
        self._graph = graph.to_undirected(as_view=True) if graph.is_directed() else graph
        self._prerequisites = nx.DiGraph()
        if directed := directed or (graph if graph.is_directed() else None):
            cycles = nx.strongly_connected_components(directed)
            cycle = {concept: number for number, members in enumerate(cycles) for concept in members}
            self._prerequisites.add_edges_from((a, b) for a, b in directed.edges() if cycle[a] != cycle[b])
        self._distances: dict[Hashable, dict[Hashable, float]] = {}
        self._dependants: dict[Hashable, set[Hashable]] = {}

    @classmethod
    def from_links(cls, links: Sequence[Link]) -> "ConceptGraph":
        prerequisites = [link[:2] for link in links if link.kind == "prerequisite"]
        return cls(nx.Graph([link[:2] for link in links]), nx.DiGraph(prerequisites))

    def distance(self, concept: Hashable, target: Hashable) -> float:
        """Measure the shortest route. An unconnected pair costs the graph's largest distance plus one."""
        if target not in self._distances:
            linked = target in self._graph
            self._distances[target] = (
                nx.single_source_dijkstra_path_length(self._graph, target) if linked else {target: 0}
            )
        found = self._distances[target].get(concept)
        return self._unconnected_distance if found is None else found

    def length(self, path: Iterable[Hashable]) -> float:
        return sum(self.distance(*step) for step in pairwise(path))

    def precedes(self, concept: Hashable, other: Hashable) -> bool:
        """Whether `concept` is a prerequisite of `other`, directly or through a chain."""
        if concept not in self._prerequisites:
            return False
        if concept not in self._dependants:
            self._dependants[concept] = nx.descendants(self._prerequisites, concept)
        return other in self._dependants[concept]

    @cached_property
    def _unconnected_distance(self) -> float:
        components = (
            self._graph.subgraph(members).copy() for members in nx.connected_components(self._graph)
        )
        return 1 + max((nx.diameter(part, usebounds=True, weight="weight") for part in components), default=0)
