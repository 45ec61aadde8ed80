"""What a pilot reports, from stored answers, work and results."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from services.flows.pilot.counting import recount_due
from tests.pilot.pilots import configure, drawn_for, let_days_pass, report
from tests.support.pages import teacher_page

SIZE = 24


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def start(service, course="2"):
    """Start a four-week pilot, and return those who get advice now and those who wait."""
    service.import_rows("roster", [{"student": n} for n in range(SIZE)], course=course)
    quizzes = [{"assessment": "test", "due": days_ago(1)}, {"assessment": "drill", "due": ""}]
    service.import_rows("assessments", quizzes, course=course)
    configure(service, 0.5, "--pilot-weeks", 4, course=course)
    return drawn_for(service, "now", course), drawn_for(service, "later", course)


def answer(service, students, marks, *, ago, quiz="test", course="2"):
    rows = [
        {"student": key, "question": question, "assessment": quiz, "correct": right, "time": days_ago(ago)}
        for key in students
        for question, right in marks.items()
    ]
    service.import_rows("answers", rows, course=course)


def effects(service):
    return {each["outcome"]: each for each in report(service)["items"]}


def conclusions(service):
    return [each["conclusion"] for each in effects(service).values()]


@pytest.fixture(autouse=True)
def source(service):
    service.add_source()


def test_the_arms_are_compared_only_at_the_looks_and_nobody_drops_out(service):
    now, later = start(service)
    let_days_pass(service, 10)
    answer(service, now, {"a": 1, "b": 1}, ago=5)
    answer(service, later[:6], {"a": 1, "b": 0}, ago=5)
    assert conclusions(service) == ["too_early"] * 3 and effects(service)["answers"]["effect"] is None

    let_days_pass(service, 10)
    service.import_rows("roster", [{"student": later[-1], "left": days_ago(4)}])
    assert conclusions(service) == ["too_early"] * 3  # the answers came after the halfway look

    let_days_pass(service, 9)
    answer(service, later[:6], {"b": 1}, ago=3)  # a second attempt
    found = effects(service)
    assert conclusions(service) == ["helped", "helped", "too_early"]
    assert (found["answers"]["effect"], found["work"]["effect"]) == pytest.approx((0.75, 0.5))
    assert found["answers"]["students"] == SIZE and 0 < found["answers"]["low"] < 0.75
    assert "With advice: +75.0 points" in teacher_page(service).follow("Pilot").text

    today = datetime.now(UTC).date()
    service.import_rows("course", [{"start": today - timedelta(60), "end": today - timedelta(2)}])
    results = [
        {"student": key, "result": "pass" if key in now[:6] + later[:6] else "fail"} for key in now + later
    ]
    service.import_rows("roster", results[:12])
    assert effects(service)["passing"]["conclusion"] == "too_early"
    service.import_rows("roster", results)
    passing = effects(service)["passing"]
    assert (passing["conclusion"], passing["effect"]) == ("unclear", pytest.approx(0))
    query = {"source": "lms", "course": "2"}
    served = service.http.get("/api/v1/pilot/effects", params=query, headers=service.bearer).json()
    assert served["items"] == report(service)["items"]


def test_practice_is_no_outcome_in_either_arm(service):
    now, later = start(service)
    service.sql(
        """
        INSERT INTO plans (enrolment_id, target, state, rank, advice, inputs, correct_at_opening, assigned_at)
        SELECT enrolment_id, 't', 'achieved', 1, CAST(:advice AS jsonb), '{}', 0, now() + interval '20 days'
        FROM pilot_arms WHERE arm = 'now'
        """,
        advice=json.dumps({"steps": [{"questions": ["asked", "again"]}]}),
    )
    let_days_pass(service, 29)
    answer(service, now + later, {"a": 1, "again": 1, "b": 0, "c": 0}, ago=12)
    answer(service, now, {"asked": 1}, ago=5)
    answer(service, later[:3], {"asked": 0}, ago=5)
    answer(service, now + later[:2], {"d": 1}, ago=5, quiz="drill")
    found = effects(service)
    assert (found["answers"]["effect"], found["answers"]["mean_later"]) == pytest.approx((0, 0.5))
    assert (found["work"]["effect"], found["work"]["conclusion"]) == (pytest.approx(0), "unclear")


def test_finished_pilots_are_pooled_and_their_totals_outlive_their_students(service):
    drawn = {course: start(service, course) for course in ("2", "3")}
    assert service.run("pilot", "--source", "lms")["items"][0]["conclusion"] == "too_early"
    let_days_pass(service, 29)
    for (course, (now, later)), right in zip(drawn.items(), (1, 0), strict=True):
        answer(service, now, {"a": 1}, ago=5, course=course)
        answer(service, later, {"a": right}, ago=5, course=course)
    pooled = service.run("pilot", "--source", "lms")
    assert (pooled["courses"], pooled["items"][0]["effect"]) == (2, pytest.approx(0.5))
    assert "Over 2 finished pilots" in teacher_page(service).follow("Pilot").text

    service.sql("DELETE FROM enrolments")
    let_days_pass(service, 1)
    recount_due()
    served = service.http.get("/api/v1/pilot/pooled", params={"source": "lms"}, headers=service.bearer)
    assert served.json() == pooled
