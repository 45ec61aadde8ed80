"""Opting out stops plans, risk and training, and can be undone."""

import csv
from datetime import date

import pytest

from services.core.records import WorkKind
from services.flows import course_settings
from services.flows.batches import JobRunner
from services.flows.course_calendar import start_of
from services.flows.students import planning, tracing_training
from services.local.simulation import simulate
from services.store.cohorts.runs import load_run
from services.store.database import snapshot
from tests.support.course import answers, play_run, set_up
from tests.support.learning import COURSE
from tests.support.pages import page_of_person, teacher_page


def opt_out(page):
    return page.follow("opt out").press("Yes, opt out")


def test_it_closes_plans_at_once_in_every_course_and_one_press_brings_them_back(room):
    service, sent = room.service, room.send()
    set_up(service, course="3")
    service.post(room.source, answers(7, [(40, False), (41, False)], course="3"))
    service.settle()
    confirmation = room.own_page().follow("opt out")
    assert "does not erase anything" in confirmation.text and room.states() == ["open", "open"]
    confirmation.press("Yes, opt out")
    page = confirmation.press("Yes, opt out")
    assert "You have opted out" in page.text and not page.soup.select(".plan")
    assert room.states() == ["withdrawn", "unconfirmed"] and service.sql("SELECT * FROM mastery") == []
    students = room.today().follow("Students")
    assert "Opted out" in students.text and "opted out" in students.follow("Ada").text

    room.answer([(10, False), (11, False)])
    assert room.plans() == [] and service.sql("SELECT * FROM mastery") == []
    for _ in range(2):
        assert "Poetry 0 of" in page.press("Opt back in").text
        service.settle()
    assert {plan["target"] for plan in room.plans()} == {"poem", "add"}
    assert [plan["id"] for plan in room.plans() if plan["sent"]] == [sent["id"]]
    assert len(service.items("plans", course="3")) == 1


@pytest.mark.parametrize("stage", ["trace", "explain", "size"])
def test_a_job_under_way_stores_nothing(room, stage):
    page = room.own_page()
    room.service.post(room.source, answers(7, [(10, False), (11, False)], hours=5))
    stages = [WorkKind.INTERPRET, WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE]
    for earlier in stages[: stages.index(stage)]:
        room.service.drain(earlier)

    def overtaken(batch):
        finish = batch.finish
        batch.finish = lambda: (opt_out(page), finish())[1]
        getattr(planning, stage)(batch)

    JobRunner(WorkKind(stage), overtaken).run_batch()
    assert room.service.sql("SELECT * FROM mastery") == []
    room.service.settle()
    assert room.states() == ["unconfirmed"]


@pytest.mark.parametrize("who", [7, 70])
def test_it_survives_a_merge(room, who):
    room.answer([(10, False), (11, False)], student=70)
    opt_out(room.own_page(who))
    room.service.import_rows("roster", [{"student": 7, "alias": 70}])
    assert "You have opted out" in room.own_page().text and room.plans() == []
    room.service.settle()
    assert room.states() == ["unconfirmed"] * 2


def test_risks_groups_and_training_leave_them_out(service):
    play_run(service, service.add_source(), simulate(2, date(2026, 1, 5), students=40, weeks=6))
    service.settle()
    service.run("refresh", *COURSE, "--as-of", "2026-02-16")
    key, course = service.items("groups")[0]["members"][0], course_settings.get_course("lms", "2")
    exports = [url for url in teacher_page(service).crawl() if url.endswith(("groups.csv", "mastery.csv"))]

    def places():
        with snapshot() as db:
            histories, _ = tracing_training._load_curriculum(db, course.curriculum_id)
            run = load_run(db, course, start_of(course, date(2026, 2, 16)).cutoff, sample=1000)
        return [
            key in {risk["student"] for risk in service.items("risks")},
            any(key in group["members"] for group in service.items("groups")),
            f"{key}\x1f2" in histories,
            service.sql("SELECT id FROM people WHERE key = :key", key=key)[0][0] in run.students.index,
            *(
                key in {row[0] for row in csv.reader(service.http.get(url).text.splitlines())}
                for url in exports
            ),
        ]

    assert places() == [True] * 6
    opt_out(page_of_person(service, key, "student"))
    assert places() == [False] * 6
    before = len(service.items("risks"))
    for day in ("2026-02-16", "2026-03-23"):  # the later one follows up the plans of the first
        assert service.run("refresh", *COURSE, "--as-of", day)["students"] <= before
        theirs = (
            "SELECT 1 FROM risks JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id"
        )
        assert service.sql(f"{theirs} WHERE key = :key", key=key) == []
