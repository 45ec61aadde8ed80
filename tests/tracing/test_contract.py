"""One contract for every model: all the ways of asking it agree."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from services.core.errors import InputError
from services.core.learning import Answer
from services.tracing import Probe, dump_model, load_model
from services.tracing.devices import in_batches
from services.tracing.evaluation import predict_answers
from services.tracing.relations import find_neighbours
from tests.tracing.classroom import DEVICES, MODELS, SYLLABUS, WINDOW, answers, histories, simulate, untrained

NEIGHBOURS = find_neighbours(SYLLABUS, ())
TARGET = (None, ("b",))


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="module", params=MODELS)
def model(request, device):
    return untrained(request.param, device).in_double_precision()


def logit(model, history, target=TARGET):
    probe = Probe(model, [history], [target], NEIGHBOURS)
    return probe.soft(np.array([0]), probe.tensor(probe.responses)).item()


def test_training_and_serving_predict_alike(model):
    history = simulate(1, WINDOW)["student-0"]
    served = [logit(model, history[:at], answer[:2]) for at, answer in enumerate(history)]
    assert predict_answers(model, [history], NEIGHBOURS) == pytest.approx(served, abs=1e-9)


@settings(max_examples=12)
@given(st.lists(histories(), min_size=1, max_size=3), st.integers(0, 99))
def test_changed_answers_in_a_batch_score_as_fresh_histories_alone(model, batch, seed):
    probe = Probe(model, batch, [TARGET] * len(batch), NEIGHBOURS)
    rows, random = np.arange(len(batch)), np.random.default_rng(seed)
    for _ in range(2):
        responses = probe.responses ^ (probe.answered & (random.random(probe.responses.shape) < 0.2))
        changed = [
            [a._replace(correct=r) for a, r in zip(history[-model.window :], row[answered], strict=True)]
            for history, row, answered in zip(batch, responses, probe.answered, strict=True)
        ]
        assert probe.exact(rows, responses) == pytest.approx([logit(model, h) for h in changed], abs=1e-6)
        probe.gains(rows, responses, rows + 5)  # moves the cached states
    assert probe.extended(rows, [()] * len(rows)) == pytest.approx([logit(model, h) for h in batch], abs=1e-6)


def test_appended_answers_score_as_a_longer_history(model):
    history, more = answers("a0- b0- c0+"), answers("a1+ ab+ b1+")
    items = [answer[:2] for answer in more]
    probe = Probe(model, [history], [TARGET], NEIGHBOURS, practice=items)
    extended = probe.extended(np.zeros(4, dtype=int), [items[:count] for count in range(4)])
    assert extended == pytest.approx([logit(model, history + more[:count]) for count in range(4)], abs=1e-6)


def test_fractional_answers_have_the_true_gradient(model):
    probe = Probe(model, [answers("a0- b0- c0+ ab-")], [TARGET], NEIGHBOURS)
    fractions = probe.tensor(np.array([[0.2, 0.5, 0.9, 0.4]])).requires_grad_()
    assert torch.autograd.gradcheck(lambda r: probe.soft(np.array([0]), r), fractions, nondet_tol=1e-12)


def test_gains_follow_the_true_effect_of_each_flip(model):
    probe = Probe(model, [simulate(1, WINDOW)["student-0"]], [TARGET], NEIGHBOURS)
    rows, one = np.zeros(WINDOW, dtype=int), np.eye(WINDOW, dtype=bool)
    effects = probe.exact(rows, probe.responses | one) - probe.exact(rows, probe.responses & ~one)
    assert np.corrcoef(probe.gains(rows[:1], probe.responses, np.array([WINDOW]))[0], effects)[0, 1] > 0.5


@pytest.mark.parametrize("name", ["dkt", "dkvmn"])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_steps_that_run_on_a_gpu_agree_with_numpys(name, count):
    model, rows, results = untrained(name).in_double_precision(), np.arange(count), []
    for library in (np, torch):
        probe = Probe(model, list(simulate(count, 9).values()), [TARGET] * count, NEIGHBOURS)
        probe._readers[0]._xp = library
        results.append(
            [*probe.gains(rows, ~probe.responses, rows + 4).flat, *probe.exact(rows, probe.responses)]
        )
    assert results[0] == pytest.approx(results[1], abs=1e-6)


def test_answers_before_the_window_have_no_effect(model):
    recent = (simulate(1)["student-0"] * 20)[: model.window]
    assert logit(model, answers("b0- b1- b2-") + recent) == logit(model, recent)


def test_new_concepts_and_questions_get_a_prediction(model):
    wrong, right = ([Answer("new", ("novel",), correct, 0)] * 3 for correct in (False, True))
    low, high = (logit(model, history, (None, ("novel",))) for history in (wrong, right))
    assert np.isfinite([low, high]).all()
    assert low < high or model.starter is None


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_the_same(name, device):
    model, history = untrained(name, device), answers("a0- ab+ b0-")
    assert logit(load_model(dump_model(model), device), history) == logit(model, history)


def test_other_bytes_and_later_formats_are_refused():
    with pytest.raises(InputError, match="not a tracing model"):
        load_model(b"nonsense")
    with pytest.raises(InputError, match="format 7"):
        load_model(dump_model(untrained("dkt")).replace(b'format\\": 1', b'format\\": 7'))


def test_running_out_of_memory_halves_the_batch():
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 2 or 99 in batch:
            raise torch.OutOfMemoryError
        return [job * 2 for job in batch]

    assert in_batches(work, range(9), 8) == list(range(0, 18, 2))
    assert sizes == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(torch.OutOfMemoryError):
        in_batches(work, [1, 99], 2)
