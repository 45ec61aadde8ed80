"""Sections, and the tutor whom the LMS limits to theirs."""

import csv
import io
import itertools
import re
from datetime import UTC, datetime, timedelta

import pytest
from flask import g, url_for

from services.store.database import snapshot
from services.store.upkeep import personal
from tests.lti.plugin_site import TESS, connected_site, member
from tests.support.course import STRUGGLE, answers, set_up
from tests.support.lms import CLAIM, LEARNER
from tests.support.pages import Page, page_of_person, teacher_page
from webhooks import create_app

ADA, OUTSIDER, UNPLACED = "7", "918273645", "546372819"
ROSTER = [
    {"student": ADA, "name": "Ada", "section": "Lab 2"},
    {"student": ADA, "section": "Evening"},
    {"student": OUTSIDER, "name": "Zebedee", "section": "Lab 10"},
    {"student": UNPLACED, "name": "Xanthippe"},
    {"student": "tutor", "name": "Tom", "role": "tutor", "section": "Lab 2"},
]
NOT_FOR_THE_TUTOR = re.compile(f"Zebedee|Xanthippe|{OUTSIDER}|{UNPLACED}|Evening")


def import_roster(service, rows):
    service.import_rows(
        "roster", [dict.fromkeys(("student", "name", "role", "section"), "") | it for it in rows]
    )


def listed(page):
    return [link.get_text() for link in page.soup.select("tbody th a")]


@pytest.fixture
def course(service):
    """Three students are stuck, and Tom is limited to the section that only Ada is in."""
    source = service.add_source()
    set_up(service)
    import_roster(service, ROSTER)
    service.post(source, [each for key in (ADA, OUTSIDER, UNPLACED) for each in answers(key, STRUGGLE)])
    service.settle()
    service.sql("UPDATE enrolments SET own_sections_only = true WHERE role = 'teacher'")


def addresses(service, home, method):
    """Every teacher's route that takes this method, for each student, plan and note that there is."""
    app, secret = create_app(), home.url.split("/")[-2]
    ids = service.sql("SELECT id FROM enrolments UNION SELECT id FROM plans UNION SELECT id FROM notes")
    with app.test_request_context():
        g.secret = secret
        for rule in app.url_map.iter_rules():
            if rule.rule.startswith("/teach/") and method in rule.methods:
                yield from (url_for(rule.endpoint, **values) for values in _route_values(service, rule, ids))


def _route_values(service, rule, ids):
    names = sorted(rule.arguments - {"secret"})
    if names == ["enrolment_id", "plan_id"]:
        choices = service.sql("SELECT enrolment_id, min(id) FROM plans GROUP BY 1")
    elif "enrolment_id" in names:
        students = service.sql("SELECT id FROM enrolments WHERE role = 'student'")
        choices = [student * len(names) for student in students]
    else:
        choices = itertools.product([min(ids)[0], max(ids)[0]], repeat=len(names))
    return [dict(zip(names, values, strict=True)) for values in choices]


def give_the_outsider_a_history(service):
    """Send a plan and a note, have the student reply, and review the week, so that every page has cause."""
    zebedee = teacher_page(service).follow("Students").follow("Zebedee")
    zebedee.follow("Share with student").press("Send")
    zebedee.follow("Write to student").press("Send", subject="Hello", text="Hello")
    own = page_of_person(service, OUTSIDER, "student")
    own.press("Tell my teacher", text="Zebedee is stuck")
    start = datetime.now(UTC).date() - timedelta(days=400)
    service.import_rows("course", [{"start": start, "end": start + timedelta(days=500)}])
    service.run("refresh", "--source", "lms", "--course", "2")
    service.settle()


def test_no_route_shows_a_limited_tutor_anyone_else_or_changes_them(service, course):
    give_the_outsider_a_history(service)
    tutor = page_of_person(service, "tutor", "teacher")
    assert listed(tutor.follow("Students")) == ["Ada"]
    outsiders = service.sql(
        "SELECT e.id, person_id FROM enrolments e JOIN people p ON p.id = person_id WHERE key = ANY(:keys)",
        keys=[OUTSIDER, UNPLACED],
    )
    enrolment_ids, person_ids = zip(*outsiders, strict=True)
    links_to_them = re.compile(rf"/students/({'|'.join(map(str, enrolment_ids))})\b")

    def check(response):
        assert response.status_code < 500, response.url
        assert not NOT_FOR_THE_TUTOR.search(response.text), response.url
        assert not links_to_them.search(response.text), response.url

    for address in addresses(service, tutor, "GET"):
        for query in ({}, {"concept": "pow"}, {"group": 1}, {"section": "Lab 10"}):
            check(response := service.http.get(address, params=query, follow_redirects=True))
            assert "section" in query or "Lab 10" not in response.text, response.url

    with snapshot() as db:
        before = personal.read_rows(db, person_ids)
    note = tutor.follow("Students").follow("Ada").follow("Write to student").form("Send")[1]
    fields = note | {"to": enrolment_ids, "student": enrolment_ids[0], "text": "Hi", "subject": "Hi"}
    for address in addresses(service, tutor, "POST"):
        data = fields | {"concept": "pow", "verdict": "done", "threshold": 0.9}
        check(service.http.post(address, data=data, follow_redirects=True))
    service.settle()
    with snapshot() as db:
        assert personal.read_rows(db, person_ids) == before


def test_no_count_that_a_limited_tutor_reads_includes_anyone_else(service, course):
    give_the_outsider_a_history(service)
    tutor = page_of_person(service, "tutor", "teacher")
    before = {address: Page.open(service.http, address).text for address in addresses(service, tutor, "GET")}
    service.sql(
        "UPDATE enrolments SET role = 'other' WHERE role = 'student' AND NOT 'Lab 2' = ANY(roster_sections)"
    )
    assert [
        address for address, text in before.items() if Page.open(service.http, address).text != text
    ] == []


def test_a_teacher_filters_and_compares_by_section(service, course):
    home = teacher_page(service)
    compared = Page.open(service.http, f"{home.url}sections")
    assert listed(compared) == ["Evening", "Lab 2", "Lab 10"]
    assert "In no section 1 1 (100%)" in compared.text
    lab = compared.follow("Lab 10")
    assert listed(lab) == listed(lab.follow("Class")) == ["Zebedee"]
    [row] = csv.DictReader(io.StringIO(lab.follow("Export all students").response.text))
    assert (row["name"], row["sections"], row["last_active"]) == ("Zebedee", "Lab 10", "2026-03-02")

    service.import_rows("roster", [{"student": ADA, "name": "Ada L"}])
    import_roster(service, [{"student": OUTSIDER}])
    sections = {item["student"]: item["sections"] for item in service.items("students", limit=2)}
    assert sections == {ADA: ["Evening", "Lab 2"], OUTSIDER: [], UNPLACED: []}
    assert [item["course"] for item in service.items("courses")] == ["2"]


def in_groups(snapshot_of_member, *groups, **more):
    snapshot_of_member["data"] |= {"groups": [{"id": key, "name": name} for key, name in groups], **more}
    return snapshot_of_member


def test_moodles_groups_limit_a_tutor_from_their_launch_on(service):
    with connected_site(service) as site:
        site.send_course()
        site.post(in_groups(member("8"), (1, "Lab")), in_groups(member("9"), (2, "Lab")))
        students = site.launch(groups=[{"id": 1, "name": "Lab"}], owngroupsonly=True).follow("Students")
        assert listed(students) == ["Ada"]
        site.post(in_groups(member(TESS, teaches=True), owngroupsonly=True))
        assert "No student is in a section of yours" in Page.open(service.http, students.url).text
        site.post(in_groups(member(TESS, teaches=True), owngroupsonly=False))
        assert listed(Page.open(service.http, students.url)) == ["Ada", "Ben"]


def canvas_fields(user, section_ids, names, restricted):
    fields = {"canvas_user_id": user, "canvas_section_ids": section_ids, "canvas_section_names": names}
    return {f"{CLAIM}custom": fields | {"canvas_section_restricted": restricted}}


def test_canvas_gives_sections_in_its_roster_and_a_limit_at_launch(service, lms):
    lms.register("canvas")
    lms.trust_tool_keys()
    lms.members_of_link = lms.members = [
        {"user_id": name, "name": name, "roles": [LEARNER], "message": [canvas_fields(*said, False)]}
        for name, *said in [("Ada", "8", "5,6", '["A, early", "B"]'), ("Ben", "9", "6", '["B"]')]
    ]

    def launch(restricted):
        launched = lms.launch(claims=canvas_fields("7", "5", '["A, early"]', restricted))
        service.settle()
        return listed(Page.open(service.http, launched.headers["Location"]).follow("Students"))

    assert launch(False) == ["Ada", "Ben"]
    assert [item["sections"] for item in service.items("students")] == [["A, early", "B"], ["B"]]
    assert launch("true") == launch("$Canvas.course.sectionRestricted") == ["Ada"]
