"""Previewing, listing and undoing imports, and the mistakes that this puts right."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from services.core.errors import NotFoundError
from services.flows.cohorts import weekly_schedule
from services.flows.inbound import fact_changes, uploads
from services.flows.upkeep import retention
from services.local.client import write_table
from services.local.moodle import answered, completed_quiz, viewed
from tests.support.course import STRUGGLE, advice, answers, set_up
from tests.support.inbound import at, canvas_enrolment, deliver, history, stored
from tests.support.lms import LEARNER
from tests.support.pages import Page, page_of_person, preview, teacher_page, upload

COURSE = "--source", "lms", "--course", "2"
DATES = {"start": "2025-03-01", "end": "2025-12-01"}
GRADES = "student,First name,Completed,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00\n7,Ann,{},2,1,1\n"
BANK = """<quiz><question type="category"><category><text>$course$/top/Angles</text></category></question>
<!-- question: 90  --><question type="truefalse"><name><text>Question 90</text></name></question></quiz>"""


@pytest.fixture
def source(service):
    return service.add_source()


@pytest.fixture
def run_import(service, source, tmp_path):
    def run_import(kind, content, *options):
        path = tmp_path / f"{kind}.csv"
        path.write_text(content) if isinstance(content, str) else write_table(path, content)
        return service.run("import", kind, path, *COURSE, *options)

    return run_import


def undo(service, imported, *options):
    return service.run("imports", "undo", imported["id"], *COURSE, *options)


def listed(service):
    return service.run("imports", "list", *COURSE)["items"]


def counts(result):
    return {(each["thing"], each["difference"]): each["count"] for each in result["changes"]}


def answer(student, question, correct, time="2025-03-03 10:00", **more):
    return {"student": student, "question": question, "correct": correct, "time": time, **more}


def marks(service, student="7"):
    return [(question, correct) for question, _, correct in history(service, student)]


def scores(service):
    return [row[3] for row in stored(service)["scores"]]


def attempt(time):
    return [answered(2, 7, 1, False, time), answered(2, 7, 2, True, time), completed_quiz(2, 7, 1, 2, time)]


def test_a_dry_run_says_what_an_import_then_does_and_stores_nothing(service, run_import):
    first = run_import("answers", [answer(7, 1, 0), answer(7, 2, 0)])
    rows, before = [answer(7, 1, 1), answer(7, 2, 0), answer(8, 3, 1)], stored(service)
    dry = run_import("answers", rows, "--dry-run")
    assert counts(dry) == {
        ("people", "new"): 1,
        ("answers", "new"): 1,
        ("answers", "changed"): 1,
        ("answers", "unchanged"): 1,
        ("questions", "new"): 1,
    }
    assert dry["changes"][2]["examples"] == ["7, question 1, 2025-03-03 10:00: wrong → right"]
    assert (dry["id"], stored(service), len(listed(service))) == (None, before, 1)

    second = run_import("answers", rows)
    assert second["changes"] == dry["changes"]
    assert [(each["id"], each["file"]) for each in listed(service)] == [
        (second["id"], "answers.csv"),
        (first["id"], "answers.csv"),
    ]
    assert undo(service, second, "--dry-run")["changes"] == undo(service, second)["changes"]
    assert stored(service) == before
    with pytest.raises(NotFoundError, match="undone already"):
        undo(service, second)


def test_grades_under_the_wrong_questions_are_undone_and_the_plans_come_back(service, source, run_import):
    set_up(service)
    deliver(service, source, answers(7, STRUGGLE))
    service.settle()
    plans, grades = advice(service.items("plans")), GRADES.format("2026-03-03 10:00")
    wrong = run_import("moodle-grades", grades, "--quiz", 1, "--questions", "30,31")
    service.settle()
    assert plans and advice(service.items("plans")) != plans
    right = run_import("moodle-grades", grades, "--quiz", 1, "--questions", "41,42")

    undo(service, wrong)
    assert marks(service)[len(STRUGGLE) :] == [("41", True), ("42", True)]
    assert scores(service) == [2]
    undo(service, right)
    service.settle()
    assert advice(service.items("plans")) == plans


def test_the_marks_and_score_that_a_report_replaced_come_back(service, source, run_import):
    deliver(service, source, attempt(at(0.5)))
    report = run_import("moodle-grades", GRADES.format("2025-03-03 09:00"), "--quiz", 1, "--questions", "1,2")
    assert (marks(service), scores(service)) == ([("1", True), ("2", True)], [2])
    assert counts(undo(service, report))["marks", "changed"] == 1
    assert (marks(service), scores(service)) == ([("1", False), ("2", True)], [1])


@pytest.mark.parametrize("events_first", [True, False])
def test_grades_from_before_the_zone_is_set_count_once(service, source, run_import, events_first):
    deliver(service, source, *([attempt(at(0.5))] if events_first else []))
    run_import("moodle-grades", GRADES.format("2025-03-03 14:30"), "--quiz", 1, "--questions", "1,2")
    deliver(service, source, *([] if events_first else [attempt(at(0.5))]))
    assert (marks(service), scores(service)) == ([("1", True), ("2", True)], [2])
    run_import("course", [DATES | {"timezone": "Asia/Kolkata"}])
    assert (marks(service), scores(service)) == ([("1", True), ("2", True)], [2])


@pytest.mark.parametrize(
    ("zone", "clock", "moment"),
    [
        ("CET", "2025-07-01 12:00", datetime(2025, 7, 1, 10, tzinfo=UTC)),
        ("Europe/London", "2025-10-26 01:30", datetime(2025, 10, 26, 0, 30, tzinfo=UTC)),
    ],
)
def test_answers_imported_before_and_after_the_zone_count_once(service, run_import, zone, clock, moment):
    run_import("answers", [answer(7, 1, 0, clock)])
    run_import("course", [DATES | {"timezone": zone}])
    assert counts(run_import("answers", [answer(7, 1, 0, clock)])) == {("answers", "unchanged"): 1}
    assert service.sql("SELECT occurred_at FROM answers") == [(moment,)]


def test_names_in_place_of_ids_reach_the_real_students_and_make_no_new_ones(service, source):
    service.import_rows("roster", [{"student": 7, "name": "Ann Lee"}, {"student": 8, "name": "Bo Chan"}])
    results = "Student,Result\nAnn Lee,pass\nBo Chan,fail\nCy Nobody,pass\n"
    shown = preview(teacher_page(service), "roster", results)
    assert "Unmatched 1 row" in shown.text and "Cy Nobody" in shown.text
    assert "Ann Lee (7): result - → pass" in shown.text
    assert "It changed 2 people" in shown.press("Confirm").text
    assert [(row[1], row[-1]) for row in stored(service)["enrolments"]] == [("7", "pass"), ("8", "fail")]


def test_another_courses_bank_and_roster_go_without_a_trace(service, source, run_import):
    deliver(service, source, answered(2, 7, 1, False, at(0)))
    tables = "people", "enrolments", "standings", "concepts", "questions", "question_concepts"
    before = {table: service.sql(f"SELECT * FROM {table}") for table in tables}
    roster = run_import("roster", [{"student": 7, "name": "Wrong"}, {"student": 70, "name": "Other"}])
    bank = run_import("moodle-questions", BANK)
    assert counts(undo(service, roster)) == {("people", "changed"): 1, ("people", "removed"): 1}
    assert counts(undo(service, bank)) == {("concepts", "removed"): 1, ("questions", "removed"): 1}
    assert {table: service.sql(f"SELECT * FROM {table}") for table in tables} == before


@pytest.mark.parametrize("role", ["", "student"])
def test_a_file_never_overrules_a_launch_on_a_role(service, lms, role):
    lms.register()
    home = Page.open(service.http, lms.launch().headers["Location"])
    shown = preview(home, "roster", f"student,role\n7,{role}\n8,{role}\n")
    assert "Kept as the LMS or a teacher set it 1 person" in shown.text
    assert "It added 1 person" in shown.press("Confirm").text
    assert [row[1:3] for row in stored(service)["enrolments"]] == [("7", "teacher"), ("8", "student")]


def test_a_student_who_has_launched_outlasts_the_roster_and_its_role(service, lms):
    lms.register()
    roster = service.import_rows("roster", [{"student": 8, "name": "Bo", "role": "teacher"}])
    link = lms.launch(user="8", roles=(LEARNER,), name="Bo").headers["Location"]
    members = "SELECT name, role FROM enrolments JOIN people ON people.id = person_id"
    assert service.sql(members) == [("Bo", "student")]
    undo(service, roster)
    assert (service.sql(members), service.http.get(link).status_code) == ([("Bo", "student")], 200)


def test_a_file_never_overrules_an_event_on_a_role(service):
    source = service.add_source(kind="canvas")
    service.import_rows("roster", [{"student": 7, "role": "student"}, {"student": 8, "role": "teacher"}])
    deliver(service, source, canvas_enrolment(0, 7, kind="TeacherEnrollment"))
    assert service.sql("SELECT role FROM enrolments") == [("teacher",)] * 2


def test_a_second_upload_keeps_what_was_edited_by_hand(service, source, run_import):
    files = {
        "course": [DATES],
        "roster": [{"student": 7, "role": "student"}],
        "assessments": [{"assessment": "q", "name": "Quiz", "attempts": 1}],
        "questions": [{"question": 1, "assessment": "q"}],
    }
    for kind, rows in files.items():
        run_import(kind, rows)
    home = teacher_page(service)
    home.follow("Students").follow("Student 7").press("Not a student")
    setup = home.follow("Set-up")
    setup.press("Save dates", end="2025-11-01")
    setup.follow("Assessments").follow("Edit").press("Save", name="My quiz")
    setup.follow("Questions").press("Take out", assessment="q", scope="found")

    things = "course", "people", "assessments", "placements"
    for (kind, rows), thing in zip(files.items(), things, strict=True):
        assert counts(run_import(kind, rows)) == {(thing, "overruled"): 1}


def test_undoing_an_alias_parts_two_people_with_what_each_had(service, source, run_import):
    deliver(service, source, [answered(2, 7, 1, False, at(0)), answered(2, 8, 2, True, at(1))])
    teacher_page(service).follow("Students").follow("Student 8").follow("Write to").press(
        "Send", subject="For 8"
    )
    link = page_of_person(service, "8", "student").url
    mistake = run_import("roster", [{"student": 7, "alias": 8}])
    deliver(service, source, answered(2, 8, 3, True, at(2)))
    run_import("answers", [answer(8, 4, 0)])
    assert len(marks(service)) == 4

    undo(service, mistake)
    assert marks(service) == [("1", False)]
    assert marks(service, "8") == [("2", True), ("3", True), ("4", False)]
    assert ["For 8" in page_of_person(service, key, "student").text for key in "78"] == [False, True]
    assert service.http.get(link).status_code == 403  # it had come to open the page of 7


@pytest.mark.parametrize("ids", [["zoe-uuid", "7", "70"], ["7", "zoe-uuid", "70"]])
def test_a_teacher_cannot_tell_whose_alias_it_is(service, source, ids):
    service.import_rows("roster", [{"student": 7, "name": "Zoe", "alias": "zoe-uuid"}], course="3")
    service.sql("UPDATE people SET opted_out_at = now()")
    deliver(service, source, viewed(2, 1, "page", 1, at(0)))
    home = teacher_page(service)
    assert "New 3 people 7 70 zoe-uuid" in preview(home, "roster", "\n".join(["student", *ids])).text
    for key in ids:
        assert "It added 1 person" in upload(home, "roster", f"student,name\n{key},Guess {key}\n").text
    students = home.follow("Students").text
    assert all(f"Guess {key}" in students for key in ids) and "Zoe" not in students
    assert "Opted out" not in students
    assert service.sql("SELECT name FROM people WHERE key = '7'") == [("Zoe",)]

    service.run("privacy", "erase", "--source", "lms", "--student", "7", "--yes")
    assert sorted(service.sql("SELECT key FROM people")) == [("1",), ("70",)]


def test_the_weeks_review_follows_an_undo(service, source):
    today = datetime.now(UTC).date()
    dates = service.import_rows("course", [{"start": today - timedelta(20), "end": today + timedelta(50)}])
    service.import_rows("roster", [{"student": key} for key in range(20)])
    marked = {"assessment": "essay", "max": 10, "time": today - timedelta(12)}
    service.import_rows("scores", [marked | {"student": key, "score": 7 + key % 3} for key in range(20)])

    def risks():
        weekly_schedule.schedule()
        service.settle()
        return service.items("risks")

    before = risks()
    wrong = service.import_rows("scores", [marked | {"student": 2, "score": 0}])
    service.run("refresh", *COURSE, "--as-of", today - timedelta(6))
    assert risks() != before
    undo(service, wrong)
    assert risks() == before
    undo(service, dates)
    assert risks() == []
    service.import_rows("course", [{"start": today - timedelta(20), "end": today + timedelta(50)}])
    assert risks() == before


def test_no_undo_brings_back_an_erased_person_or_an_expired_response(service, run_import):
    run_import("answers", [answer(key, 1, 0, "2020-01-01", response=f"by {key}") for key in ("ann", "bo")])
    later = run_import(
        "answers", [answer(key, 1, 1, "2020-01-01", response="again") for key in ("ann", "bo")]
    )
    assert "by ann" in json.dumps(service.run("privacy", "export", "--source", "lms", "--student", "ann"))
    preview(teacher_page(service), "roster", "student\nann\n")
    service.run("privacy", "erase", "--source", "lms", "--student", "ann", "--yes")
    retention.expire()
    undo(service, later)
    assert service.sql("SELECT correct, response FROM answers") == [(False, None)]
    for table in ("imported_rows", "stated_details", "waiting_uploads"):
        assert not [
            row for row in service.sql(f"SELECT * FROM {table}") if "ann" in str(row) or "by " in str(row)
        ]


def test_a_long_import_holds_up_no_live_event_and_leaves_nothing_if_it_fails(
    service, source, run_import, monkeypatch
):
    monkeypatch.setattr(uploads, "LONG_IMPORT_ROWS", 1)
    rows = [{"student": key, "type": "page", "time": at(0)} for key in (7, 8)]
    assert counts(run_import("activity", rows, "--dry-run")) == {("people", "new"): 2, ("activity", "new"): 2}

    def fail_after_a_live_event(*_arguments, **_options):
        monkeypatch.undo()
        with ThreadPoolExecutor() as pool:  # the rows are written by now, and not committed
            pool.submit(deliver, service, source, answered(2, 7, 1, False, at(0))).result(timeout=60)
        raise OSError

    monkeypatch.setattr(fact_changes, "follow_facts", fail_after_a_live_event)
    with pytest.raises(OSError):
        run_import("activity", rows)
    left = stored(service)
    assert [row[1] for row in left["enrolments"]] == ["7"]
    assert ([row[2] for row in left["activity"]], listed(service)) == (["quiz"], [])


def test_a_page_asks_then_shows_then_imports_once_and_undoes(service, source):
    deliver(service, source, viewed(2, 7, "page", 1, at(0)))
    home, before = teacher_page(service), stored(service)
    question = preview(home, "answers", "student,question,correct,time\n7,1,0,01/02/2025\n8,1,1,01/02/2025\n")
    shown = question.press("Continue", date_order="dmy")
    assert "New 2 answers 7, question 1, 2025-02-01 00:00: wrong" in shown.text and stored(service) == before

    together = threading.Barrier(2)

    def confirm(_):
        together.wait()
        return shown.press("Confirm").text

    with ThreadPoolExecutor() as pool:
        texts = list(pool.map(confirm, range(2)))
    assert sorted("It added 1 person, 2 answers and 1 question" in text for text in texts) == [False, True]
    assert "imported already" in Page.open(service.http, shown.url).text
    assert len(listed(service)) == 1

    undoing = home.follow("Set-up").follow("Uploads").follow("Undo")
    assert "Removed 2 answers" in undoing.text
    assert "The import is undone" in undoing.press("Undo").text
    assert "undone already" in undoing.press("Undo").text
    assert "Upload it again" in shown.press("Confirm").text
    assert stored(service) == before


def test_a_teacher_reaches_no_other_courses_import_or_file(service, source):
    aliases = service.import_rows("roster", [{"student": 7, "alias": "ann@lms.test"}])
    elsewhere = service.import_rows("roster", [{"student": 8}], course="3")
    home, waiting = teacher_page(service), preview(teacher_page(service, "3"), "roster", "student\n9\n")
    for imported, refusal in ((aliases, "only an operator"), (elsewhere, "no import")):
        sent = service.http.post(f"{home.url}setup/imports/{imported['id']}/undo", follow_redirects=True)
        assert refusal in sent.text
    key = waiting.url.rpartition("/")[2]
    assert "Upload it again" in Page.open(service.http, f"{home.url}setup/uploads/{key}").text
    assert service.sql("SELECT count(*) FROM imports") == [(2,)]
