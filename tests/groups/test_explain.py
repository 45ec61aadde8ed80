from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

from services.core.errors import InputError
from services.groups import dice, explain_group
from services.groups.chart import greedy_steps
from services.groups.dice import Dice
from services.groups.problem import GroupProblem
from services.groups.search import levels_reached
from services.groups.warren import select_members

COLUMNS = ["forum", "quiz", "page", "wiki"]


class Linear:
    def __init__(self, weights, bias):
        self.weights, self.bias, self.calls = np.array(weights), bias, 0

    def predict_proba(self, frame):
        self.calls += 1
        risk = expit(self.bias - frame[COLUMNS].to_numpy(float) @ self.weights)
        return np.column_stack([1 - risk, risk])


def frames(seed=0, size=20):
    random = np.random.default_rng(seed)
    return (
        pd.DataFrame(random.integers(0, 10, (size, 4)), columns=COLUMNS),
        pd.DataFrame(random.integers(5, 40, (100, 4)), columns=COLUMNS),
    )


@given(st.integers(0, 1000), st.lists(st.floats(-0.05, 0.2), min_size=4, max_size=4), st.integers(0, 5))
def test_minimums_are_few_real_and_honestly_measured(seed, weights, max_changes):
    model, (members, passing) = Linear(weights, 3), frames(seed)
    found = explain_group(model, members, passing, max_changes=max_changes, levers=COLUMNS[:3])
    after = members.assign(**{name: np.maximum(members[name], at) for name, at in found.minimums.items()})
    assert len(found.minimums) <= max_changes
    assert all(name != "wiki" and at in passing[name].to_numpy() for name, at in found.minimums.items())
    assert found.validity == (model.predict_proba(after)[:, 1] < 0.5).mean()
    assert found.validity >= (model.predict_proba(members)[:, 1] < 0.5).mean()
    assert found.lowered == 0


@pytest.mark.parametrize("seed", range(4))
def test_search_is_within_a_twentieth_of_trying_every_plan(seed):
    model, (members, passing) = Linear(np.random.default_rng(seed).uniform(0.05, 0.2, 4), 4), frames(seed)
    problem = GroupProblem(model, members, passing, COLUMNS)
    levels = levels_reached(problem)
    plans = np.array(
        [
            problem.plan_of({COLUMNS[first]: one, COLUMNS[second]: other})
            for first, second in combinations(range(4), 2)
            for one, other in product([-np.inf, *levels[first]], [-np.inf, *levels[second]])
        ]
    )
    valid = plans[(problem.risk_under(plans, np.arange(len(members))) < 0.5).all(axis=1)]
    cheapest = (np.maximum(valid[:, None] - problem.values, 0) / problem.scale).mean(axis=(1, 2)).min()
    found = explain_group(model, members, passing, max_changes=2)
    assert (found.validity, found.cost) == (1, pytest.approx(cheapest, rel=0.05))


@pytest.mark.parametrize(("bias", "validity"), [(-5, 1), (500, 0)])
def test_nothing_is_asked_when_nothing_is_needed_or_nothing_helps(bias, validity):
    found = explain_group(Linear([0.1] * 4, bias), *frames())
    assert (found.minimums, found.validity) == ({}, validity)


def test_columns_that_are_not_numbers_reach_the_model_unchanged():
    class ByCampus(Linear):
        def predict_proba(self, frame):
            assert (frame["campus"] == "north").all()
            return super().predict_proba(frame)

    members, passing = frames()
    assert explain_group(ByCampus([0.2, 0, 0, 0], 3), members.assign(campus="north"), passing).validity == 1


def test_the_paper_method_finds_the_key_feature_and_is_repeatable():
    model, (members, passing) = Linear([0, 0.3, 0, 0], 5), frames(size=8)
    found = explain_group(model, members, passing, method="paper", max_changes=1, threshold=0.3)
    assert list(found.minimums) == ["quiz"]
    assert found.validity == 1
    assert found == explain_group(model, members, passing, method="paper", max_changes=1, threshold=0.3)


def test_both_methods_work_with_a_forest_and_search_is_cheaper():
    members, passing = frames(size=8)
    forest = RandomForestClassifier(10, random_state=0).fit(
        pd.concat([members, passing]), [1] * 8 + [0] * 100
    )
    ours, theirs = (explain_group(forest, members, passing, method=method) for method in ("search", "paper"))
    assert ours.validity == 1
    assert ours.cost < theirs.cost


def test_dice_is_bounded(monkeypatch):
    monkeypatch.setattr(dice, "_MAX_CALLS", 12)
    model, (members, passing) = Linear([0.3] * 4, 12), frames()
    found = dice.Dice(GroupProblem(model, members, passing, COLUMNS)).counterfactuals(0, 50, seed=0)
    assert len(found) == 50
    assert 12 < model.calls <= 24


def test_the_paper_method_survives_dice_finding_nothing():
    assert explain_group(Linear([0] * 4, 5), *frames(size=2), method="paper").validity == 0


def test_selection():
    members = pd.DataFrame({"quiz": [0, 4, 5, 6, 20]})
    problem, random = GroupProblem(None, members, members, ["quiz"]), np.random.default_rng(0)
    assert select_members(problem, "closest", 0.4, random).tolist() == [3, 2]
    assert select_members(problem, "farthest", 0.01, random).tolist() == [4]
    assert len(set(select_members(problem, "random", 0.5, random))) == 3
    assert len(select_members(problem, "full", 0.1, random)) == 5


def test_the_greedy_chart_takes_the_largest_step_first():
    problem = GroupProblem(Linear([0.05, 0.2, 0.1, 0], 4), *frames(), COLUMNS)
    steps = greedy_steps(problem, problem.plan_of({"forum": 20, "quiz": 20, "page": 20}))
    assert [step.lever for step in steps] == [None, "quiz", "page", "forum"]
    assert (np.diff([step.risk for step in steps]) < 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "best"}, "Unknown method"),
        ({"levers": ["video"]}, "no column 'video'"),
        ({"threshold": 50}, "between 0 and 1"),
        ({"members": frames()[0][:0]}, "members is empty"),
        ({"passing": frames()[1].assign(quiz=np.nan)}, "'quiz' of passing"),
    ],
)
def test_bad_input_is_named(change, message):
    members, passing = frames()
    with pytest.raises(InputError, match=message):
        explain_group(Linear([0.1] * 4, 3), **{"members": members, "passing": passing, **change})


def test_the_paper_method_finds_a_lever_whose_values_are_tiny():
    class Model:
        def predict_proba(self, frame):
            risk = (frame["tiny"] < 4e-5).to_numpy(float)
            return np.column_stack([1 - risk, risk])

    members = pd.DataFrame({"other": np.arange(8.0), "tiny": 1e-5})
    passing = pd.DataFrame({"other": np.arange(8.0), "tiny": np.linspace(5e-5, 9e-5, 8)})
    found = explain_group(Model(), members, passing, method="paper", max_changes=1)
    assert (list(found.minimums), found.validity) == (["tiny"], 1)


def test_dice_changes_counts_by_whole_numbers():
    members, passing = (frame.round() for frame in frames())
    found = Dice(GroupProblem(Linear([0.1, 0.1, 0.1, 0.1], 6), members, passing, COLUMNS)).counterfactuals(
        0, 3, 0
    )
    assert len(found) == 3
    assert (found % 1 == 0).all()
