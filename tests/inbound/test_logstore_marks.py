"""logstore_xapi guesses its verdicts. Doubtful ones are withheld, and a Grades report corrects the rest."""

import csv
import gzip
import json
import random
from itertools import permutations

import pytest

from services.core.errors import InputError
from services.events.moodle_doubts import EVENT_INFO, RESPONSE
from services.local.moodle import answered, completed_quiz
from services.store.inbound.counting import COUNTED_ANSWERS
from tests.support.inbound import at, deliver, history, interpret, stored, voiding
from tests.support.pages import teacher_page
from tests.support.pages import upload as upload_on_page

BANK = """<quiz><question type="category"><category><text>$course$/top/Angles</text></category></question>
<!-- question: 90  --><question type="truefalse"><name><text>Question 1</text></name></question></quiz>"""
QUIZ_1 = "1,2,3,4,5,6,10,11,12,13,16,17,18,19,26"  # of the captures


@pytest.fixture
def source(service):
    return service.add_source()


@pytest.fixture
def upload(service, source, tmp_path):
    def upload(kind, content, *options):
        (tmp_path / "file").write_text(content)
        return service.run("import", kind, tmp_path / "file", "--source", "lms", "--course", 2, *options)

    return upload


@pytest.fixture
def grades(upload):
    def grades(cells, questions="1,2", *, headings="Q. 1 /1.00,Q. 2 /1.00", state="Finished"):
        rows = "".join(f"7,Ann,{state},3 March 2025  9:00 AM,{row}\n" for row in cells.split("\n"))
        content = f"student,First name,Status,Completed,Grade/2.00,{headings}\n{rows}"
        return upload("moodle-grades", content, "--quiz", 1, "--questions", questions)

    return grades


def answer(question, success, kind=None, *, attempt=1, **result):
    statement = answered(2, 7, question, success, at(attempt - 0.5), attempt=attempt)
    statement["object"]["definition"] |= {"interactionType": kind, "correctResponsesPattern": ["true"]}
    statement["result"] |= result
    return statement


def score(marks, *, attempt=1, **result):
    statement = completed_quiz(2, 7, marks, 10, at(attempt - 0.5), attempt=attempt)
    statement["result"] |= result
    return statement


def essay(response, *, attempt=1):
    return answer(9, None, "long-fill-in", attempt=attempt, response=response)


def marks(service):
    return [correct for *_, correct in history(service, "7")]


def scores(service):
    return [row[3] for row in stored(service)["scores"]]


def unmarked(service):
    return sum(quiz["unmarked"] for quiz in service.run("doctor")["sources"][0]["courses"][0]["quizzes"])


def replay(service):
    service.run("replay")
    interpret()


def chosen(text):
    return {RESPONSE.format("choice"): text}


def test_a_verdict_that_its_statement_puts_in_doubt_is_withheld(service, source):
    cases = [
        (None, False, "numeric", {"response": "12 kg"}),
        (None, False, "numeric", {"response": "3,5"}),
        (None, False, "numeric", {"response": "2x10^3"}),
        (True, True, "numeric", {"response": "12 kg"}),
        (False, False, "numeric", {"response": "-3.5e2"}),
        (False, False, "numeric", {"response": "no idea"}),
        (False, False, "numeric", {"response": None}),
        (None, True, "choice", {"response": ""}),
        (None, False, "choice", {"response": "", "completion": False}),
        (None, True, "choice", {"response": "a[,]", "extensions": chosen("a; ")}),
        (True, True, "choice", {"response": "", "extensions": chosen("≥")}),
        (False, False, "choice", {"response": "", "extensions": chosen("")}),
        (None, False, "true-false", {"response": "true"}),
        (False, False, "true-false", {"response": "false"}),
    ]
    sent = [answer(10 + n, success, kind, **result) for n, (_, success, kind, result) in enumerate(cases)]
    deliver(service, source, sent)
    assert [row[6] for row in stored(service)["answers"]] == [case[0] for case in cases]
    assert unmarked(service) == 7


def test_an_answer_that_names_its_abandoned_attempt_has_no_verdict(service, source):
    statement = answer(1, False)
    statement["context"]["extensions"] = {EVENT_INFO: {"event_name": r"\mod_quiz\event\attempt_abandoned"}}
    deliver(service, source, [statement])
    assert (marks(service), unmarked(service)) == ([], 1)


ATTEMPTS = {
    "full marks": ([answer(1, False), answer(2, True), score(10)], [True], [10]),
    "part marks": ([answer(1, False), answer(2, True), score(2)], [False, True], [2]),
    "no marks": ([answer(1, False), answer(2, False), score(0)], [False, False], [0]),
    "no marks, yet right": ([answer(1, False), answer(2, True), score(0)], [False], []),
    "right at the third try": ([answer(1, True), answer(2, True), score(3.33)], [], [3.33]),
    "questions that are never sent": ([answer(1, True), score(7)], [True], [7]),
    "abandoned": ([answer(1, False), answer(2, True), score(0, completion=False)], [], []),
    "essay to mark": ([answer(1, True), essay("Because."), score(0)], [True], []),
    "only an essay to mark": ([essay("Because."), score(0)], [], []),
    "blank essay": ([answer(1, False), essay(""), score(0)], [False], [0]),
    "the gradebook keeps the best": (
        [score(10), answer(1, False, attempt=2), score(10, attempt=2)],
        [False],
        [10, 10],
    ),
    "a better retake": ([score(4), answer(1, False, attempt=2), score(10, attempt=2)], [], [10, 4]),
}


@pytest.mark.parametrize(("statements", "expected_marks", "expected_scores"), ATTEMPTS.values(), ids=ATTEMPTS)
def test_an_attempts_score_and_verdicts_check_each_other_in_any_order(
    service, statements, expected_marks, expected_scores
):
    orders = [[statements], *permutations(statements)]
    for number, batches in enumerate(orders):
        deliver(service, service.add_source(f"lms{number}"), *batches)
    for _ in range(2):
        for number in range(len(orders)):
            assert [each[2] for each in history(service, "7", source=f"lms{number}")] == expected_marks
            assert [row[3] for row in stored(service, f"lms{number}")["scores"]] == expected_scores
        replay(service)


def test_a_withheld_verdict_is_unmarked_and_comes_back_if_the_score_is_voided(service, source):
    key = "6690e6c9-3ef0-4ed3-8b37-7f3964730bee"
    deliver(service, source, answer(1, False), score(10) | {"id": key})
    assert (marks(service), unmarked(service)) == ([], 1)
    deliver(service, source, voiding(key))
    assert (marks(service), unmarked(service)) == ([False], 0)


@pytest.mark.parametrize("grades_first", [False, True])
def test_a_grades_report_corrects_marks_and_the_score(service, source, grades, grades_first):
    if grades_first:
        grades("2.00,1.00,1.00")
    deliver(service, source, [answer(1, False), answer(2, False, "numeric", response="1 m"), score(1)])
    summary = grades("2.00,1.00,1.00")
    assert (summary["changed_marks"], summary["added_marks"]) == ((0, 0) if grades_first else (1, 1))
    for _ in range(2):
        assert (marks(service), scores(service), unmarked(service)) == ([True, True], [2], 0)
        replay(service)

    assert grades("1.00,0.00,1.00")["changed_marks"] == 1
    assert (marks(service), scores(service)) == ([False, True], [1])
    assert grades("Not yet graded,0.00,Requires grading")["changed_marks"] == 0
    assert (marks(service), scores(service)) == ([False, True], [1])


def test_a_corrected_mark_closes_its_plan(service, source, grades):
    deliver(service, source, [answer(1, False), answer(2, False)])
    service.settle()
    assert len(service.items("plans")) == 1
    grades("2.00,1.00,1.00")
    service.settle()
    assert service.items("plans") == []


def test_the_uploads_page_says_how_many_marks_changed(service, source):
    deliver(service, source, [answer(1, False), answer(2, False), answer(3, None)])
    report = "student,First name,Completed,Q. 1 /1,Q. 2 /1,Q. 3 /1\n7,Ann,2025-03-03 09:00,1,1,1\n"
    page = upload_on_page(teacher_page(service), "moodle-grades", report, quiz="1", questions="1,2,3")
    assert "It changed 2 marks." in page.text and "It marked 1 answer that had no mark." in page.text


def test_two_attempts_in_one_minute_get_their_marks_in_order(service, source, grades):
    deliver(service, source, [answered(2, 7, 1, True, at(n / 4), attempt=n) for n in (1, 2)])
    assert grades("0.00,0.00,-\n1.00,1.00,-", "1,-")["changed_marks"] == 1
    assert marks(service) == [False, True]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_an_edited_question_counts_once_with_moodles_mark(service, source, upload, grades, order):
    steps = [
        lambda: upload("moodle-questions", BANK),
        lambda: deliver(service, source, answer(1, False)),
        lambda: grades("1.00,1.00,-", "90,-"),
    ]
    for step in order:
        steps[step]()
    assert history(service, "7") == [("90", ("Angles",), True)]


def test_a_plain_answers_file_still_gives_way_to_an_event(service, source):
    deliver(service, source, answer(1, False))
    row = {"student": 7, "question": 1, "correct": 1, "time": at(0.5).isoformat(), "assessment": 1}
    assert "changed_marks" not in service.import_rows("answers", [row])
    assert marks(service) == [False]


def test_a_blank_is_wrong_once_the_attempt_is_marked(service, grades):
    grades("-,-,-", state="Submitted")
    assert service.sql("SELECT correct FROM answers") == []
    grades("Not yet graded,-,Requires grading")
    assert (marks(service), scores(service)) == ([False], [])


def test_a_teachers_own_question_numbers_go_by_the_columns_order(service, grades):
    grades("1.00,1.00,0.00,0.00", "1,2,3", headings="Q. 2b /1.00,Q. 2a /1.00,Q. 1 /1.00")
    assert marks(service) == [True, False, False]


def test_the_wrong_download_is_told_which_to_take(upload, grades):
    with pytest.raises(InputError, match="Responses report"):
        grades("1.00,True,12", headings="Response 1,Response 2")
    with pytest.raises(InputError, match="set to English"):
        upload("moodle-grades", "Nom,Prénom,Terminé\nA,B,C\n", "--quiz", 1, "--questions", 1)


def disagreements(service, data_dir):
    """Count the captured answers that count, and list those whose mark is not Moodle's."""
    with (data_dir / "moodle/moodle-own-marks.csv").open() as file:
        own = {(int(row["attempt"]), row["question"]): row["fraction"] for row in csv.DictReader(file)}
    counted = service.sql(f"SELECT attempt, question, correct FROM ({COUNTED_ANSWERS}) counted")
    agrees = {(n, key): mark == (float(own[n, key] or 0) == 1) for n, key, mark in counted if (n, key) in own}
    return len(agrees), sorted(key for key in agrees if not agrees[key])


@pytest.mark.parametrize("batch", [7, 300])
def test_a_real_moodles_statements_against_its_own_marks(service, source, upload, data_dir, batch):
    with gzip.open(data_dir / "moodle/xapi/all-statements.jsonl.gz") as file:
        sent = [json.loads(line) for line in file]
    random.Random(batch).shuffle(sent)
    deliver(service, source, *(sent[start : start + batch] for start in range(0, len(sent), batch)))
    # No statement shows these: a teacher's override, and two answers that are right but not the best.
    assert disagreements(service, data_dir) == (65, [(1, "2"), (3, "12"), (3, "2")])
    assert [row[1] for row in stored(service)["scores"] if row[2] == "1"] == ["10"]  # the one with no essay

    report = (data_dir / "moodle/exports/quiz1-grades.csv").read_text()
    assert upload("moodle-grades", report, "--quiz", 1, "--questions", QUIZ_1)["changed_marks"] == 3
    assert disagreements(service, data_dir) == (88, [])
    assert unmarked(service) == 3 + 4  # in a deleted attempt, and in the other quiz
    assert [row[3] for row in stored(service)["scores"] if row[1:3] == ("6", "1")] == [10]
