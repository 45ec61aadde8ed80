from dataclasses import replace
from functools import cache

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from services.core.hand_ins import NeutralHistory, find_hand_ins
from services.core.learning import Answer, Need, Syllabus
from services.counterfactual import Planner
from services.counterfactual.needs import find_needs
from services.tracing import preset_model, train_model
from tests.tracing.classroom import QUESTIONS, SYLLABUS, answers, simulate, untrained

TEN_QUESTIONS = Syllabus(("a",), (), {f"quiz{number}": ("a",) for number in range(10)})


def quiz(marks):
    return [Answer(f"quiz{number}", ("a",), mark == "1", 1000) for number, mark in enumerate(marks)]


def at_once(text, time=1000):
    return [answer._replace(time=time) for answer in answers(text)]


@cache
def model_of(kind):
    if kind == "preset":
        return preset_model()
    return train_model(simulate(40), SYLLABUS, kind=kind, device=torch.device("cpu"))


@pytest.mark.parametrize("kind", ["preset", "starter", "dkt", "dkvmn", "sakt"])
def test_the_score_of_a_quiz_decides(kind):
    students = [quiz(marks) for marks in ("0000001111", "0000010111", "1111111100", "0000000000")]
    four, other_four, eight, none = Planner(model_of(kind), TEN_QUESTIONS).trace(students)
    assert four == other_four
    assert four.needs and none.needs and not eight.needs
    assert none.mastery["a"] < four.mastery["a"] < eight.mastery["a"]


@pytest.mark.parametrize(
    ("marks", "mastery", "threshold", "needed"),
    [
        ("0000001111", 0.7, 0.5, True),  # a model that thinks the concept easy
        ("1111111100", 0.3, 0.5, False),  # or hard
        ("0000001111", 0.75, 0.5, False),
        ("0000001111", 0.7, 0.3, False),
        ("0000000000", 0.5, 0.3, True),
        ("0000000000", 0.6, 0.3, False),
        ("1111111100", 0.8, 0.9, True),
        ("1111111100", 0.9, 0.9, False),
    ],
)
def test_a_score_overrules_the_model_within_the_courses_threshold(marks, mastery, threshold, needed):
    assert bool(find_needs(quiz(marks), {"a": mastery}, threshold)) == needed


def test_within_a_hand_in_the_weakest_need_comes_first():
    mastery = {"a": 0.2, "b": 0.4, "c": 0.1}
    needs = find_needs(answers("c0-") + at_once("a0- b0-"), mastery, 0.5)
    assert needs == tuple(Need(concept, mastery[concept]) for concept in "abc")


@pytest.mark.parametrize(
    ("history", "found"),
    [
        (answers("a0- a1+ a2+"), []),
        (answers("b0+") + at_once("a0- a1+") + at_once("a0+ a1+", 2000), [range(1, 3), range(3, 5)]),
        (at_once("a0- a0- a0+"), []),
        (at_once("a0- a1- a2+ a0- a1+ a0+"), [range(3), range(3, 5)]),
        (at_once("a0- a0+ a1- a1+ a2+", 0), []),
        ([Answer(None, ("a",), correct, 0) for correct in (False, False, True)], []),
    ],
)
def test_repeated_tries_and_logs_without_times_are_no_hand_in(history, found):
    assert list(find_hand_ins(history)) == found
    assert found or NeutralHistory(history).answers == history


@pytest.mark.parametrize("name", ["starter", "dkt-with-starter", "sakt"])
@settings(max_examples=15)
@given(marks=st.dictionaries(st.sampled_from(list(QUESTIONS)), st.booleans(), min_size=2), data=st.data())
def test_no_result_depends_on_the_order_within_a_hand_in(name, marks, data):
    planner = Planner(untrained(name), SYLLABUS)
    handed_in = [Answer(question, QUESTIONS[question], right, 1000) for question, right in marks.items()]

    def results(hand_in):
        history = answers("a0- b0+ b1-") + hand_in
        (trace,) = planner.trace([history])
        (found,) = planner.explain([history], [trace.needs[:3]])
        (plans,) = planner.plan([history], [found])
        flipped = [{history[at] for at in each.flips} for each in found]
        evidence = [{history[at] for at in plan.evidence} for plan in plans]
        assert not any(answer.correct for own in flipped + evidence for answer in own)
        return trace, flipped, evidence, [replace(plan, evidence=()) for plan in plans]

    assert results(handed_in) == results(data.draw(st.permutations(handed_in)))
