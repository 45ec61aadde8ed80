"""The Questions and Reteach pages, their API, and what a flag does to plans."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from services.core.settings import settings
from services.flows.students import question_checking
from services.flows.upkeep import retention
from services.local import moodle
from tests.support.course import set_up
from tests.support.pages import Page, page_of_person, teacher_page

YESTERDAY = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
STUDENTS = range(100, 116)  # the weakest first
MISKEYED, HARD = "22", "23"
RIVAL = "=<b>12</b>"
# How many of the weakest get each question wrong.
FAILING = {"10": 1, "11": 2, "12": 3, "13": 4, "40": 2, "41": 3, "20": 6, "21": 7, HARD: 11}


def answer(student, question, correct, response="", *, time=YESTERDAY):
    return {"student": student, "question": question, "correct": correct, "time": time, "response": response}


def quiz(*, regraded=False):
    """Answers in which the key of one question names what only the two weakest students chose."""
    rows = []
    for rank, student in enumerate(STUDENTS):
        rows += [answer(student, question, rank >= failing) for question, failing in FAILING.items()]
        rows.append(answer(student, MISKEYED, (rank < 2) != regraded, "7" if rank < 2 else RIVAL))
    return rows


def place(service, section_of):
    service.import_rows("roster", [{"student": each, "section": name} for each, name in section_of.items()])


@pytest.fixture
def page(service):
    service.source = service.add_source()
    set_up(service)
    # Four questions are left on multiplying, so a plan for it needs the mis-keyed one.
    service.import_rows("questions", [{"question": key, "concept": "poem"} for key in (24, 25)])
    service.import_rows("answers", quiz())
    place(service, {each: "A" if each < 108 else "B" for each in STUDENTS})
    service.settle()
    return Page.open(service.http, teacher_page(service).url + "questions")


def questions(service):
    return {item["question"]: item for item in service.items("questions")}


def practice(service):
    """Every question that any plan sets."""
    service.settle()
    steps = (step for plan in service.items("plans") for step in plan["steps"])
    return {question for step in steps for question in step["questions"]}


def sibling(page, path):
    return Page.open(page.http, page.url.partition("/questions")[0] + path)


def test_the_page_api_and_export_show_first_attempts_and_flag_only_the_miskeyed_question(service, page):
    service.post(service.source, [moodle.answered("2", 115, MISKEYED, True, YESTERDAY + timedelta(hours=1))])
    service.settle()
    items = questions(service)
    assert [key for key, item in items.items() if item["flag"]] == [MISKEYED]
    flagged = items[MISKEYED]
    assert (flagged["answers"], flagged["share_right"]) == (16, 0.125)
    assert (flagged["concepts"], flagged["suggested"]) == (["Multiplying"], False)
    assert flagged["wrong_responses"] == [{"response": RIVAL, "students": 14}]
    assert flagged["discrimination"] < 0 < items[HARD]["discrimination"]
    assert (items["30"]["answers"], items["30"]["share_right"]) == (0, None)

    assert "2 of 16 got it right at first attempt. Most students, the stronger ones too" in page.text
    assert f"14 answered {RIVAL}" in page.text
    assert not page.soup.select("main b")
    exported = csv.DictReader(io.StringIO(page.follow("CSV").response.content.decode("utf-8-sig")))
    [row] = [row for row in exported if row["flag"]]
    assert (row["question"], row["wrong_response_1"], row["students_1"]) == (MISKEYED, f"'{RIVAL}", "14")


def test_a_flagged_question_is_set_only_while_it_is_cleared_or_once_it_is_regraded(service, page):
    assert HARD in practice(service)
    assert MISKEYED not in practice(service)
    cleared = page.press("It is fine")
    assert "No question waits to be checked" in cleared.text
    assert MISKEYED in practice(service)
    assert "1 question may be mis-keyed" in cleared.press("Undo").text
    assert MISKEYED not in practice(service)

    service.import_rows("answers", quiz(regraded=True))
    assert MISKEYED in practice(service)
    assert questions(service)[MISKEYED]["flag"] is None


def test_leaving_a_question_out_of_mastery_is_undone_exactly(service, page):
    def mastery():
        service.settle()
        return service.sql("SELECT answers, concepts -> 'mul' FROM mastery ORDER BY enrolment_id")

    before = mastery()
    left_out = page.press("Leave out of mastery")
    after = mastery()
    assert {answers for answers, _ in after} == {len(FAILING)}
    assert after[-1][1] > before[-1][1]
    assert MISKEYED not in practice(service)
    assert questions(service)[MISKEYED]["answers"] == 16
    left_out.press("Count it again")
    assert mastery() == before
    assert "no question “nothing”" in page.press("It is fine", question="nothing").text


def test_reteach_counts_this_week_in_the_sections_in_view_without_the_flagged_question(service, page):
    long_ago = YESTERDAY - timedelta(days=10)
    service.import_rows("answers", [answer(student, 30, False, time=long_ago) for student in STUDENTS])
    service.settle()
    [item] = service.items("reteach")
    assert (item["name"], item["missed"], item["students"]) == ("Multiplying", 7, 16)
    assert [(each["question"], each["missed"]) for each in item["questions"]] == [
        (HARD, 11),
        ("21", 7),
        ("20", 6),
    ]
    assert "Multiplying 7 of 16 students missed it" in sibling(page, "/reteach").text
    assert "Multiplying 7 of 8 students missed it" in sibling(page, "/reteach?section=A").text
    assert sibling(page, "/reteach").follow("Question 21").text.count("Right at first attempt:") == 1
    assert "No concept has been widely missed" in sibling(page, "/reteach?section=B").text

    place(service, dict.fromkeys(range(104, 108), "B"))
    service.settle()
    assert "Multiplying 4 of 4 students missed it" in sibling(page, "/reteach?section=A").text

    service.sql("UPDATE answers SET occurred_at = occurred_at - interval '7 days'")
    service.sql("UPDATE question_checks SET day = day - 7")
    question_checking.schedule()
    service.settle()
    assert service.items("reteach") == []


def test_a_limited_tutor_sees_only_their_section_and_decides_for_nobody(service, page):
    service.import_rows("roster", [{"student": "tutor", "role": "teacher", "section": "B"}])
    service.sql("UPDATE enrolments SET own_sections_only = true WHERE role = 'teacher'")
    own = Page.open(service.http, page_of_person(service, "tutor", "teacher").url + "questions")
    assert "0 of 8 got it right" in own.text
    assert "of 16" not in own.text
    assert service.http.post(own.url, data={"question": MISKEYED, "change": "clear"}).status_code == 403
    assert not questions(service)[MISKEYED]["cleared"]


def test_responses_go_with_erasure_and_retention(service, page):
    def stored():
        return str(service.sql("SELECT wrong_responses FROM question_tallies"))

    service.import_rows("answers", [answer(100, 30, False, "my secret")])
    service.settle()
    assert "my secret" in stored()
    service.run("privacy", "erase", "--source", "lms", "--student", 100, "--yes")
    assert "my secret" not in stored()
    service.settle()
    assert RIVAL in stored()

    service.sql("UPDATE answers SET occurred_at = now() - :age", age=timedelta(settings().raw_event_days + 1))
    retention.expire()
    service.settle()
    assert RIVAL not in stored()
    assert questions(service)[MISKEYED]["answers"] == 15


def test_a_class_that_all_fail_the_first_quiz_gets_plans_and_no_flags(service):
    service.add_source()
    set_up(service)
    service.import_rows(
        "answers", [answer(each, key, False, "7") for each in STUDENTS for key in (20, 21, 22)]
    )
    assert practice(service) == {"23", "24", "25"}
    assert len(service.items("plans")) == len(STUDENTS)
    assert not any(item["flag"] for item in service.items("questions"))


def test_questions_with_no_concept_are_reported_under_their_quiz(service):
    service.add_source()
    service.import_rows("answers", [row | {"assessment": "Week 1"} for row in quiz()])
    service.settle()
    flagged = questions(service)[MISKEYED]
    assert (flagged["concepts"], bool(flagged["flag"])) == (["Week 1"], True)
    page = Page.open(service.http, teacher_page(service).url + "questions")
    page.press("Leave out of mastery")
    service.settle()
    assert service.sql("SELECT DISTINCT answers FROM mastery") == [(len(FAILING),)]
