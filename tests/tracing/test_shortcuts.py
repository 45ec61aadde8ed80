"""The quick ways of scoring agree with the plain ones."""

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss, roc_auc_score
from torch.utils._python_dispatch import TorchDispatchMode

from services.core.learning import Answer, Syllabus
from services.counterfactual import Planner, planner
from services.tracing import Probe, TracingModel, dump_model, preset_model, train_model
from services.tracing.evaluation import score
from services.tracing.items import Vocabulary
from services.tracing.network import Shape
from services.tracing.relations import find_neighbours
from services.tracing.replay import Windows
from services.tracing.starter import ANY, CONCEPT, EVIDENCE, NEIGHBOUR, QUESTION, WINDOW
from tests.tracing.classroom import MODELS, SYLLABUS, answers, simulate, untrained

NEIGHBOURS = find_neighbours(SYLLABUS, ())
CLASS = list(simulate(4).values())


def plain_preset_logit(history, target):
    concepts = target[1]
    starter = preset_model().starter
    easiness, weights = starter.concept_easiness[0, 0].item(), starter.weights.tolist()
    expected, near = 1 / (1 + np.exp(-easiness)), set().union(*(NEIGHBOURS.get(c, ()) for c in concepts))

    def relevance(answer, scope):
        shared = len(set(concepts) & set(answer.concepts)) / len(concepts)
        on_neighbour = not shared and not near.isdisjoint(answer.concepts)
        return {ANY: 1, NEIGHBOUR: on_neighbour, CONCEPT: shared, QUESTION: answer[:2] == target}[scope]

    features, counts = [], {}
    for scope, decay, _ in EVIDENCE:
        residuals = information = counts[scope] = 0
        for answer in reversed(history[-WINDOW:]):
            weight = relevance(answer, scope) * np.exp(-decay * counts[scope])
            residuals += weight * (answer.correct - expected)
            information += weight * expected * (1 - expected)
            counts[scope] += relevance(answer, scope)
        features.append(residuals / (1 + information))
    return easiness + np.dot([*features, np.log1p(counts[CONCEPT]), min(counts[QUESTION], 1)], weights)


@pytest.mark.parametrize("length", [0, 7, WINDOW - 2, WINDOW + 9])
def test_the_starter_follows_its_definition_as_a_tail_pushes_answers_out_of_the_window(length):
    histories = [(history * 60)[:length] for history in CLASS[:2]]
    more = answers("a1+ ab+ b1+ c0+")
    items = [answer[:2] for answer in more]
    probe = Probe(preset_model().in_double_precision(), histories, items[:2], NEIGHBOURS, others=items)
    asked = [(row, count, target) for row in (1, 0) for count in (4, 0, 1, 3) for target in items]
    rows, counts, targets = zip(*asked, strict=True)
    found = probe.extended(np.array(rows), [items[:count] for count in counts], targets)
    plain = [plain_preset_logit(histories[row] + more[:count], target) for row, count, target in asked]
    assert found == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("name", ["dkt", "dkvmn"])
@pytest.mark.parametrize("library", [np, torch])
def test_tails_that_share_steps_score_as_each_alone(name, library):
    items, random = [answer[:2] for answer in answers("a1+ ab+")], np.random.default_rng(0)
    probe = Probe(untrained(name).in_double_precision(), CLASS, items[:1] * 4, NEIGHBOURS, practice=items)
    probe._readers[0]._xp = library
    rows = random.integers(4, size=40)
    tails = [[items[pick] for pick in random.integers(2, size=random.integers(5))] for _ in rows]
    alone = [probe.extended(np.array([row]), [tail])[0] for row, tail in zip(rows, tails, strict=True)]
    assert probe.extended(rows, tails) == pytest.approx(alone, abs=1e-6)


@pytest.mark.parametrize("library", [np, torch])
def test_an_ensemble_read_by_member_scores_as_one_wide_network(library):
    vocabulary, rows, results = Vocabulary(SYLLABUS.concepts), np.arange(len(CLASS)), []
    model, *members = (
        TracingModel("dkt", vocabulary, Shape(size), with_starter=False) for size in (12, 4, 4, 4)
    )
    model.network.load_ensemble([member.network for member in members])
    network = (model := model.in_double_precision()).network
    assert (network.members, members[0].network.members) == (3, 1)
    for network.members in (3, 1):
        probe = Probe(model, CLASS, [(None, ("b",))] * len(CLASS), NEIGHBOURS)
        probe._readers[0]._xp = library
        results.append(
            [*probe.gains(rows, probe.responses, rows + 9).flat, *probe.exact(rows, ~probe.responses)]
        )
    assert results[0] == pytest.approx(results[1], abs=1e-6)


def test_the_number_of_threads_does_not_change_an_ensemble():
    before, saved = torch.get_num_threads(), set()
    for threads in (1, 3):
        torch.set_num_threads(threads)
        saved.add(dump_model(train_model(simulate(12), SYLLABUS, kind="dkt", device=torch.device("cpu"))))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    assert len(saved) == 1


@pytest.mark.parametrize("name", MODELS)
def test_concepts_traced_in_parts_have_the_same_mastery(name, monkeypatch):
    whole = Planner(untrained(name), SYLLABUS).trace([*CLASS, []])
    monkeypatch.setattr(planner, "TRACED_CONCEPTS", 2)
    assert Planner(untrained(name), SYLLABUS).trace([*CLASS, []]) == whole


def test_a_student_of_thousands_of_concepts_has_a_mastery_of_each():
    history = [Answer(str(number), (str(number),), number % 2 == 0, number) for number in range(5000)]
    (trace,) = Planner(preset_model(), Syllabus((), (), {})).trace([history])
    assert len(trace.mastery) == 5000 and trace.needs[0].concept == "4999"


class InnerSizes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        if operation.overloadpacket is torch.ops.aten.bmm:
            self.seen.add(arguments[0].shape[2])
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("name", MODELS)
def test_no_product_is_one_that_cuda_would_give_to_triton(name):
    model, rows = untrained(name), np.arange(len(CLASS))
    with InnerSizes() as sizes:
        probe = Probe(model, CLASS, [(None, ("b",))] * len(CLASS), NEIGHBOURS)
        probe.gains(rows, probe.responses, rows + 5)
        probe.soft(rows, probe.tensor(probe.responses).requires_grad_()).sum().backward()
        if model.network:
            Windows(model, CLASS, 9).forward(model.network.requires_grad_(), rows)[0].sum().backward()
    assert 1 not in sizes.seen


def test_auc_and_log_loss_are_scikit_learns_even_with_ties():
    random = np.random.default_rng(0)
    logits = random.normal(size=300).round(1)
    correct = random.logistic(size=300) < logits
    found = score(correct, logits)
    assert found["auc"] == pytest.approx(roc_auc_score(correct, logits))
    assert found["log_loss"] == pytest.approx(log_loss(correct, 1 / (1 + np.exp(-logits))))
