"""A plan sets only what its student can open now."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.core.advice import AdviceStep
from services.core.checklist import describe_progress
from services.core.learning import Answer
from services.core.reach import CourseContents, Reach, Terms, Visited, visited_by_class
from services.core.snapshots import OwnTerms, StudentAccess
from services.flows.students.course_changes import follow_the_clock
from services.flows.students.plan_lifecycle import PlanningResult, decide
from services.local import moodle
from tests.support.course import START

NOW, HOUR = datetime(2026, 3, 2, tzinfo=UTC), timedelta(hours=1)


@pytest.mark.parametrize(
    ("terms", "been_there", "used", "is_open"),
    [
        (Terms(), False, 0, False),
        (Terms(), True, 9, True),
        (Terms(visible=True), False, 0, True),
        (Terms(visible=False), True, 0, False),
        (Terms(opens_at=NOW - HOUR), False, 0, True),
        (Terms(opens_at=NOW + HOUR, visible=True), True, 0, False),
        (Terms(closes_at=NOW + HOUR), False, 0, False),
        (Terms(closes_at=NOW, visible=True), True, 0, False),
        (Terms(attempts=2), True, 1, True),
        (Terms(attempts=2), True, 2, False),
    ],
)
def test_an_assessment_is_open_by_its_terms_or_else_once_someone_has_been_there(
    terms, been_there, used, is_open
):
    contents = CourseContents({"q": ["quiz"]}, {"quiz": terms})
    reach = Reach(contents, contents.locate(["quiz"] * been_there, []), {"quiz": used}, NOW)
    assert ("q" in reach) == is_open


def test_a_shared_question_does_not_open_the_exam_that_also_holds_it():
    contents = CourseContents({"shared": ["exam", "quiz"], "secret": ["exam"]})
    assert "secret" not in Reach(contents, contents.locate(["quiz"], ["shared"]), {}, NOW)


def reach_with(*, unavailable=(), practice=(), stated=None, **own):
    """What a student can open of a quiz that has closed for the class, by the LMS's word on them."""
    contents = CourseContents({"q": ["quiz"]}, {"quiz": Terms(closes_at=NOW - HOUR, visible=stated)})
    terms = replace(OwnTerms("quiz", None, None, None, None, 0, False, False), **own)
    return Reach(contents, Visited(), {"quiz": 9}, NOW).with_access(
        StudentAccess(unavailable, (terms,), practice)
    )


@pytest.mark.parametrize(
    ("own", "is_open", "can_look"),
    [
        ({"closes_at": NOW + HOUR}, True, True),
        ({"closes_at": NOW}, False, False),
        ({"unavailable": ("quiz",)}, False, False),
        ({"stated": False}, False, False),
        ({"attempts": 1}, False, False),
        ({"attempts": 2, "attempts_used": 1}, True, False),
        ({"attempts": 2, "attempts_used": 2}, False, False),
        ({"attempts": 2, "attempts_used": 2, "has_unfinished_attempt": True}, True, False),
        ({"attempts": 1, "attempts_used": 1, "practice": ("q",)}, True, True),
    ],
)
def test_the_word_of_the_lms_on_one_student_stands(own, is_open, can_look):
    reach = reach_with(**own)
    assert ("q" in reach, reach.can_look_at("q")) == (is_open, can_look)


@pytest.mark.parametrize("can_review", [True, False])
def test_no_mistake_is_named_from_a_quiz_whose_results_are_withheld(can_review):
    reach = replace(reach_with(can_review=can_review), visited=Visited(frozenset({"quiz"})))
    step = AdviceStep(concept="sums", correct_answers=0, review=True)
    history = [Answer(question="q", concepts=("sums",), correct=False, time=0)]
    assert describe_progress([step], [()], history, reach).mistakes == ({"q": "quiz"} if can_review else {},)


@given(st.integers(0, 40), st.integers(1, 40))
def test_the_class_has_come_to_a_quiz_once_half_has(ahead, behind):
    students = [Visited(frozenset({"1", "2"}))] * ahead + [Visited(frozenset({"1"}))] * behind
    assert visited_by_class(students).assessments == ({"1", "2"} if ahead >= behind else {"1"})


@pytest.fixture
def sit(service):
    """Hand in a quiz of the course, whose every question is on one concept. Quiz N holds N0 to N3."""
    source = service.add_source()
    service.import_rows(
        "questions", [{"question": 10 * quiz + n, "concept": "sums"} for quiz in (1, 2, 3) for n in range(4)]
    )

    def sit(student, quiz, marks, attempt=1):
        time = START + timedelta(days=quiz, hours=attempt)
        statements = [
            moodle.answered(2, student, 10 * quiz + n, bool(mark), time, quiz=quiz, attempt=attempt)
            for n, mark in enumerate(marks)
        ]
        service.post(source, statements).raise_for_status()
        service.settle()

    return sit


def step_of(service, student=1):
    [plan] = service.items("plans", student=str(student))
    return plan["steps"][-1]


def quizzes_set(service):
    return {question[0] for question in step_of(service)["questions"]}


def test_plans_follow_the_class_and_not_one_student_who_runs_ahead(service, sit):
    for student in range(1, 5):
        sit(student, 1, [0, 0, 0, 0])
    sit(2, 2, [1, 1, 1, 1])
    assert quizzes_set(service) == {"1"}
    sit(3, 2, [1, 1, 1, 1])
    assert step_of(service)["questions"][:4] == ["20", "21", "22", "23"]  # new ones before missed ones
    assert "3" not in quizzes_set(service)


def test_when_attempts_run_out_the_step_is_to_go_over_the_mistakes(service, sit):
    sit(1, 1, [0, 0, 0, 1])
    service.import_rows("assessments", [{"assessment": 1, "attempts": 2}])
    sit(1, 1, [0, 0, 0, 1])  # a resend is no attempt
    assert {each["url"] for each in step_of(service)["practice"]} == {
        "https://moodle.example.edu/mod/quiz/view.php?id=1"
    }
    sit(1, 1, [0, 0, 0, 1], attempt=2)
    step = step_of(service)
    assert (step["review"], step["correct_answers"], step["questions"]) == (True, 0, [])
    assert {(each["question"], each["url"]) for each in step["mistakes"]} == {
        (q, "https://moodle.example.edu/mod/quiz/view.php?id=1") for q in ("10", "11", "12")
    }


def test_plans_follow_when_a_quiz_closes_and_opens(service, sit):
    sit(1, 1, [0, 0, 0, 0])
    for terms, expected in (("closes_at = now()", set()), ("closes_at = NULL, opens_at = now()", {"1"})):
        service.sql(f"UPDATE assessments SET {terms}")
        follow_the_clock()
        service.settle()
        assert quizzes_set(service) == expected
    follow_the_clock()
    assert service.run("status")["pending_jobs"] == 0


@pytest.mark.parametrize(("closes_at", "stays"), [(None, True), (NOW, False)])
def test_a_given_plan_outlasts_a_flag_on_its_question_but_not_its_closing(closes_at, stays):
    history = [Answer(question="q", concepts=("sums",), correct=False, time=NOW.timestamp())]
    step = AdviceStep(concept="sums", correct_answers=1, review=False, questions=("q",))
    plan = SimpleNamespace(
        id=1,
        advice=SimpleNamespace(target="sums", steps=(step,)),
        inputs=SimpleNamespace(last_answer_at=NOW),
        assigned_at=NOW,
        reviewed=(),
        correct_at_opening=0,
    )
    terms = {"quiz": Terms(closes_at=closes_at, visible=True)}
    reach = Reach(CourseContents({"q": ["quiz"]}, terms, withheld=frozenset({"q"})), Visited(), {}, NOW)
    assert decide(PlanningResult(history, (), (), reach, ()), [plan], ()).open == [plan] * stays
