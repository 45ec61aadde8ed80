"""A change queues only the students whom it touches, and never silences or delays a live plan."""

import random
from contextlib import suppress

import pytest

from services.core.advice import PlanState
from services.core.errors import InputError
from services.core.records import WorkKind
from services.flows.transaction import transaction
from services.local import moodle
from services.store.students import plans
from tests.support.course import QUESTIONS, START, STRUGGLE, advice, answers, set_up

POETRY = [(40, False), (41, False)]
STAGES = (WorkKind.INTERPRET, WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE)


@pytest.fixture
def source(service, lms):
    source = service.add_source()
    lms.add_webhook()
    return source


def queued(service):
    """Each queued student's (background, announce, redraw), once the courses' changes are acted on."""
    while service.sql("SELECT 1 FROM jobs WHERE kind = 'replan'"):
        service.drain(WorkKind.REPLAN)
    rows = service.sql("""
        SELECT key, background, announce, redraw FROM jobs
        JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id
    """)
    return {key: tuple(options) for key, *options in rows}


def announced(service):
    return sorted(service.sql("SELECT p.key, subject FROM deliveries JOIN people p ON p.id = person_id"))


def test_new_questions_in_an_unmapped_course_leave_each_live_plan_announced_once(service, source):
    service.post(source, [moodle.answered(2, student, 1, True, START) for student in range(100, 130)])
    service.settle()
    for student in range(12):  # each new question arrives while earlier plans are at every stage
        service.post(
            source, [moodle.answered(2, student, 50 + 2 * student + n, False, START) for n in (0, 1)]
        )
        service.drain(WorkKind.INTERPRET)
        assert all(int(key) < 100 for key in queued(service))
        for stage in reversed(STAGES):
            service.drain(stage)
    service.settle()
    assert announced(service) == sorted((str(student), "study_plan.created") for student in range(12))


@pytest.mark.parametrize("stages_done", [1, 2, 3])
@pytest.mark.parametrize("change", ["concept", "link", "threshold"])
def test_a_change_to_the_course_does_not_silence_a_plan_on_its_way(service, source, stages_done, change):
    set_up(service)
    service.settle()
    service.post(source, answers(7, POETRY))
    for stage in STAGES[:stages_done]:
        service.drain(stage)
    if change == "concept":
        service.import_rows("concepts", [{"concept": "new"}])
    elif change == "link":
        service.import_rows("links", [{"from": "add", "to": "poem"}])
    else:
        service.run("configure", "--source", "lms", "--course", "2", "--threshold", "0.6")
    service.settle()
    assert announced(service) == [("7", "study_plan.created")]
    assert [plan["inputs"]["threshold"] for plan in service.items("plans")] == [
        0.6 if change == "threshold" else 0.5
    ]


def test_a_silent_job_that_reads_a_live_answer_first_announces_its_plan(service, source):
    set_up(service)
    service.import_rows(
        "answers", [{"student": 7, "question": q, "correct": 0, "time": START} for q in (40, 41)]
    )
    for stage in (WorkKind.REPLAN, WorkKind.TRACE, WorkKind.EXPLAIN):
        service.drain(stage)
    service.post(source, answers(7, [(10, True)], hours=1))
    for stage in (WorkKind.INTERPRET, WorkKind.SIZE):
        service.drain(stage)
    assert announced(service) == [("7", "study_plan.created")]


def test_a_live_answer_does_not_cancel_the_redrawing_of_a_timeline(service, source):
    set_up(service)
    for day in range(3):
        service.post(source, answers(7, [(40 + day, False)], hours=24 * day))
        service.settle()
    service.sql("""UPDATE mastery SET concepts = '{"poem": 0.999}'""")  # as an earlier model saw it
    service.run("configure", "--source", "lms", "--course", "2", "--threshold", "0.6")
    assert queued(service) == {"7": (True, False, True)}
    service.post(source, answers(7, [(43, False)], hours=72))
    service.drain(WorkKind.INTERPRET)
    assert queued(service) == {"7": (False, True, True)}
    service.settle()
    levels = [level["poem"] for (level,) in service.sql("SELECT concepts FROM mastery")]
    assert len(levels) == 4 and max(levels) < 0.6


def test_setting_up_another_run_queues_nothing_for_the_rest_of_its_curriculum(service, source):
    run = [{"start": "2025-03-03", "end": "2025-06-01", "curriculum": "sums"}]
    service.import_rows("course", run)
    set_up(service)
    service.post(source, answers(7, STRUGGLE))
    service.settle()
    service.import_rows("course", run, course="3")
    set_up(service, course="3")
    set_up(service, course="4")
    service.import_rows("course", run, course="4")
    service.import_rows("links", [{"from": "sets", "to": "logic"}], course="4")
    assert sorted(service.sql("SELECT key FROM jobs JOIN courses c ON c.id = course_id")) == [("3",), ("4",)]


@pytest.mark.parametrize(
    ("kind", "row", "expected"),
    [
        ("concepts", {"concept": "new"}, {}),
        ("links", {"from": "add", "to": "pow"}, {"sums": (True, False, True)}),
        ("questions", {"question": 46, "concept": "poem"}, {"poems": (True, False, False)}),
        (
            "questions",
            {"question": 45, "concept": "add"},
            {"fine": (True, False, True), "poems": (True, False, False)},
        ),
    ],
)
def test_an_edit_queues_only_those_whom_it_touches(service, source, kind, row, expected):
    set_up(service)
    service.post(
        source, answers("sums", [(10, True)]) + answers("poems", POETRY) + answers("fine", [(45, True)])
    )
    service.settle()
    service.import_rows(kind, [row])
    assert queued(service) == expected


@pytest.mark.parametrize("stages_done", [1, 2, 3])
def test_a_plan_on_its_way_sees_a_quiz_open_without_starting_again(service, source, stages_done):
    set_up(service)
    service.import_rows("questions", [{"question": 46, "concept": "poem", "assessment": "later"}])
    service.settle()
    service.post(source, answers("poems", [(question, question > 42) for question in range(45, 39, -1)]))
    for stage in STAGES[:stages_done]:
        service.drain(stage)
    service.import_rows("assessments", [{"assessment": "later", "visible": "yes"}])
    assert queued(service) == {"poems": (False, True, False)}
    assert service.sql("SELECT kind FROM jobs WHERE enrolment_id IS NOT NULL") == [(STAGES[stages_done],)]
    service.settle()
    assert [plan["steps"][-1]["questions"][0] for plan in service.items("plans")] == ["46"]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_plans_are_what_replanning_everyone_gives(service, source, seed):
    rng, concepts = random.Random(seed), ["add", "mul", "pow", "poem", "heading", "extra"]
    questions = [row["question"] for row in QUESTIONS] + [90, 91]
    set_up(service)
    for student in range(10):
        service.post(source, answers(student, [(q, rng.random() < 0.4) for q in rng.sample(questions, 4)]))
    service.settle()
    for _ in range(5):
        if rng.random() < 0.5:
            first, second = rng.sample(concepts, 2)
            link = {"from": first, "to": second, "kind": rng.choice(["related", "prerequisite"])}
            with suppress(InputError):  # a loop
                service.import_rows("links", [link])
        else:
            question = rng.choice(questions)
            service.import_rows(
                "questions",
                [{"question": question, "concept": c} for c in rng.sample(concepts, rng.randint(1, 2))],
            )
        service.settle()
        selective = advice(service.items("plans"))
        service.run("replay")
        service.settle()
        assert selective == advice(service.items("plans")) != []


def test_more_plans_close_at_once_than_a_statement_can_have_parameters(service, source):
    set_up(service)
    service.post(source, answers(7, POETRY))
    service.settle()
    [(plan_id,)] = service.sql("SELECT id FROM plans")
    with transaction() as db:
        plans.close_plans(db, dict.fromkeys(range(plan_id, plan_id + 70_000), PlanState.WITHDRAWN))
    assert service.sql("SELECT state FROM plans") == [("withdrawn",)]
