"""Every solver by name, behind one call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from services.core.errors import InputError
from services.core.learning import Answer
from services.core.thresholds import check_threshold
from services.counterfactual.gradient import INITIALISATIONS, Relaxation, seeded
from services.counterfactual.graph import ConceptGraph
from services.counterfactual.paths import order_path
from services.counterfactual.problem import Case, Problem, Solution
from services.counterfactual.search import search
from services.tracing import TracingModel
from services.tracing.devices import in_batches
from services.tracing.items import Neighbours

Solver = Callable[[Problem], list[Solution]]


def flip_everything(problem: Problem) -> list[Solution]:
    return problem.judge(problem.responses | problem.actionable)


def flip_random_half(problem: Problem) -> list[Solution]:
    responses = problem.responses.copy()
    for row, actionable in enumerate(problem.actionable):
        columns = seeded(problem, row).permutation(np.flatnonzero(actionable))
        responses[row, columns[: (len(columns) + 1) // 2]] = True
    return problem.judge(responses)


METHODS: dict[str, Solver] = {
    "search": search,
    "ktcf": Relaxation("ktcf", "rn"),
    "repaired": Relaxation("repaired", "rn"),
    **{f"ktcf-{start}": Relaxation("ktcf", start) for start in INITIALISATIONS},
    **{f"repaired-{start}": Relaxation("repaired", start) for start in INITIALISATIONS},
    "wachter": Relaxation("wachter", "rand"),
    "dice": Relaxation("dice", "rand"),
    "random-half": flip_random_half,
    "flip-everything": flip_everything,
}

SOLVERS = ("search", "ktcf", "repaired")
"""The methods that an operator may select for plans. They change only wrong answers."""


def find_solver(method: str) -> Solver:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method]


def solve(
    model: TracingModel,
    cases: Sequence[Case],
    graph: ConceptGraph,
    neighbours: Neighbours,
    solver: Solver = search,
    batch_size: int | None = None,
) -> list[Solution]:
    """Run a solver on the cases in batches, and return the solutions in the cases' order."""
    batch_size = batch_size or model.batch_size
    order = sorted(range(len(cases)), key=lambda number: len(cases[number].history))  # to pad little
    ordered = [cases[number] for number in order]
    solutions = in_batches(
        lambda batch: solver(Problem(model, batch, graph, neighbours)), ordered, batch_size
    )
    return [solutions[place] for place in np.argsort(order)]


@dataclass(frozen=True)
class Explanation:
    valid: bool
    flips: list[int]  # positions in the history
    path: list[int]  # their concepts in study order, ending at the target
    probability: float  # the prediction with those flips
    timed_out: bool


def explain(
    model: TracingModel,
    concepts: Sequence[int],
    correct: Sequence[int],
    target: int,
    *,
    graph: nx.Graph | None = None,
    method: str = "search",
    threshold: float = 0.5,
    locked: Sequence[int] = (),
) -> Explanation:
    """Find which answers would have to differ for the model to expect a correct answer on `target`.

    A concept is its row number in the model, and a node of `graph`. One-way edges are prerequisites.
    `locked` holds positions that must not change.
    """
    solver = find_solver(method)
    if len(concepts) != len(correct):
        raise InputError(f"There are {len(concepts)} concepts and {len(correct)} answers; they must pair up.")
    if invalid := [answer for answer in correct if answer not in (0, 1)]:
        raise InputError(f"An answer must be 0 or 1, not {invalid[0]}.")
    if invalid := [position for position in locked if not 0 <= position < len(concepts)]:
        raise InputError(f"Locked position {invalid[0]} is outside the history of {len(concepts)} answers.")
    check_threshold(threshold)
    known = model.vocabulary.concepts
    if invalid := [
        c for c in (*concepts, target) if c != int(c) or not (model.starter or 0 <= c < len(known))
    ]:
        raise InputError(
            f"The model has no concept {invalid[0]}. Its {len(known)} concepts are numbered from 0."
        )
    numbers, target = [int(concept) for concept in concepts], int(target)

    def name(concept: int) -> str:
        return known[concept] if concept in range(len(known)) else f"\x1f{concept}"

    graph = graph or nx.Graph()
    names = {concept: name(concept) for concept in (*numbers, target)}
    history = [Answer(None, (names[c],), bool(right), 0) for c, right in zip(numbers, correct, strict=True)]
    neighbours = {
        names[target]: [name(near) for near in nx.all_neighbors(graph, target)] if target in graph else []
    }
    concept_graph = ConceptGraph(nx.relabel_nodes(graph, name))
    case = Case(history, names[target], threshold, [int(position) for position in locked])
    (found,) = solve(model, [case], concept_graph, neighbours, solver)
    changed = [names[numbers[position]] for position in found.flips]
    path = order_path(
        concept_graph, changed, names[target], method="shortest" if method == "search" else "greedy"
    )
    rows = {named: number for number, named in names.items()}
    return Explanation(
        found.valid, list(found.flips), [rows[step] for step in path], found.probability, found.timed_out
    )
