from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.core.errors import InputError, NotEnoughDataError
from services.counterfactual import METHODS, explain
from services.counterfactual.gradient import Relaxation
from services.counterfactual.problem import Case, probability
from services.counterfactual.search import search
from services.counterfactual.solvers import solve
from services.papers.ktcf import Experiment, summarise
from services.tracing import Probe, load_pykt, preset_model
from services.tracing.items import typical
from tests.tracing.classroom import (
    CONCEPTS,
    DEVICES,
    MODELS,
    SYLLABUS,
    answers,
    histories,
    simulate,
    untrained,
)

CHECKPOINT = Path(__file__).parents[1] / "tracing" / "pykt" / "dkt.ckpt"


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="module", params=MODELS)
def trial(request, device):
    return Experiment(untrained(request.param, device).in_double_precision(), SYLLABUS)


def predicted(trial, case, flips=()):
    """From a fresh history, by the differentiable path, which the search does not use."""
    history = [a._replace(correct=a.correct ^ (at in flips)) for at, a in enumerate(case.history)]
    probe = Probe(trial.model, [history], [typical(case.target)], trial.neighbours)
    return float(probability(probe.soft(np.array([0]), probe.tensor(probe.responses)).item()))


def a_case(trial, history, target, rise, locked=()):
    present = predicted(trial, Case(history, target))
    return Case(history, target, present + (1 - present) * rise, locked)


def solved(trial, cases, solver=search):
    return solve(trial.model, cases, trial.graph, trial.neighbours, solver)


@settings(max_examples=25)
@given(histories(), st.sampled_from(CONCEPTS), st.floats(0.01, 0.6), st.sets(st.integers(0, 19), max_size=3))
def test_a_valid_result_is_valid_actionable_and_has_no_flip_to_spare(trial, history, target, rise, locked):
    case = a_case(trial, history, target, rise, [at for at in locked if at < len(history)])
    (found,) = solved(trial, [case])
    allowed = {at for at, answer in enumerate(history) if not answer.correct} - locked
    assert set(found.flips) <= allowed and not found.timed_out
    assert found.probability == pytest.approx(predicted(trial, case, found.flips), abs=1e-6)
    assert found.valid == (found.probability > case.goal)
    assert found.valid or predicted(trial, case, allowed) <= case.goal
    assert all(predicted(trial, case, set(found.flips) - {flip}) <= case.goal for flip in found.flips)


def test_the_search_is_near_the_enumerated_minimum_and_the_same_in_a_batch(trial):
    cases = [
        a_case(trial, history[: 6 + n % 5], "b", 0.15) for n, history in enumerate(simulate(20).values())
    ]
    solutions = solved(trial, cases)
    assert solutions == [solved(trial, [case])[0] for case in cases]
    flips = fewest = 0
    for case, found in zip(cases, solutions, strict=True):
        wrong = [at for at, answer in enumerate(case.history) if not answer.correct]
        sets = (chosen for size in range(len(found.flips) + 1) for chosen in combinations(wrong, size))
        if found.valid:
            flips += len(found.flips)
            fewest += next(len(chosen) for chosen in sets if predicted(trial, case, chosen) > case.goal)
    assert 0 < flips <= 1.1 * fewest


def test_of_equally_few_flips_the_nearest_is_taken():
    concepts, correct = [1, 5], [0, 0]
    present = explain(preset_model(), concepts, correct, 0, threshold=0.01).probability
    for graph, nearest in ((nx.path_graph([0, 9, 1, 8, 5]), 0), (nx.path_graph([0, 9, 5, 8, 1]), 1)):
        found = explain(preset_model(), concepts, correct, 0, graph=graph, threshold=present + 0.01)
        assert (found.flips, found.path) == ([nearest], [concepts[nearest], 0])


def test_past_its_deadline_the_search_says_so():
    trial = Experiment(preset_model(), SYLLABUS)
    (found,) = search(trial.problem([Case(answers("a0- a1- a2-"), "a")]), deadline=-1)
    assert found.timed_out and not found.valid and not found.flips


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("ktcf", "repaired")])
def test_every_method_is_judged_on_binary_answers_and_keeps_locks(method, device):
    trial = Experiment(untrained("dkt-with-starter", device), SYLLABUS)
    case = a_case(trial, answers("a0- b0- b1+ c0- b2- ab-"), "b", 0.1, locked=[5])
    (found,) = solved(trial, [case], METHODS[method])
    assert found.probability == pytest.approx(predicted(trial, case, found.flips), abs=1e-4)
    assert 5 not in found.flips
    assert 2 not in found.flips or method in ("wachter", "dice")


@pytest.mark.parametrize("method", ["ktcf-gs", "dice"])
def test_adam_gives_each_case_of_a_batch_its_own_result(method):
    trial = Experiment(preset_model().in_double_precision(), SYLLABUS)
    cases = [Case(history[: 5 + 9 * n], "b", 0.8) for n, history in enumerate(simulate(3).values())]
    assert solved(trial, cases, METHODS[method]) == [solved(trial, [c], METHODS[method])[0] for c in cases]


def test_only_the_repaired_form_feels_its_sparsity_and_concept_losses():
    trial = Experiment(preset_model(), SYLLABUS)
    case = Case(answers("d0- d1- d2- c0- b0- a0- a1- a2-"), "a")

    def flips(family, **weights):
        return solved(trial, [case], Relaxation(family, "rand", **weights))[0].flips

    assert flips("ktcf", sparsity_weight=5, concept_weight=5) == tuple(range(8))
    assert flips("repaired", sparsity_weight=5) == ()
    assert flips("repaired", sparsity_weight=0, concept_weight=5) == (5, 6, 7)


def test_explain_takes_a_pykt_model_and_arrays():
    model, concepts, correct = load_pykt(CHECKPOINT), np.array([0, 1, 2, 3, 1, 4]), np.zeros(6, dtype=int)
    highest = max(explain(model, concepts, np.eye(6)[n], 2, threshold=0.01).probability for n in range(6))
    found = explain(model, concepts, correct, 2, graph=nx.path_graph(6), threshold=highest - 1e-4)
    assert found.valid and len(found.flips) == 1 and found.path[-1] == 2
    assert not explain(model, concepts, correct, 2, threshold=highest - 1e-4, locked=range(6)).valid
    assert explain(model, [], [], 2, threshold=0.01).path == [2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"concepts": [0]}, "must pair up"),
        ({"correct": [0, 2]}, "must be 0 or 1"),
        ({"concepts": [0, 6]}, "no concept 6"),
        ({"target": -1}, "no concept -1"),
        ({"locked": [2]}, "outside the history"),
        ({"threshold": 1}, "between 0 and 1"),
        ({"method": "magic"}, "no method 'magic'"),
    ],
)
def test_explain_names_a_bad_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        explain(load_pykt(CHECKPOINT), **{"concepts": [0, 1], "correct": [0, 0], "target": 2} | arguments)


def test_cases_are_expected_failures_and_the_rule_loosens_when_it_must():
    trial = Experiment(preset_model(), SYLLABUS)
    cases, share = trial.choose_cases(simulate(80), 30)
    assert (len(cases), share) == (30, 0.45)
    assert all(predicted(trial, case) <= 0.5 for case in cases)
    assert trial.choose_cases(simulate(22), 30)[1] < 0.45
    with pytest.raises(NotEnoughDataError):
        trial.choose_cases({"perfect": answers("a0+ a1+")})


def test_the_six_metrics_and_the_path_lengths():
    trial = Experiment(preset_model(), SYLLABUS)
    case = Case(answers("c0- a0- b0+ d0-"), "d", 0.01)
    summary = summarise(
        trial.run([case], lambda problem: problem.judge(np.array([[True, True, False, False]])))
    )
    means = {name: mean for name, (mean, _) in summary.items()}
    assert means.pop("seconds") > 0
    assert list(means.values()) == [1, 3, 3 / 4, 1, 1 / 3, 5, 3, 3]
