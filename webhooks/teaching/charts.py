"""Geometry for the charts that the templates draw as SVG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import atan2, degrees

from services.core.advice import MasteryOnDay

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
    """Lay out the path on the left, and the concepts linked to it on the right, the target's first."""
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
    days: Sequence[MasteryOnDay], concepts: Iterable[str]
) -> dict[str, list[tuple[float, float]]]:
    """Place each concept's points, as the share of the time span gone by and the mastery then."""
    first, span = days[0].day, (days[-1].day - days[0].day).days
    series = {
        concept: [
            ((each.day - first).days / span if span else 1, each.concepts[concept])
            for each in days
            if concept in each.concepts
        ]
        for concept in concepts
    }
    return {concept: points for concept, points in series.items() if points}
