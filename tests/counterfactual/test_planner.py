import gc
import tracemalloc
import weakref
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.datasets import load_dbe_kt22
from services.core.errors import InputError
from services.core.learning import Answer, Link, Need, Step, Trace
from services.counterfactual import SOLVERS, Planner
from services.counterfactual.needs import find_needs
from services.counterfactual.sizing import HEADROOM
from services.tracing import preset_model, train_model
from services.tracing.relations import find_neighbours
from tests.tracing.classroom import (
    DEVICES,
    MODELS,
    QUESTIONS,
    SYLLABUS,
    answers,
    histories,
    simulate,
    untrained,
)


def stages(planner, batch, excluded=None):
    traces = planner.trace(batch)
    found = planner.explain(batch, [trace.needs[:3] for trace in traces])
    return list(zip(traces, found, planner.plan(batch, found, excluded), strict=True))


def plans(text, excluded=(), syllabus=SYLLABUS, **options):
    ((*_, planned),) = stages(Planner(preset_model(), syllabus, **options), [answers(text)], [excluded])
    return {plan.target: plan for plan in planned}


def concepts(plan):
    return [step.concept for step in plan.steps]


@cache
def planner_of(name, device):
    return Planner(untrained(name, device), SYLLABUS)


def check_rules(plan, found, history, syllabus):
    taught = {concept for answer in history for concept in answer.concepts}
    solved = {answer.question for answer in history if answer.correct}
    assert concepts(plan)[-1] == plan.target and len(set(concepts(plan))) == len(plan.steps) <= 5
    assert set(concepts(plan)[:-1]) <= taught & find_neighbours(syllabus, ()).get(plan.target, set())
    assert sum(step.correct_answers for step in plan.steps) <= 15
    for step in plan.steps:
        left = [q for q, asked in syllabus.questions.items() if step.concept in asked and q not in solved]
        assert set(step.questions) <= set(left) and (step.correct_answers or step.review)
    questions = [question for step in plan.steps for question in step.questions]
    assert len(set(questions)) == sum(step.correct_answers for step in plan.steps)
    assert plan.mastery_after >= plan.mastery and plan.reaches_goal == (plan.mastery_after >= plan.goal)
    assert plan.goal >= min(max(0.55, plan.mastery + 0.1), 0.99) - 1e-9
    assert plan.evidence and not any(history[at].correct for at in plan.evidence + found.flips)
    assert (
        max(at for at, a in enumerate(history) if plan.target in a.concepts and not a.correct)
        not in found.flips
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=10)
@given(batch=st.lists(histories(), max_size=4))
def test_plans_keep_the_rules_and_do_not_depend_on_the_batch(name, device, batch):
    planner = planner_of(name, device)
    with patch("services.counterfactual.planner.GPU_STUDENTS", 1):
        results = stages(planner, batch)
    assert results == [stages(planner_of(name, "cpu"), [history])[0] for history in batch]
    for history, (_, found, planned) in zip(batch, results, strict=True):
        for plan, counterfactual in zip(planned, found, strict=True):
            check_rules(plan, counterfactual, history, SYLLABUS)


def test_real_plans_keep_the_rules_and_do_not_depend_on_the_batch(data_dir):
    data = load_dbe_kt22(data_dir)
    students = list(data.histories.items())
    model = train_model(dict(students[:100]), data.syllabus, kind="dkt", device=torch.device("cpu"))
    planner, batch = Planner(model, data.syllabus), [history for _, history in students[100:130]]
    results = stages(planner, batch)
    assert results == [stages(planner, [history])[0] for history in batch]
    assert sum(len(planned) for *_, planned in results) > 40
    for history, (_, found, planned) in zip(batch, results, strict=True):
        for plan, counterfactual in zip(planned, found, strict=True):
            check_rules(plan, counterfactual, history, data.syllabus)


def test_memory_does_not_grow_with_the_square_of_a_batchs_concepts():
    batch = [[Answer(f"{n}.{at}", (f"{n}.{at}",), at % 3 > 0, at) for at in range(120)] for n in range(16)]
    planner = Planner(preset_model(), SYLLABUS)
    tracemalloc.start()
    traces = planner.trace(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert traces[::15] == [planner.trace([history])[0] for history in batch[::15]]


def test_an_empty_history_has_no_needs():
    assert stages(Planner(preset_model(), SYLLABUS), [[]]) == [(Trace({}, ()), [], [])]


@pytest.mark.parametrize(
    ("text", "mastery", "needs"),
    [
        ("a0-", {"a": 0.4}, "a"),
        ("a1+ a0-", {"a": 0.6}, ""),  # a slip
        ("a0-", {"a": 0.6}, "a"),
        ("a0+", {"a": 0.4}, ""),
        ("a0- a1+ a2-", {"a": 0.74}, "a"),
        ("a0- a1+ a2-", {"a": 0.75}, ""),
        ("a0- a1- a2+ a3+", {"a": 0.6}, ""),
        ("a0- a1+ a2+ a3+ a4+", {"a": 0.4}, "a"),
        ("ab-", {"a": 0.4, "b": 0.3}, "b"),
        ("a0- ab-", {"a": 0.4, "b": 0.3}, "ba"),
        ("b0- a0-", {"a": 0.4, "b": 0.1}, "ab"),  # the latest mistake, not the lowest mastery
    ],
)
def test_what_needs_help(text, mastery, needs):
    assert find_needs(answers(text), mastery, 0.5) == tuple(Need(c, mastery[c]) for c in needs)


def test_mastery_after_is_the_prediction_once_the_plan_is_done():
    plan = plans("f0- f1-")["f"]
    (step,) = plan.steps
    done = answers("f0- f1- " + " ".join(f"{question}+" for question in step.questions))
    assert step.questions[:2] == ("f2", "f3") and len(step.questions) == step.correct_answers
    planner = Planner(preset_model(), SYLLABUS)
    almost, after = (trace.mastery["f"] for trace in planner.trace([done[:-1], done]))
    assert almost < plan.goal + HEADROOM <= after == plan.mastery_after


def test_a_failing_prerequisite_comes_first_unless_the_teacher_dropped_it():
    text = "b0- b1- c0- c1- c2-"
    assert concepts(plans(text)["c"]) == ["b", "c"]
    assert plans(text)["c"].steps[0].questions == ("b2", "b3")
    assert concepts(plans(text)["b"]) == ["b"]  # c builds on b, so it is no step towards it
    assert concepts(plans(text, excluded={"b"})["c"]) == ["c"]


def test_a_related_concept_joins_only_when_the_target_cannot_reach_the_goal_alone():
    linked = replace(SYLLABUS, links=(Link("b", "f", "related"),))
    scarce = replace(linked, questions={q: c for q, c in QUESTIONS.items() if q == "f0" or "f" not in c})
    text = "b0- b1- f0- f0- f0-"
    assert concepts(plans(text, syllabus=linked)["f"]) == ["f"]
    assert concepts(plans(text, syllabus=scarce)["f"]) == ["b", "f"]


def test_with_no_question_left_the_step_is_to_review():
    one_question = replace(SYLLABUS, questions={"f0": ("f",)})
    plan = plans("f0- f0- f0+", syllabus=one_question)["f"]
    assert plan.steps == (Step("f", 0, review=True),)
    assert plan.mastery_after == plan.mastery and not plan.reaches_goal


def test_answers_with_no_question_and_concepts_new_to_the_model_are_planned():
    history = [Answer(None, ("new",), False, 0)] * 2
    ((*_, (plan,)),) = stages(Planner(untrained("dkt-with-starter"), SYLLABUS), [history])
    assert plan.reaches_goal and concepts(plan) == ["new"]


def test_plans_say_when_their_graph_was_inferred():
    unlinked = replace(SYLLABUS, links=(), questions=QUESTIONS)
    model = train_model(simulate(20), unlinked, device=torch.device("cpu"))
    for syllabus, inferred in ((unlinked, True), (SYLLABUS, False)):
        ((*_, (plan,)),) = stages(Planner(model, syllabus), [answers("a0- a1-")])
        assert plan.inferred_graph == inferred


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_selectable_solver_gives_a_plan(solver):
    assert plans("b0- b1- c0- c1- c2-", solver=solver)["c"].reaches_goal


def test_a_solver_that_undoes_right_answers_cannot_be_selected():
    with pytest.raises(InputError, match="no solver 'wachter'"):
        Planner(preset_model(), SYLLABUS, solver="wachter")


def test_a_planner_that_is_dropped_frees_its_model_without_the_garbage_collector():
    """Workers keep few planners, and collect garbage rarely."""
    planner = Planner(untrained("dkt", "cpu"), SYLLABUS)
    gc.disable()
    try:
        stages(planner, list(simulate(4).values()))
        alive = weakref.ref(planner)
        del planner
        assert alive() is None
    finally:
        gc.enable()
