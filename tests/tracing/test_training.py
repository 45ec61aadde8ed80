import json
from dataclasses import replace
from itertools import count

import pytest
import torch

from services.core.errors import InputError, NotEnoughDataError
from services.core.learning import Answer, Link, Syllabus
from services.core.progress import silently
from services.tracing import (
    KINDS,
    TracingModel,
    cross_validate,
    dump_model,
    evaluate,
    load_model,
    preset_model,
    split_students,
    train_challenger,
    train_model,
)
from services.tracing.evaluation import predict_answers
from services.tracing.items import Vocabulary
from services.tracing.later import later_answers
from services.tracing.network import Shape
from services.tracing.network_fit import Schedule, fit_network
from services.tracing.relations import find_neighbours, infer_links
from tests.tracing.classroom import DEVICES, SYLLABUS, answers, simulate

CPU = torch.device("cpu")
CLASS = simulate(60)


def challenge(histories=CLASS, syllabus=SYLLABUS, *, incumbent=None, device=CPU, **options):
    return train_challenger(
        histories, syllabus, incumbent=incumbent or preset_model(), device=device, **options
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_beats_the_preset_and_reports_its_progress(kind, device):
    stages = []
    result = challenge(kind=kind, device=torch.device(device), progress=lambda *stage: stages.append(stage))
    assert result.better and result.model.kind == kind
    assert result.metrics["auc"] > result.incumbent_metrics["auc"] + 0.03
    assert json.loads(json.dumps(result.metrics, allow_nan=False)) == result.metrics
    assert stages[-1][0] == kind and stages[-1][1] == stages[-1][2]


def test_a_small_class_gets_the_starter_and_an_equal_model_is_not_promoted():
    first = challenge()
    assert first.model.kind == "starter"
    assert not challenge(incumbent=first.model).better


def test_the_model_ignores_held_out_answers_and_the_order_of_students():
    held_out = split_students(CLASS)[1]
    inverted = {
        key: [a._replace(correct=not a.correct) for a in history] for key, history in held_out.items()
    }
    shuffled = dict(reversed((CLASS | inverted).items()))
    assert dump_model(challenge(shuffled, kind="dkt").model) == dump_model(challenge(kind="dkt").model)


def test_a_student_is_on_one_side_in_every_course():
    training, held_out = split_students({f"{key}\x1f{course}": [] for key in CLASS for course in "xy"})
    assert {key.partition("\x1f")[0] for key in held_out} == set(split_students(CLASS)[1])
    assert held_out and len(training) > 2 * len(held_out)


@pytest.mark.parametrize("histories", [{}, simulate(1), simulate(30, length=1)])
def test_too_little_data_is_said_plainly(histories):
    with pytest.raises(NotEnoughDataError, match="needs 20 answers"):
        challenge(histories)


def test_a_class_that_is_always_right_has_no_auc():
    perfect = {key: [a._replace(correct=True) for a in history] for key, history in CLASS.items()}
    assert challenge(perfect).metrics["auc"] is None


def test_an_unknown_kind_lists_the_known():
    with pytest.raises(InputError, match="starter, dkt, dkvmn, sakt"):
        train_model(CLASS, SYLLABUS, kind="akt", device=CPU)


def test_cross_validation_tests_each_student_once():
    folds = cross_validate(CLASS, SYLLABUS, 3, kind="starter", device=CPU)
    assert [fold["students"] for fold in folds] == [20, 20, 20]
    assert all(fold["auc"] > 0.7 for fold in folds)


def test_the_interval_of_the_auc_holds_it_and_narrows_with_more_students():
    few, many = (evaluate(preset_model(), simulate(count), SYLLABUS) for count in (10, 60))
    (low, high), (lower, higher) = many["auc_interval"], few["auc_interval"]
    assert low < many["auc"] < high and high - low < higher - lower
    assert evaluate(preset_model(), simulate(3), SYLLABUS)["auc_interval"] is None


def test_mastery_is_taught_by_the_next_new_question_and_never_by_a_retry():
    history = answers("a0- a0- b0+ a0+ a1+ b0+")
    torch.manual_seed(0)
    found = {(at, *later) for _ in range(200) for at, later in enumerate(later_answers(history))}
    assert {(at, place) for at, concept, place in found if concept == "a"} == {
        (0, 0), (1, 4), (2, 4), (3, 4), (4, 4), (5, None)
    }  # fmt: skip
    assert {(at, place) for at, concept, place in found if concept == "b"} == {
        (3, None),
        (4, None),
        (5, None),
    }


def test_an_ensemble_predicts_the_mean_logit_of_its_members():
    vocabulary = Vocabulary(SYLLABUS.concepts, tuple(SYLLABUS.questions))
    whole, *members = (
        TracingModel("dkt", vocabulary, Shape(size), with_starter=False) for size in (12, 4, 4, 4)
    )
    for member in members:
        for weights in member.parameters():
            weights.normal_()
    whole.network.load_ensemble([member.network for member in members])
    joined, *apart = (predict_answers(model, [CLASS["student-0"]], {}) for model in (whole, *members))
    assert joined == pytest.approx(sum(apart) / 3, abs=1e-4)


def test_running_out_of_memory_in_a_backward_pass_counts_no_gradient_twice(monkeypatch):
    backward, passes, histories = torch.Tensor.backward, count(), list(CLASS.values())

    def failing_at_the_end(loss):
        backward(loss)
        if next(passes) in (0, 2):  # the whole batch, then its second half
            raise torch.OutOfMemoryError

    def fitted():
        torch.manual_seed(0)
        model = TracingModel("dkt", Vocabulary(SYLLABUS.concepts), Shape(4, dropout=0), with_starter=False)
        fit_network(model, model.network, histories, histories, {}, Schedule(0.1, 0, epochs=1), silently)
        return model.state_dict()

    expected = fitted()
    monkeypatch.setattr(torch.Tensor, "backward", failing_at_the_end)
    torch.testing.assert_close(fitted(), expected, atol=1e-4, rtol=0)


def test_a_graph_is_inferred_only_when_missing_and_is_saved_with_the_model():
    assert not challenge().model.inferred_links
    model = challenge(syllabus=replace(SYLLABUS, links=())).model
    assert load_model(dump_model(model)).inferred_links == model.inferred_links != ()


def test_concepts_studied_together_are_linked():
    sessions = [[Answer(None, (concept,), True, 0) for concept in pair * 5] for pair in ("ab", "cd")]
    assert infer_links(sessions) == [Link("a", "b", "related"), Link("c", "d", "related")]


def test_a_heading_relates_the_concepts_under_it():
    links = (Link("topic", "x", "related"), Link("topic", "y", "related"), Link("y", "z", "related"))
    syllabus = Syllabus(("topic", "x", "y", "z"), links, {concept: (concept,) for concept in "xyz"})
    assert find_neighbours(syllabus, ())["x"] == {"topic", "y"}
