"""Assessments and their questions, from files to plans."""

from datetime import UTC, datetime

import pytest

from services.core.errors import InputError
from services.flows.upkeep import retention
from services.local import moodle
from tests.support.inbound import at, deliver, history, syllabus

QUIZZES = {"test": range(10, 14), "practice": range(20, 24), "exam": range(30, 34)}


@pytest.fixture
def source(service):
    return service.add_source()


def stored(service, columns):
    return service.sql(f"SELECT {columns} FROM assessments ORDER BY key")


def places(service):
    return service.sql("SELECT question, quiz FROM quiz_questions ORDER BY 1, 2")


def answer(question, correct=0, minute=0, **more):
    return {"student": 7, "question": question, "correct": correct, "time": at(minute).isoformat(), **more}


def test_imports_alone_decide_what_a_plan_sets(service, source):
    def plan_after(kind, rows):
        service.import_rows(kind, rows)
        service.settle()
        [plan] = service.items("plans")
        return plan["steps"][-1]

    def quizzes_after(kind, rows):
        questions = plan_after(kind, rows)["questions"]
        return {quiz for quiz, own in QUIZZES.items() for question in questions if int(question) in own}

    rows = [{"question": q, "concept": "sums", "assessment": quiz} for quiz in QUIZZES for q in QUIZZES[quiz]]
    service.import_rows("questions", rows)
    terms = [
        {"assessment": "test", "attempts": 1},
        {"assessment": "practice", "url": "https://lms.example/p"},
        {"assessment": "exam", "visible": "no"},
    ]
    service.import_rows("assessments", terms)
    step = plan_after("answers", [answer(q, minute=q, assessment="test") for q in QUIZZES["test"]])
    assert {int(each) for each in step["questions"]} <= set(QUIZZES["practice"])
    assert {each["url"] for each in step["practice"]} == {"https://lms.example/p"}

    assert plan_after("assessments", [{"assessment": "practice", "closes": "2025-01-01"}])["review"]
    assert quizzes_after("assessments", [{"assessment": "test", "attempts": "unlimited"}]) == {"test"}
    assert quizzes_after("answers", [answer(q, minute=q + 60) for q in QUIZZES["test"]]) == {"test"}
    assert quizzes_after("assessments", [{"assessment": "test", "attempts": 2}]) == set()
    assert quizzes_after("assessments", [{"assessment": "exam", "opens": "2025-01-01"}]) == set()
    assert quizzes_after("assessments", [{"assessment": "exam", "visible": "yes"}]) == {"exam"}


def test_a_missing_column_leaves_a_detail_and_a_blank_cell_clears_it(service, source):
    service.import_rows("assessments", [{"assessment": 1, "name": "One", "attempts": 2, "due": "2025-03-01"}])
    service.import_rows("assessments", [{"assessment": 1, "attempts": "", "due": ""}])
    assert stored(service, "name, attempts, due_at, visible") == [("One", None, None, None)]
    service.import_rows("assessments", [{"assessment": n, "attempts": n, "opens": 0} for n in (-1, 0)])
    assert stored(service, "attempts, visible")[:2] == [(None, True)] * 2


def test_only_a_real_change_is_recorded(service, source):
    row = {"assessment": 1, "closes": "2025-10-26 01:30", "attempts": 2, "visible": 1}
    service.import_rows("course", [{"start": "2025-09-01", "end": "2025-12-01", "timezone": "Europe/London"}])
    for _ in range(2):
        service.settle()
        service.import_rows("assessments", [row])
        service.import_rows("questions", [{"question": 5, "assessment": 1}])
    service.import_rows("assessments", [{"assessment": 1, "name": "One", "url": "https://lms.example/1"}])
    service.import_rows("questions", [{"question": 5, "text": "Why?"}])
    assert service.sql("SELECT effect FROM course_changes") == [("wording",)]  # which replans nobody


def test_a_bare_date_ends_at_midnight_and_times_with_no_zone_move_with_the_course(service, source):
    times = {"opens": "2025-03-01T08:00Z", "due": "2025-03-02 00:00", "closes": "3 March 2025"}
    service.import_rows("assessments", [{"assessment": 1, **times}])
    service.import_rows("course", [{"start": "2025-01-01", "end": "2025-06-01", "timezone": "Europe/Paris"}])
    expected = [(1, 8), (1, 23), (3, 22, 59, 59)]
    assert stored(service, "opens_at, due_at, closes_at") == [
        tuple(datetime(2025, 3, *each, tzinfo=UTC) for each in expected)
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"opens": "2025-03-02", "closes": "2025-03-01"}, "line 3, column 'closes': it closes before"),
        ({"closes": "2025-01-01"}, "line 3: '1' would close before it opens"),
        ({"url": "javascript:alert(1)"}, "line 3, column 'url'"),
        ({"url": "https://"}, "is not a web address"),
        ({"attempts": "1.5"}, "is not a number of attempts"),
        ({"visible": "maybe"}, "is not one of: yes, no"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(service, source, row, cause):
    service.import_rows("assessments", [{"assessment": 1, "opens": "2025-02-01"}])
    with pytest.raises(InputError, match=cause):
        service.import_rows("assessments", [{"assessment": 2}, {"assessment": 1, **row}])
    assert stored(service, "key, closes_at") == [("1", None)]


def test_a_later_file_corrects_only_what_files_placed(service, source):
    rows = [{"question": q, "concept": "sums", "assessment": "wrong"} for q in (5, 6, 8)]
    service.import_rows("questions", rows)
    deliver(service, source, moodle.answered(2, 7, 5, True, at(0), quiz=1))
    service.import_rows("questions", [{"question": 5, "concept": "", "assessment": "right"}, {"question": 6}])
    assert places(service) == [("5", "1"), ("5", "right"), ("8", "wrong")]
    assert syllabus().questions == dict.fromkeys("568", ("sums",))
    with pytest.raises(InputError, match="lacks the column 'concept'"):
        service.import_rows("questions", [{"question": 5, "topic": "sums"}])


def test_quizzes_from_a_file_are_the_concepts_of_an_unmapped_course(service, source):
    service.import_rows("answers", [answer(q, minute=q) for q in range(4)])
    for quiz in (305, 306):
        service.settle()
        service.import_rows("questions", [{"question": q, "assessment": quiz} for q in range(6)])
        service.settle()
        [plan] = service.items("plans")
        assert (plan["target"], plan["steps"][-1]["name"]) == (f"quiz:{quiz}", f"Quiz {quiz}")


def test_an_imported_answer_counts_once_and_two_real_ones_twice(service, source):
    deliver(service, source, moodle.answered(2, 7, 5, True, at(1), quiz=1))
    service.import_rows("answers", [answer(5, 0, 0.5, assessment=1), answer(5, 1, 1, assessment=1)])
    assert [correct for *_, correct in history(service, "7")] == [False, True]


def test_importing_answers_again_corrects_only_the_columns_given(service, source):
    service.import_rows("answers", [answer(5, assessment="wrong", response="#N/A")])
    service.import_rows("answers", [answer(5, assessment="right")])
    service.import_rows("answers", [answer(5, 1)])
    assert service.sql("SELECT correct, quiz, response FROM answers") == [(True, "right", "#N/A")]
    assert places(service) == [("5", "right")]


def test_responses_expire_with_raw_events(service, source):
    now = datetime.now(UTC)
    deliver(service, source, *(moodle.answered(2, 7, q, False, now, response=f"sent {q}") for q in (1, 2)))
    recent = answer(4, response="new") | {"time": now.isoformat()}
    service.import_rows("answers", [answer(3, response="old") | {"time": "2020-01-01"}, recent])
    service.sql("UPDATE events SET received_at = '2020-01-01' WHERE id = (SELECT min(id) FROM events)")
    retention.expire()
    kept = service.sql("SELECT response FROM answers ORDER BY question")
    assert kept == [(None,), ("sent 2",), (None,), ("new",)]
