from itertools import combinations, permutations

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.core.errors import InputError
from services.counterfactual import order_path
from services.counterfactual.graph import ConceptGraph


def respects(graph, path):
    return not any(graph.precedes(later, earlier) for earlier, later in combinations(path[:-1], 2))


@given(st.integers(0, 999), st.integers(0, 6), st.booleans())
def test_the_shortest_path_is_the_best_order_that_respects_prerequisites(seed, count, directed):
    network = nx.gnp_random_graph(9, 0.18, seed, directed)
    graph, path = ConceptGraph(network), order_path(network, range(count), 8)
    orders = [[*order, 8] for order in permutations(range(count))]
    assert path in orders and respects(graph, path)
    assert graph.length(path) == min(graph.length(order) for order in orders if respects(graph, order))


@given(st.integers(0, 999))
def test_a_large_set_respects_prerequisites_and_is_no_worse_than_greedy(seed):
    network = nx.gnp_random_graph(30, 0.05, seed, directed=True)
    path = order_path(network, range(25), 29)
    assert sorted(path) == [*range(25), 29] and path[-1] == 29 and respects(ConceptGraph(network), path)
    plain = ConceptGraph(network.to_undirected())
    shortest, greedy = (order_path(plain, range(25), 29, method=method) for method in ("shortest", "greedy"))
    assert plain.length(shortest) <= plain.length(greedy)


def test_greedy_walks_to_the_nearest_from_the_target_and_reverses():
    line = nx.path_graph(12)
    assert order_path(line, [3, 11, 6, 6, 5], 5, method="greedy") == [11, 3, 6, 5]
    assert order_path(line, [3, 11, 6, 6, 5], 5) == [11, 6, 3, 5]


def test_two_way_links_and_cycles_do_not_constrain_order():
    graph = ConceptGraph(nx.DiGraph([(1, 2), (2, 1), (2, 3), (3, 4), (4, 5), (5, 3), (0, 1)]))
    assert {(a, b) for a in range(6) for b in range(6) if graph.precedes(a, b)} == {(0, 1), (2, 3)}


def test_an_unconnected_pair_costs_the_largest_distance_plus_one():
    graph = ConceptGraph(nx.Graph([(0, 1), (1, 2), (7, 8)]))
    assert [graph.distance(0, other) for other in (0, 2, 7, 99)] == [0, 2, 3, 3]


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="shortest or greedy"):
        order_path(None, [1], 2, method="random")


def test_the_papers_table_5_path(data_dir):
    network = nx.Graph(pd.read_csv(data_dir / "kt" / "xes3g5m" / "kc_edges.csv").to_numpy().tolist())
    path = order_path(network, [55, 307, 166, 336], 252, method="greedy")
    assert ConceptGraph(network).length(path) == 21
