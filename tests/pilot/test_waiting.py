"""The draw, and the roads by which advice must not reach those who wait."""

import csv
import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from services.core.errors import InputError
from services.core.group_kinds import GroupKind
from services.core.weekly import Findings, Group, StudentRisk, WeeklyPlan
from services.flows import course_settings
from services.flows.course_calendar import start_of
from services.flows.outbound.announcements import announce_review
from services.flows.pilot.running import follow_the_clock
from services.flows.transaction import transaction
from services.store.cohorts import reviews
from services.store.database import snapshot
from services.store.outbound import digests
from tests.pilot.pilots import arms_of, configure, drawn_for, let_days_pass, report
from tests.support.course import answers, set_up
from tests.support.learning import COURSE
from tests.support.pages import Page, page_of_person, teacher_page

STUDENTS = [str(number) for number in range(10, 14)]


def get_stuck(service, students):
    wrong = [each for student in students for each in answers(student, [(40, False), (41, False)])]
    service.post(service.source, wrong).raise_for_status()
    service.settle()


def own_page(service, student):
    return page_of_person(service, student, "student")


def sent_to(service):
    return sorted(plan["student"] for plan in service.items("plans") if plan["assigned"])


@pytest.fixture
def room(service):
    service.source = service.add_source()
    set_up(service)
    service.import_rows("roster", [{"student": key, "name": f"Kim {key}"} for key in STUDENTS])
    return service


def test_the_draw_is_even_stable_and_covers_late_joiners(service):
    service.add_source()
    service.import_rows("roster", [{"student": n, "section": "AB"[n % 2]} for n in range(40)])
    marks = [
        {"student": n, "assessment": "a", "score": n, "max": 40, "time": "2026-03-02T09:00Z"}
        for n in range(40)
    ]
    service.import_rows("scores", marks)
    assert arms_of(service) == {} and service.run("configure", *COURSE)["pilot"] is None
    assert report(service)["state"] == "off" and 0 < report(service)["forecast"]["detectable"]["passing"] < 1

    assert configure(service, 0.5)["pilot"] == 0.5
    first = arms_of(service)
    # Neighbours by mark within a section are two apart, and one of each pair waits.
    assert all(first[str(n)] != first[str(n + 2)] for n in range(40) if n % 4 < 2)
    configure(service, 0.5)
    for wrong in ((0.3,), (0.5, "--pilot-weeks", 4), (1,), (-0.5,), ("nan",), ("half",)):
        with pytest.raises(InputError):
            configure(service, *wrong)
    assert configure(service, "off")["pilot"] is None and arms_of(service) == {}
    configure(service, 0.5)
    assert arms_of(service) == first

    for number in range(40, 44):
        service.import_rows("roster", [{"student": number, "section": "A"}])
        assert str(number) in arms_of(service)
    assert first.items() <= arms_of(service).items()
    assert Counter(arms_of(service).values()) == {"now": 22, "later": 22}


def test_merged_people_keep_the_arm_that_was_drawn_first(room):
    room.post(room.source, answers("98", [(40, True)]))
    room.settle()
    configure(room, 0.5)
    room.sql("UPDATE pilot_arms SET arm = 'later'")
    get_stuck(room, ["99"])  # the record with more answers is the one that stays
    arms_of(room)
    room.sql("UPDATE pilot_arms SET arm = 'now' WHERE drawn_at = (SELECT max(drawn_at) FROM pilot_arms)")
    room.import_rows("roster", [{"student": "99", "alias": "98"}])
    assert len(arms_of(room)) == 5 and arms_of(room)["99"] == "later"


def test_no_road_brings_advice_to_those_who_wait_until_the_wait_is_over(room, lms):
    lms.add_webhook()
    room.run("configure", *COURSE, "--self-service", "on")
    teacher_page(room).follow("Set-up").follow("Pilot").press("Start the pilot", weeks="4")
    now, later = drawn_for(room, "now"), drawn_for(room, "later")
    get_stuck(room, STUDENTS)

    def announced():
        room.settle()
        return sorted(json.loads(body)["data"]["student"] for body, _ in lms.webhooks)

    assert announced() == now
    course, moment = course_settings.get_course("lms", "2"), datetime.now(UTC)
    with snapshot() as db:
        assert digests.count_new_plans(db, course.id, moment - timedelta(1), moment) == (2, 2)
    assert sorted(plan["student"] for plan in room.items("plans") if plan["waiting"]) == later

    today = teacher_page(room)
    assert "2 students have a plan ready" in today.text
    assert [key for key in STUDENTS if f"Kim {key}" in today.text] == now
    about_poetry = Page.open(room.http, f"{today.url}write?concept=poem")
    assert "2 students are left out, as they wait" in about_poetry.text
    today.follow("Send plans").press("Send")
    assert "You were drawn to get them now" in own_page(room, now[0]).text
    waiting_page = own_page(room, later[0]).text
    assert "running a pilot" in waiting_page and "later date" in waiting_page and "Poetry" not in waiting_page
    assert sent_to(room) == now

    let_days_pass(room, 29)
    follow_the_clock()
    follow_the_clock()
    assert announced() == STUDENTS
    assert "2 students have a plan ready" in teacher_page(room).text
    released_page = own_page(room, later[0]).text
    assert "Poetry" in released_page and "pilot" not in released_page
    with pytest.raises(InputError, match="has had its pilot"):
        configure(room, 0.5)


def test_a_draft_from_before_the_draw_skips_those_who_wait_but_a_teacher_can_help_one(room):
    get_stuck(room, STUDENTS)
    draft = teacher_page(room).follow("Send plans")
    configure(room, 0.5)
    now, [helped, other] = drawn_for(room, "now"), drawn_for(room, "later")
    today = draft.press("Send")
    assert "2 were left out, as they wait in the pilot" in today.text and sent_to(room) == now

    sharing = today.follow("Pilot").follow(f"Kim {helped}").follow("Share with student")
    assert "This goes to someone who waits" in sharing.text
    sharing.press("Send")
    assert "Poetry" in own_page(room, helped).text
    items = {item["student"]: item for item in room.items("pilot")}
    assert [key for key, item in items.items() if item["helped"]] == [helped]
    assert items[helped]["arm"] == "later" and report(room)["arms"]["helped"] == 1

    today.follow("Set-up").follow("Pilot", 1).press("Stop the pilot")
    teacher_page(room).follow("Send plans").press("Send")
    assert other in sent_to(room)


def test_a_tutor_sees_only_their_own_who_wait_and_cannot_stop_it(room):
    sections = [{"student": key, "section": "AB"[key > "11"], "role": "student"} for key in STUDENTS]
    room.import_rows("roster", [*sections, {"student": "tom", "section": "A", "role": "tutor"}])
    room.sql("UPDATE enrolments SET own_sections_only = true WHERE role = 'teacher'")
    configure(room, 0.5)
    today = page_of_person(room, "tom", "teacher")
    page = today.follow("Pilot").text
    assert [key for key in STUDENTS if f"Kim {key}" in page] == drawn_for(room, "later")[:1]
    assert "Does the advice work" not in page
    assert room.http.post(f"{today.url}setup/pilot/stop").status_code == 403


def test_a_groups_webhook_and_note_lead_only_to_those_who_do_not_wait(room, lms):
    today = datetime.now(UTC).date()
    room.import_rows("course", [{"start": today - timedelta(20), "end": today + timedelta(80)}])
    configure(room, 0.5)
    lms.add_webhook()
    now, later = drawn_for(room, "now"), drawn_for(room, "later")
    members = tuple(member for (member,) in room.sql("SELECT id FROM enrolments"))
    group = Group(
        GroupKind.DOING_LITTLE, (), members, WeeklyPlan(minimums={"quiz": 2}, weeks=4), validity=0.9
    )
    findings = Findings("model", tuple(StudentRisk(each, 0.9, True, ()) for each in members), (group,))
    course = course_settings.get_course("lms", "2")
    with transaction() as db:
        review = reviews.save_review(
            db, course.id, start_of(course, today), findings, [1], model_id=None, inputs=""
        )
        reviews.show_review(db, course.id, review)
        announce_review(db, course, today, findings)
    room.settle()

    [(body, _)] = lms.webhooks
    [fetched] = room.http.get(json.loads(body)["data"]["url"], headers=room.bearer).json()["items"]
    assert fetched["members"] == now and room.items("groups")[0]["waiting"] == later
    assert [item["student"] for item in room.items("risks") if item["waiting"]] == later
    home = teacher_page(room)
    Page.open(room.http, f"{home.url}groups/1/write").press("Send")
    assert [key for key in STUDENTS if "next few weeks" in own_page(room, key).text] == now
    exported = csv.DictReader(home.follow("Students").follow("Export all students").text.splitlines())
    assert [row["waiting"] for row in exported].count("True") == 2
