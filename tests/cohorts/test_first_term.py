"""A course with no history, or too little, from its first week."""

import re
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.cohorts.cohorts import simulate
from tests.cohorts.test_schedule import tick
from tests.support.pages import teacher_page

TODAY = datetime.now(UTC).date()
START = TODAY - timedelta(45)


@pytest.fixture
def school(service):
    service.add_source()
    return service


def listing(service):
    return service.http.get("/api/v1/risks?source=lms&course=2", headers=service.bearer).json()


def sit_quiz(service, day, marks):
    answers = [
        {"student": f"s{student}", "question": n, "correct": int(n < mark), "time": f"{day}T00:00:0{n}Z"}
        for student, mark in enumerate(marks)
        for n in range(10)
    ]
    service.import_rows("answers", answers)


def test_the_preset_ranks_and_plans_and_shows_no_chance(school):
    simulate(60, seed=7).before(45).load(school, "2", START)
    tick(school)
    found = listing(school)
    assert (found["basis"], found["threshold"], found["quality"]) == ("preset", None, None)
    ranked = sorted(found["items"], key=lambda item: item["rank"])
    assert [item["rank"] for item in ranked] == list(range(1, len(ranked) + 1))
    assert [item["at_risk"] for item in ranked[:9] + ranked[13:]] == [True] * 9 + [False] * (len(ranked) - 13)
    assert {item["risk"] for item in ranked} == {None}
    assert school.items("groups") and not any(group["chart"] for group in school.items("groups"))
    today = teacher_page(school)
    for page in (today, today.follow("Groups"), today.follow("Model")):
        assert "ranked by a preset model" in page.text and "adjusted" not in page.text
        assert not re.search(r"% chance|At risk: \d|earlier students", page.text)


def test_the_first_week_flags_nobody_until_a_quiz_tells_students_apart(school):
    school.import_rows("course", [{"start": TODAY - timedelta(3), "end": TODAY + timedelta(80)}])
    school.import_rows("roster", [{"student": f"s{n}"} for n in range(14)])
    tick(school)
    assert [item["at_risk"] for item in school.items("risks")] == [False] * 14
    sit_quiz(school, TODAY - timedelta(1), [10, 9, 9, 8, 8, 8, 8, 7, 7, 7, 7, 7, 3, 2])
    assert (tick(school), tick(school)) == (1, 0)
    risks = {item["student"]: item for item in school.items("risks")}
    assert {student for student, item in risks.items() if item["at_risk"]} == {"s12", "s13"}
    assert (risks["s13"]["rank"], risks["s0"]["rank"]) == (1, 14)
    assert risks["s13"]["plan"]["tasks"]


def test_a_small_run_refines_the_preset_and_its_corrected_results_are_reviewed_again(school):
    last_term = simulate(20, seed=5)
    assert 0 < last_term.roster["failed"].sum() < 10
    last_term.load(school, "old", date(2023, 1, 2))
    simulate(20, seed=7).before(45).load(school, "2", START)
    trained = school.run("train", "risk", "--source", "lms", "--course", "2")
    assert (trained["basis"], trained["courses"]) == ("preset", ["old"])
    tick(school)
    assert "adjusted to this course's earlier results" in teacher_page(school).text
    school.import_rows("roster", [{"student": f"s{n}", "result": "pass"} for n in range(20)], course="old")
    assert tick(school) == 1
    assert "adjusted" not in teacher_page(school).text


def test_a_start_in_the_future_withdraws_the_review_until_it_is_put_back(school):
    simulate(12, seed=7).before(45).load(school, "2", START)
    tick(school)
    before = listing(school)
    school.import_rows("course", [{"start": TODAY + timedelta(9), "end": TODAY + timedelta(90)}])
    assert (listing(school)["as_of"], school.items("risks"), school.items("groups")) == (None, [], [])
    assert "no weekly review yet" in teacher_page(school).follow("Groups").text
    school.import_rows("course", [{"start": START, "end": START + timedelta(83)}])
    tick(school)
    assert listing(school) == before


def test_a_course_with_no_dates_is_reviewed_from_when_its_students_began(school):
    sit_quiz(school, TODAY - timedelta(200), [5])  # one early visitor
    sit_quiz(school, TODAY - timedelta(16), [9] * 13 + [2])
    assert (tick(school), tick(school)) == (1, 0)
    assert listing(school)["as_of"] == str(TODAY - timedelta(2))
    assert [item["student"] for item in school.items("risks") if item["at_risk"]][-1] == "s13"
    assert "has no dates, so it is taken to run" in teacher_page(school).follow("Groups").text
    assert school.sql("SELECT starts_on, ends_on FROM courses") == [(None, None)]
    school.import_rows("course", [{"start": TODAY - timedelta(18), "end": TODAY + timedelta(60)}])
    assert tick(school) == 1
    assert "has no dates" not in teacher_page(school).follow("Groups").text
