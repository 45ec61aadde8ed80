"""A teacher's files stay in their course, their access ends with their place, and their work is kept."""

import re

import pytest

from services.flows.upkeep import lms_schedule
from services.store.inbound import facts
from services.store.people import merging
from services.store.tables import metadata
from tests.support.course import STRUGGLE, answers, set_up
from tests.support.lms import INSTRUCTOR, LEARNER
from tests.support.pages import Page, page_of_person, teacher_page, upload

FILES = {
    "roster": "student\n7\n",
    "answers": "student,question,correct,time\n7,30,0,2026-03-02\n7,31,0,2026-03-03\n",
    "scores": "student,assessment,score,max,time\n7,essay,1,10,2026-03-02\n",
    "activity": "student,type,time\n7,forum,2026-03-02\n",
}


@pytest.fixture
def other(service, today):
    """A course that Ada does not take."""
    set_up(service, course="3")
    return teacher_page(service, course="3")


@pytest.mark.parametrize("kind", FILES)
def test_a_file_does_not_reveal_a_name_from_another_course(service, other, kind):
    assert upload(other, kind, FILES[kind]).status == 200
    service.settle()
    assert "Student 7" in other.follow("Students").text
    assert not [url for url, page in other.crawl().items() if re.search(r"\bAda\b", page.response.text)]

    service.post(service.source, answers(7, [(10, True)], course="3"))
    service.settle()
    assert "Ada" in other.follow("Students").text


def test_a_grades_file_cannot_test_guesses_at_a_name(other):
    upload(other, "roster", FILES["roster"])
    grades = "First name,Last name,Completed,Q. 1 /1.00\nAda,,2026-03-02 10:00,1\n"
    assert "not exactly one student" in upload(other, "moodle-grades", grades, quiz="1", questions="30").text


def test_a_rosters_names_hold_for_its_own_course_alone(service, today, other):
    upload(other, "roster", "student,name\n7,Renamed\n")
    assert "Renamed" in other.follow("Students").text
    assert "Ada" in today.follow("Students").text and "Renamed" not in today.follow("Students").text


def test_a_teachers_roster_does_not_keep_an_operator_from_joining_ids(service, today, other):
    upload(other, "roster", "student\nada@example.edu\n")
    service.import_rows("roster", [{"student": 7, "alias": "ada@example.edu"}])
    assert service.sql("SELECT count(*) FROM people WHERE key = 'ada@example.edu'") == [(0,)]
    assert "Student ada@example.edu" in other.follow("Students").text


@pytest.mark.parametrize("kind", ["roster", "answers"])
def test_an_alias_in_a_file_does_not_reveal_the_id_behind_it(service, other, kind):
    service.import_rows("roster", [{"student": "id-in-the-lms", "alias": "zoe@example.edu"}])
    upload(other, kind, FILES[kind].replace("\n7", "\nzoe@example.edu"))
    service.settle()
    assert "Student zoe@example.edu" in other.follow("Students").text
    assert not [url for url, page in other.crawl().items() if "id-in-the-lms" in page.response.text]
    assert "No student matches" in Page.open(service.http, f"{other.url}students?search=in-the-lms").text

    service.post(service.source, answers("id-in-the-lms", [(10, True)], course="3"))
    service.settle()
    assert "Student id-in-the-lms" in other.follow("Students").text


@pytest.mark.parametrize("guess", ["7", "70"])
def test_guessed_ids_cannot_be_matched_with_an_outsiders_address(service, today, other, guess):
    service.import_rows("roster", [{"student": 7, "alias": "ada@example.edu"}])
    both = f"student\n{guess}\nada@example.edu\n"
    assert "Use one kind" in upload(other, "roster", both).text
    assert upload(other, "roster", "student\nada@example.edu\n").status == 200
    assert "Use one kind" in upload(other, "scores", FILES["scores"].replace("\n7", f"\n{guess}")).text
    assert other.follow("Students").follow("Student ada@").press("Not a student").status == 200
    assert upload(today, "roster", both).status == 200  # Ada is in this course


def test_a_file_opens_no_inbox_until_the_lms_agrees(service, lms):
    lms.register()
    lms.add_messenger()
    lms.members = [{"user_id": "7", "roles": [INSTRUCTOR]}]
    lms.trust_tool_keys()
    home = Page.open(service.http, lms.launch().headers["Location"])
    upload(home, "roster", "student,name\n8,Bo\n")

    def write():
        draft = home.follow("Students").follow("Bo").follow("Write to student")
        assert "1 student has the note" in draft.press("Send").text
        service.settle()
        return "Bo (no inbox)" in draft.text, [message["to"] for message in lms.messages]

    assert write() == (True, [])
    own = lms.launch(user="8", roles=(LEARNER,), name=None).headers["Location"]
    assert "The next few weeks" in Page.open(service.http, own).text
    assert write() == (False, ["8"])


@pytest.mark.parametrize("roles", [(LEARNER,), ("Mentor",)])
def test_a_teacher_who_launches_in_another_role_loses_their_link(service, lms, roles):
    lms.register()
    link, elsewhere = (lms.launch(course=course).headers["Location"] for course in "23")
    lms.launch(roles=roles)
    assert [service.http.get(url).status_code for url in (link, elsewhere)] == [403, 200]


def test_a_moodle_teacher_whom_the_roster_now_calls_a_learner_loses_their_link(service, lms):
    lms.register()
    lms.trust_tool_keys()
    fetch = "lti", "roster", "--source", "lms", "--course", "2"
    lms.members = [{"user_id": "7", "roles": ["Instructor"]}]
    link = lms.launch().headers["Location"]
    service.run(*fetch)
    lms.members = [{"user_id": "7", "roles": ["Learner"]}]
    for _ in range(2):
        service.run(*fetch)
        assert service.http.get(link).status_code == 403
        assert service.sql("SELECT role FROM enrolments") == [("student",)]

    link = lms.launch().headers["Location"]  # they are a non-editing teacher now
    service.run(*fetch)
    assert service.http.get(link).status_code == 200


@pytest.mark.parametrize("place", [[], [{"user_id": "7", "roles": ["Mentor"]}]])
@pytest.mark.parametrize("students", [[], [{"user_id": "8", "roles": [LEARNER]}]])
def test_a_teacher_whom_the_lms_removes_loses_their_link(service, lms, place, students):
    lms.register("openedx" if place else "moodle")
    lms.trust_tool_keys()
    if place:  # Open edX's ids need a roster to tie them
        service.import_rows("roster", [{"student": "tess", "alias": "7"}])
    lms.members = [{"user_id": "7", "roles": [INSTRUCTOR]}, *students]
    link = lms.launch().headers["Location"]
    service.settle()
    operators = teacher_page(service)
    assert service.http.get(link).status_code == 200

    lms.members = [*place, *students, {"user_id": "9", "roles": [INSTRUCTOR]}]
    service.sql("UPDATE lti_courses SET roster_tried_at = now() - interval '61 minutes'")
    lms_schedule.schedule()
    service.settle()
    assert [service.http.get(url).status_code for url in (link, operators.url)] == [403, 200]
    assert service.http.get(lms.launch().headers["Location"]).status_code == 200


def test_a_teacher_whom_an_import_removes_loses_their_link(service, today):
    service.import_rows("roster", [{"student": "t", "role": "teacher"}])
    link = page_of_person(service, "t", "teacher").url
    service.import_rows("roster", [{"student": "t", "left": "2026-03-02"}])
    assert service.http.get(link).status_code == 403


def test_joining_ids_keeps_all_that_teachers_did(service, today):
    service.import_rows("roster", [{"student": "t", "name": "Tess", "role": "teacher"}])
    service.post(service.source, answers(70, STRUGGLE[:-1], hours=1) + answers("t2", [(10, True)]))
    service.settle()
    home = page_of_person(service, "t2", "teacher")
    twin = home.follow("Students").follow("Student 70")
    twin.press("Snooze")
    twin.follow("Share with student").press("Send", subject="For the twin")
    twin.follow("Write to student").press("Send", subject="For both", to=enrolments(service, "7", "70"))
    url, fields = twin.form("Not taught yet")
    service.http.post(url, data=fields)
    before = service.sql("SELECT id, plan_id, action FROM plan_actions ORDER BY id")
    snoozed = service.sql("SELECT target FROM plans WHERE verdict = 'snoozed'")

    service.import_rows("roster", [{"student": 7, "alias": 70}, {"student": "t", "alias": "t2"}])
    service.settle()
    ada = Page.open(service.http, home.url).follow("Students").follow("Ada")
    assert (ada.text.count("For the twin"), ada.text.count("For both")) == (1, 1)
    assert "Left out as not taught yet" in ada.text
    assert service.sql("SELECT target FROM plans WHERE verdict = 'snoozed' AND state = 'open'") == snoozed
    assert (
        service.sql("SELECT id, plan_id, action FROM plan_actions WHERE teacher_id > 0 ORDER BY id") == before
    )
    assert len(before) == 3 and "Tess" in page_of_person(service, "7", "student").text


def enrolments(service, *keys):
    statement = "SELECT e.id FROM enrolments e JOIN people p ON p.id = person_id WHERE key = ANY(:keys)"
    return [str(each) for (each,) in service.sql(statement, keys=list(keys))]


def test_a_merge_moves_every_row_that_names_a_person_or_an_enrolment():
    rebuilt = {"jobs", "mastery", "answer_counts", *(table.name for table in facts.TABLES.values())}
    naming = {
        str(key.parent)
        for table in metadata.tables.values()
        for key in table.foreign_keys
        if key.column.table.name in ("people", "enrolments") and table.name not in rebuilt
    }
    assert naming == {*merging.OF_ENROLMENT, *merging.OF_PERSON}
