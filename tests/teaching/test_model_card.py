"""The model card counts its own course, and gives no rate from a handful."""

import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm
from sqlalchemy import event

from services.core.shares import Share, auc_interval
from services.core.weekly import FollowUp, FollowUpTotals, WeeklyCard
from services.flows.cohorts import weekly_results
from services.flows.teaching import model_card
from services.store.database import engine
from tests.support.course import STRUGGLE, answers, set_up
from tests.support.pages import Page, teacher_page


def facts(card, heading):
    """A section's facts as (name, text), in order."""
    rows = card.find("h2", heading).parent.select(".facts > div")
    return [(row.dt.get_text(), " ".join(row.dd.get_text(" ").split())) for row in rows]


def answer(service, students, days_ago, marks, question=10):
    time = datetime.now(UTC) - timedelta(days_ago)
    rows = [{"student": s, "question": question, "correct": m, "time": time} for s in students for m in marks]
    service.import_rows("answers", rows)


def add_plans(service, students, *, opened, closed=None, state="open", sent=None, in_reach=True, course="2"):
    """A plan for each student. Times are days ago."""
    service.import_rows("roster", [{"student": student} for student in students], course=course)
    statement = """
        WITH new AS (
            INSERT INTO plans (enrolment_id, target, state, rank, advice, inputs, correct_at_opening,
                opened_at, closed_at)
            SELECT e.id, 'add', :state, 1, '{}', '{}', 0, now() - :opened * interval '1 day',
                now() - CAST(:closed AS float) * interval '1 day'
            FROM enrolments e JOIN people p ON p.id = person_id JOIN courses c ON c.id = course_id
            WHERE p.key = ANY(:students) AND c.key = :course RETURNING id
        ), revised AS (
            INSERT INTO plan_revisions (plan_id, revision, advice, inputs, announced)
            SELECT id, n, jsonb_build_object('reaches_goal', (n = 1) = :in_reach), '{}', false
            FROM new, generate_series(1, 2) n
        )
        INSERT INTO plan_actions (plan_id, revision, action, created_at)
        SELECT id, 1, 'shared', now() - CAST(:sent AS float) * interval '1 day'
        FROM new, generate_series(1, 2) WHERE CAST(:sent AS float) IS NOT NULL
    """
    times = {"opened": opened, "closed": closed, "sent": sent}
    service.sql(
        statement, students=list(map(str, students)), state=state, in_reach=in_reach, course=course, **times
    )


@pytest.fixture
def card(service):
    service.add_source()
    set_up(service)
    url = teacher_page(service).follow("Model").url
    return lambda: Page.open(service.http, url)


def test_a_new_course_says_that_nothing_is_measured(service, today):
    service.post(service.source, answers(8, [(99, False), (98, True)], hours=1))
    [essay] = answers(8, [(13, True)], hours=2)
    del essay["result"]["success"]
    service.post(service.source, [essay])
    service.settle()
    card = today.follow("how far to trust it")
    data = dict(facts(card, "The data"))
    assert (data["Students"], data["Answers that count"]) == ("3, of whom 2 have answers that count", "12")
    assert data["Counted under their quiz"].startswith("2 answers")
    assert data["Left out: no mark"].startswith("1 answer ")
    assert data["Latest answer"].startswith("2 Mar 2026")
    assert "Not measured. Mastery comes from a preset model" in card.text
    assert "need the course's dates" in card.text and card.text.count("too early to say") == 2

    now = datetime.now(UTC).date()
    service.import_rows("course", [{"start": now - timedelta(30), "end": now + timedelta(30)}])
    service.run("refresh", "--source", "lms", "--course", "2")
    assert "Not measured on this course. Students are ranked by a preset" in today.follow("Model").text


@pytest.mark.parametrize(("students", "shown"), [(9, False), (10, True)])
def test_a_models_quality_needs_ten_held_out_students(service, today, students, shown):
    metrics = {
        "students": students,
        "answers": 400,
        "auc": 0.77,
        "auc_interval": [0.7, 0.84],
        "calibration": [],
    }
    statement = """
        INSERT INTO tracing_models (curriculum_id, kind, weights, metrics, in_use)
        SELECT id, 'dkt', '', :metrics, true FROM curricula
    """
    service.sql(statement, metrics=json.dumps(metrics))
    assert ("77% of the time (70% to 84%)" in today.follow("Model").text) == shown
    assert ("77% of the time" in today.follow("Today").text) == shown


def test_plans_are_judged_by_the_answers_of_the_next_two_weeks(service, card):
    answer(service, range(0, 18), 20, [1, 0, 1])
    answer(service, range(0, 20), 39.5, [0, 0])  # before it was sent
    answer(service, range(18, 20), 20, [1])  # too late
    answer(service, range(20, 25), 20, [1])  # though a newer plan had pushed theirs out
    answer(service, range(25, 30), 20, [1, 0])
    answer(service, range(30, 35), 20, [1], question=20)  # another concept
    answer(service, range(40, 43), 20, [1])
    service.sql("DELETE FROM jobs")
    add_plans(service, range(0, 18), opened=40, sent=30, closed=20, state="achieved")
    add_plans(service, range(18, 20), opened=40, sent=39, closed=20, state="achieved")
    add_plans(service, range(0, 5), opened=50, closed=45, state="unconfirmed")  # it came back, and was sent
    add_plans(service, range(20, 25), opened=30, closed=25, state="unconfirmed", in_reach=False)
    add_plans(service, range(25, 35), opened=30, closed=29.9, state="unconfirmed")
    add_plans(service, range(35, 40), opened=30)
    add_plans(service, [40, 41], opened=30, closed=29.9, state="achieved")  # before the days began
    add_plans(service, [42], opened=30, sent=29.95, closed=29.9, state="achieved")
    add_plans(service, range(43, 45), opened=5, closed=1, state="achieved")  # its days are still running
    add_plans(service, range(0, 30), opened=40, sent=30, closed=20, state="achieved", course="3")
    assert [
        text.partition(" (the")[0].partition(" (closed")[0] for _, text in facts(card(), "study plans")
    ] == [
        "50, for 45 students",
        "21",
        "21",
        "0",
        "0",
        "29",
        "23 of 40: 57% (42% to 71%)",
        "18 of 20: 90% (70% to 97%)",
        "5 of 20: 25% (11% to 47%) The gap is larger than chance would usually make.",
        "18 of 35: 51% (36% to 67%)",
        "5 of 5 (too few students for a rate) There are too few students to compare.",
    ]
    assert "observational" in card().text

    today = datetime.now(UTC).date()
    service.import_rows("course", [{"start": today - timedelta(90), "end": today - timedelta(35)}])
    assert "no plan has had its 14 days" in card().text


def test_those_who_left_are_in_no_total(service, today):
    today.follow("Share with student").press("Send")
    assert dict(facts(today.follow("Model"), "study plans"))["Still open"] == "1"
    service.import_rows("roster", [{"student": 7, "left": "2026-03-05"}])
    service.settle()
    card = today.follow("Model")
    data = dict(facts(card, "The data"))
    assert (data["Students"], data["Answers that count"]) == ("2, of whom 1 has answers that count", "3")
    assert "There have been no study plans yet" in card.text


def test_a_large_courses_figures_are_counted_once_an_hour(service, today, monkeypatch):
    def read():
        return [facts(today.follow("Model"), heading) for heading in ("The data", "study plans")]

    live = read()
    monkeypatch.setattr(model_card, "COUNTED_LIVE", 2)
    model_card.recount_large_courses()
    service.import_rows("roster", [{"student": 10}])
    model_card.recount_large_courses()
    assert read() == live and "once an hour" in today.follow("Model").text
    service.sql("UPDATE model_cards SET counted_at = now() - interval '61 minutes'")
    model_card.recount_large_courses()
    assert dict(read()[0])["Students"].startswith("4,")


def test_many_plans_of_a_few_students_give_no_rate(service, card):
    for days in range(20, 30):
        add_plans(service, range(3), opened=days + 5, closed=days, state="achieved")
        service.sql("UPDATE plans SET target = :days WHERE target = 'add'", days=str(days))
    assert ("All plans", "0 of 30 (too few students for a rate)") in facts(card(), "study plans")


def test_weekly_plans_show_those_who_kept_them_beside_the_rest(card, monkeypatch):
    kept, others = (
        FollowUpTotals(students=4, out_of_risk=3),
        FollowUpTotals(students=20, out_of_risk=5, with_result=10, passed=5),
    )
    weekly = WeeklyCard(follow_ups=(FollowUp(date(2026, 3, 2), kept, others, left=1),))
    monkeypatch.setattr(weekly_results, "weekly_card", lambda *_: weekly)
    assert [text for _, text in facts(card(), "weekly plans")] == [
        "4 students No longer at risk: 3 of 4 (too few students for a rate)",
        "20 students No longer at risk: 5 of 20: 25% (11% to 47%) Passed: 5 of 10: 50% (24% to 76%)",
        "1 student",
    ]


def test_the_number_of_queries_does_not_grow_with_the_class(service, today):
    url = today.follow("Model").url

    def queries():
        asked = []
        event.listen(engine(), "before_cursor_execute", listener := lambda *_: asked.append(1))
        assert service.http.get(url).status_code == 200
        event.remove(engine(), "before_cursor_execute", listener)
        return len(asked)

    before = queries()
    service.post(service.source, [each for student in range(20, 30) for each in answers(student, STRUGGLE)])
    service.settle()
    assert 0 < queries() <= before


@given(st.integers(10, 500).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total))))
def test_the_interval_is_wilsons(counts):
    assert Share(*counts, counts[1]).interval == pytest.approx(
        binomtest(*counts).proportion_ci(method="wilson"), abs=1e-4
    )


def test_the_interval_of_an_auc_holds_the_truth_about_95_times_in_100():
    random, truth, held = np.random.default_rng(0), norm.cdf(1.2 / 2**0.5), 0
    for _ in range(1000):
        auc = (random.normal(1.2, size=(60, 1)) > random.normal(size=120)).mean()
        low, high = auc_interval(auc, 60, 120)
        held += low <= truth <= high
    assert 925 <= held <= 975
