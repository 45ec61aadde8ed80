"""Geometry for the charts that the templates draw as SVG."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import atan2, degrees

ROW = 46
MOST_NEIGHBOURS = 6
PATH_X, NEIGHBOUR_X = 250, 350


@dataclass
class Node:
    concept: str
    x: float
    y: float
    step: int | None

    def angle_to(self, other: "Node") -> int:
        return round(degrees(atan2(other.y - self.y, other.x - self.x)))


@dataclass
class PathGraph:
    nodes: list[Node]
    links: list[tuple[Node, Node, str]]
    route: list[tuple[Node, Node]]
    height: float


def path_graph(path: Sequence[str], links: Iterable[tuple[str, str, str]]) -> PathGraph:
    """The path down the left, and the concepts linked to it on the right, those of the target first."""
    edges = list(links)
    around = [
        other
        for concept in reversed(path)
        for source, target, _ in edges
        for own, other in ((source, target), (target, source))
        if own == concept and other not in path
    ]
    neighbours = list(dict.fromkeys(around))[:MOST_NEIGHBOURS][::-1]
    height = ROW * max(len(path), len(neighbours) * 0.7)
    nodes = {c: Node(c, PATH_X, height * (n - 0.5) / len(path), n) for n, c in enumerate(path, 1)}
    nodes |= {
        c: Node(c, NEIGHBOUR_X, height * (n + 0.5) / len(neighbours), None) for n, c in enumerate(neighbours)
    }
    two_way = {(target, source) for source, target, _ in edges}
    drawn = [
        (nodes[source], nodes[target], "related" if (source, target) in two_way else kind)
        for source, target, kind in edges
        if source in nodes and target in nodes and (source in path) != (target in path)
    ]
    return PathGraph(list(nodes.values()), drawn, [(nodes[a], nodes[b]) for a, b in pairwise(path)], height)


def timeline_series(
    days: Sequence[tuple[date, Mapping[str, float]]], concepts: Iterable[str]
) -> dict[str, list[tuple[float, float]]]:
    """Each concept's points, as the share of the time span gone by and the mastery then."""
    first, span = days[0][0], (days[-1][0] - days[0][0]).days
    series = {
        concept: [
            ((day - first).days / span if span else 1, levels[concept])
            for day, levels in days
            if concept in levels
        ]
        for concept in concepts
    }
    return {concept: points for concept, points in series.items() if points}
