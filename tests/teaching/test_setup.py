"""A teacher sets a course up with no operator."""

from datetime import UTC, datetime, timedelta

import pytest

from services.flows.course_settings import get_course
from services.local import moodle
from tests.support.course import STRUGGLE, answers
from tests.support.inbound import deliver, outcome_result
from tests.support.pages import page_of_person, teacher_page, upload


def targets(service):
    service.settle()
    return {plan["target_name"]: [step["name"] for step in plan["steps"]] for plan in service.items("plans")}


def test_from_bare_events_to_concepts_links_and_material(service):
    service.post(service.add_source(), answers(7, STRUGGLE))
    assert list(targets(service)) == ["Quiz 1"]
    today = teacher_page(service)
    assert "each quiz is treated as one concept" in today.text

    questions = today.follow("Map questions")
    assert "6 of 6 questions have no concept" in questions.text
    questions = questions.press("Add concept", concept="Powers", scope="found")
    questions = questions.press("Remove concept", concept="powers", question=["10", "20", "21", "40"])
    questions = questions.press("Add concept", concept="Times", question=["20", "21"])
    assert "2 of 6 questions have no concept" in questions.text

    concepts = questions.follow("Concepts").press("Save link", **{"from": "Times", "to": "Powers"})
    assert "Builds on Times" in concepts.text
    assert concepts.press("Save names", url=["javascript:alert(1)", ""]).status == 400
    concepts.press("Save names", name=["Powers", "Multiplying"], url=["https://lms.example/powers", ""])
    assert targets(service)["Powers"] == ["Multiplying", "Powers"]
    assert today.follow("Student 7").find("a", "Powers")["href"] == "https://lms.example/powers"
    assert (
        "Builds on" not in concepts.press("Save link", kind="none", **{"from": "Powers", "to": "Times"}).text
    )


def test_the_threshold_preview_tells_the_truth(service, today):
    setup = today.follow("Set-up")
    for threshold in ("0.3", "0.8"):
        promised = setup.soup.find("input", value=threshold).parent.get_text()
        setup.press("Save threshold", threshold=threshold)
        service.settle()
        assert f"gives {len(service.items('plans'))} plan" in promised
    assert setup.press("Save threshold", threshold="nan").status == 400


def test_dates_and_levers_are_saved_or_refused_with_the_cause(today):
    setup = today.follow("Set-up")
    dates = {"start": "2026-03-02", "end": "2026-06-01", "timezone": "Asia/Tokyo"}
    assert "must come after" in setup.press("Save dates", **dates | {"end": "2026-01-01"}).text
    assert "Choose a time zone" in setup.press("Save dates", **dates | {"timezone": "../etc"}).text
    setup.press("Save dates", **dates).press("Save choices", locked=["forum"])
    course = get_course("lms", "2")
    assert (str(course.ends_on), course.timezone, course.locked_levers) == (
        "2026-06-01",
        "Asia/Tokyo",
        ["forum"],
    )


def test_only_a_teacher_of_both_can_link_two_runs(service, today):
    service.import_rows("course", [{"start": "2026-03-02", "end": "2026-06-01"}])
    for course, teacher in (("2", "t"), ("1", "t"), ("5", "t")):
        service.import_rows("roster", [{"student": teacher, "role": "teacher"}], course=course)
    assert not today.follow("Set-up").soup.select("select[name=course]")

    page_of_person(service, "t", "teacher", course="1")
    page_of_person(service, "t", "student", course="5")
    setup = page_of_person(service, "t", "teacher").follow("Set-up")
    assert [option.get_text() for option in setup.soup.select("select[name=course] option")] == ["1"]
    assert setup.press("Link the runs", course=str(get_course("lms", "5").id)).status == 404
    assert "Linked with 1 other run" in setup.press("Link the runs").text
    assert get_course("lms", "1").curriculum_id == get_course("lms", "2").curriculum_id
    assert "Powers" in targets(service)


def test_uploads_import_or_name_their_fault(service, today):
    bad = upload(
        today, "answers", "student;question;correct;time\n9;40;no;2026-03-02\n9;41;maybe;2026-03-02\n"
    )
    assert bad.status == 400 and all(part in bad.text for part in ("mine.csv", "line 3", "correct"))
    assert "Only an operator" in upload(today, "roster", "student,alias\n7,t\n").text
    assert upload(today, "course", "start,end,curriculum\n2026-01-01,2026-02-01,theirs\n").status == 400
    assert "Poetry" not in targets(service)
    assert (
        upload(
            today, "answers", "student;question;correct;time\n9;40;no;2026-03-02\n9;41;no;2026-03-02\n"
        ).status
        == 200
    )
    assert "Poetry" in targets(service)


def test_an_upload_says_what_it_did_not_use(today):
    scores = "student,assessment,score,max,time,Deadline\n7,a,1,2,2026-03-02,\n8,a,,2,2026-03-02,\n"
    said = upload(today, "scores", scores).text
    assert "2 rows, of which 1 had nothing to import. Columns that were not used: deadline." in said


GRADES = "First name,Last name,Completed,Q. 1 /1.00\nAda,,2026-03-02 10:00,1\n"


@pytest.mark.parametrize(
    ("kind", "content", "fields", "cause"),
    [
        ("activity", "student,type,time\n7,forum,01/02/2026\n", {}, "A question about your file"),
        ("answers", "student,question,correct,time\n7,30,0,2150-03-02\n", {}, "more than a year from now"),
        ("moodle-grades", GRADES, {}, "A question about your file"),
        ("moodle-grades", GRADES, {"quiz": "1", "questions": "1,2"}, "A question about your file"),
        ("moodle-grades", GRADES, {"quiz": "1" * 9000, "questions": "1"}, "up to 500 characters"),
    ],
)
def test_a_refusal_or_a_question_names_no_option_of_a_command(today, kind, content, fields, cause):
    refused = upload(today, kind, content, **fields)
    assert refused.status == (200 if "question about" in cause else 400)
    assert cause in refused.text and "--" not in refused.text


@pytest.mark.parametrize(
    ("start", "end"),
    [("0001-01-01", "0001-06-01"), ("2026-03-02", "9999-12-31"), ("1976-03-02", "2026-06-01")],
)
def test_impossible_dates_are_refused(today, start, end):
    refused = today.follow("Set-up").press("Save dates", start=start, end=end)
    assert (refused.status, "years" in refused.text, get_course("lms", "2").starts_on) == (400, True, None)


def test_extreme_times_spoil_nothing(service, today):
    now = datetime.now(UTC)
    dates = {"start": str(now.date() - timedelta(30)), "end": str(now.date() + timedelta(30))}
    today.follow("Set-up").press("Save dates", **dates, timezone="Pacific/Kiritimati")
    odd = [
        moodle.answered("2", 7, 40 + n, False, now) | {"timestamp": f"{year}-12-31T23:59:59-12:00"}
        for n, year in enumerate(("0001", "1971", "2199", "9999"))
    ]
    service.post(service.source, odd).raise_for_status()
    ahead = {"student": 8, "question": 40, "correct": 0, "time": now + timedelta(200)}
    service.import_rows("answers", [ahead])
    service.settle()
    service.run("refresh", "--source", "lms", "--course", "2")

    assert service.run("status")["rejected_events"] == 3
    assert service.sql("SELECT max(day) <= current_date + 2 FROM mastery") == [(True,)]
    ada = service.items("plans", student="7")[0]["inputs"]
    assert ada["answers"] == len(STRUGGLE) + 1
    assert {page.status for page in today.crawl().values()} == {200}


def test_every_lever_of_the_plans_can_be_locked(service, today):
    now = datetime.now(UTC).date()
    service.import_rows("course", [{"start": now - timedelta(30), "end": now + timedelta(30)}])
    service.run("refresh", "--source", "lms", "--course", "2")
    service.sql("UPDATE risks SET plan = :plan", plan='{"sentence": "", "minimums": {"rare": 1}}')
    offered = {box["value"] for box in today.follow("Set-up").soup.select("input[name=locked]")}
    assert offered == {
        "missed work",
        "next assessment",
        "next mark",
        "questions",
        "quiz",
        "rare",
    }


def test_a_teachers_outcomes_file_names_the_results_without_touching_other_courses(service):
    deliver(service, service.add_source(kind="canvas"), outcome_result(0, False))
    file = "vendor_guid,canvas_id,object_type,title\nbio-1,30,outcome,Cells\n"
    assert upload(teacher_page(service), "canvas-outcomes", file).status == 200
    assert list(targets(service)) == ["Cells"]
    assert service.sql("SELECT * FROM outcomes") == []


def test_an_operators_own_threshold_stays_ticked(service, today):
    service.run("configure", "--source", "lms", "--course", "2", "--threshold", "0.55")
    assert "now 55%" in today.follow("Set-up").press("Save threshold").text
