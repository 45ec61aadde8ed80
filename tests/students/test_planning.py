"""From statements to the plans that the API serves."""

import random

import pytest

from services.core.records import WorkKind
from tests.support.course import QUESTIONS, STRUGGLE, advice, answers, set_up


@pytest.fixture
def source(service):
    source = service.add_source()
    set_up(service)
    return source


def random_answers(seed, students=6):
    rng = random.Random(seed)
    statements = []
    for student in range(students):
        for hour in range(3):  # a quiz: one timestamp for all of its answers
            quiz = rng.sample([row["question"] for row in QUESTIONS], 5)
            statements += [answers(student, [(q, rng.random() < 0.45)], hours=hour * 20)[0] for q in quiz]
    return statements


def test_wrong_answers_become_an_ordered_plan(service, source):
    service.post(source, answers(7, STRUGGLE) + answers(8, [(10, True), (11, True)]))
    service.settle()

    plans = service.items("plans")
    assert {(plan["student"], plan["target"]) for plan in plans} == {("7", "pow"), ("7", "mul")}
    plan = next(plan for plan in plans if plan["target"] == "pow")
    assert [step["name"] for step in plan["steps"]] == ["Multiplying", "Powers"]
    assert plan["mastery"] < 0.5 and plan["mastery_after"] > plan["mastery"]
    assert plan["reaches_goal"] == (plan["mastery_after"] >= plan["goal"])
    assert plan["inputs"]["answers"] == len(STRUGGLE)
    assert service.run("status")["pending_jobs"] == 0


def test_a_student_has_at_most_three_plans(service, source):
    service.post(source, answers(7, [(row["question"], False) for row in QUESTIONS[::2]]))
    service.settle()
    assert [plan["rank"] for plan in service.items("plans")] == [1, 2, 3]


@pytest.mark.parametrize("seed", range(2))
def test_plans_do_not_depend_on_order_batching_or_repeats(service, source, seed):
    statements = random_answers(seed, students=3)
    service.post(source, statements)
    service.settle()

    other = service.add_source("other")
    set_up(service, source="other")
    shuffled = statements + statements[:5]
    random.Random(seed).shuffle(shuffled)
    for statement in shuffled:
        service.post(other, [statement])
        service.settle()
    assert advice(service.items("plans", source="other")) == advice(service.items("plans")) != []


def test_an_older_result_on_its_way_never_outlasts_a_newer_one(service, source):
    service.post(source, answers(7, [(40, False), (41, False)]))
    for kind in (WorkKind.INTERPRET, WorkKind.REPLAN, WorkKind.TRACE, WorkKind.EXPLAIN):
        service.drain(kind)
    service.post(source, answers(7, [(q, True) for q in range(40, 46)], hours=1))
    for kind in (WorkKind.INTERPRET, WorkKind.TRACE, WorkKind.SIZE):
        service.drain(kind)
    assert [plan["target"] for plan in service.items("plans")] == ["poem"]
    service.settle()
    assert service.items("plans") == []


def test_a_plan_is_achieved_only_by_correct_answers_on_its_target(service, source):
    service.post(source, answers(7, [(40, False), (41, False)]) + answers(8, [(40, False)]))
    service.settle()
    service.post(source, answers(7, [(q, True) for q in range(40, 46)], hours=1))
    service.settle()
    service.run("configure", "--source", "lms", "--course", "2", "--threshold", "0.05")
    service.settle()

    closed = """
        SELECT key, state FROM plans
        JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id
    """
    assert sorted(service.sql(closed)) == [("7", "achieved"), ("8", "unconfirmed")]


def test_a_plan_keeps_its_identity_and_each_version_of_its_steps(service, source):
    service.post(source, answers(7, [(40, False)]))
    service.settle()
    [before] = service.items("plans")
    service.post(source, answers(7, [(41, False), (42, False), (43, False)], hours=1))
    service.settle()
    [after] = service.items("plans")

    assert (after["id"], after["revision"]) == (before["id"], 2)
    assert service.sql("SELECT (inputs->>'answers')::int FROM plan_revisions ORDER BY revision") == [
        (1,),
        (4,),
    ]


def test_an_unmapped_answer_counts_under_its_quiz_until_its_mapping_arrives(service, source):
    service.post(source, answers(7, [(99, False), (98, False)]))
    service.settle()
    assert service.run("status")["unmapped_answers"] == 2
    assert [plan["target"] for plan in service.items("plans")] == ["quiz:1"]

    service.import_rows("questions", [{"question": question, "concept": "poem"} for question in (98, 99)])
    service.settle()
    assert service.run("status")["unmapped_answers"] == 0
    assert [plan["target"] for plan in service.items("plans")] == ["poem"]


def test_a_student_who_has_left_is_not_listed(service, source):
    service.post(source, answers(7, STRUGGLE) + answers(8, STRUGGLE))
    service.import_rows("roster", [{"student": 8, "left": "2026-04-01"}])
    service.settle()
    assert {plan["student"] for plan in service.items("plans")} == {"7"}


def test_an_operator_can_select_the_papers_solver(service, source):
    service.post(source, answers(7, STRUGGLE))
    service.run("configure", "--source", "lms", "--course", "2", "--solver", "ktcf")
    service.settle()
    assert {plan["inputs"]["solver"] for plan in service.items("plans")} == {"ktcf"}
