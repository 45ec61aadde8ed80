"""Launches and notes between Recourse and a running Moodle."""

import time
import uuid
from dataclasses import replace

import httpx
import jwt
import pytest

from services.core.settings import settings
from services.lms.moodle.messages import MoodleMessenger
from services.lms.moodle.plugin import signing_key
from services.store.database import snapshot
from services.store.outbound import digests
from tests.lti.plugin_site import COURSE, PluginSite, is_open, open_launch
from tests.support.lms import serving
from tests.support.moodle import form_fields
from tests.support.pages import teacher_page
from webhooks import create_app

PEOPLE = {"Tess": "editingteacher", "Ada": "student", "Ben": "student"}


@pytest.fixture
def site(service, servers, moodle, monkeypatch):
    """The stand-in for Moodle. Its source is served at Recourse's address, for the real one to connect to."""
    monkeypatch.setenv("no_proxy", "*")
    with serving(create_app(), servers.port):
        yield PluginSite(service)


@pytest.fixture
def course(service, moodle, site):
    made = moodle.add_course(PEOPLE)
    moodle.connect(f"{settings().public_url}/ingest/lms?secret={site.secret}", made)
    service.settle()
    return made


def launch_token(course, name):
    form = course.log_in(name).get(f"/local/recourse/launch.php?course={course.id}")
    return form_fields(form, "#local-recourse-launch")["token"]


def messages_from(course, name):
    sql = f"SELECT conversationid, smallmessage FROM {{messages}} WHERE useridfrom = {course.users[name]}"
    return course.site.do("query", sql=sql)


def write_to_ada(service, home, text):
    home.follow("Students").follow("Ada").follow("Write").press("Send", subject="Joins & <more>", text=text)
    service.settle()


def test_a_student_replies_to_their_teachers_note_and_follows_its_link(service, course, browser):
    tess = course.sign_in(browser, "Tess")
    tess.goto(tess.get_attribute(".secondary-navigation a[href*='recourse/launch']", "href"))
    tess.get_by_role("link", name="Students", exact=True).click()
    tess.get_by_role("link", name="Ada Example").click()
    tess.get_by_role("link", name="Write to student").click()
    tess.fill("textarea", "Try these: 1 < 2.")
    tess.get_by_role("button", name="Send").click()
    tess.wait_for_load_state()
    service.settle()

    ada = course.sign_in(browser, "Ada")
    ada.goto(f"{course.site.url}/message/index.php?id={course.users['Tess']}")
    note = ada.locator("[data-region=message]").filter(has_text="Try these: 1 < 2.")
    assert "Tess Example" in note.inner_text() and "would not reach" not in note.inner_text()
    ada.locator("textarea[data-region=send-message-txt]:visible").fill("Thank you.")
    with ada.expect_response("**/*core_message_send_*"):
        ada.locator("[data-action=send-message]:visible").click()
    [sent], [reply] = messages_from(course, "Tess"), messages_from(course, "Ada")
    assert reply["conversationid"] == sent["conversationid"] and "Thank you." in reply["smallmessage"]

    ada.goto(note.locator("a").get_attribute("href"))
    ada.wait_for_url("**/learn/**")
    assert "Try these: 1 < 2." in ada.inner_text("main")


def test_what_has_no_teacher_arrives_as_a_notification(service, course):
    write_to_ada(service, teacher_page(service, course.id), "From an operator's link.")
    write_to_ada(service, open_launch(service, launch_token(course, "Tess")), "From Tess.")
    open_launch(service, launch_token(course, "Ada")).press("Send", text="Thank you.")
    service.settle()
    service.run("channel", "test", "--source", "lms", "--to", course.users["Ben"])
    assert service.sql("SELECT state FROM deliveries") == [("sent",)] * 3

    shown = """SELECT subject FROM {notifications} n JOIN {message_popup_notifications} p
        ON notificationid = n.id WHERE subject NOT LIKE 'Welcome to%'"""  # as Moodle writes from 4.4
    subjects = {
        name: [each["subject"] for each in course.site.do("query", sql=f"{shown} AND useridto = {user}")]
        for name, user in course.users.items()
    }
    assert subjects == {
        "Ada": ["Joins & <more>"],
        "Tess": ["Numbers & sense: a student has replied"],
        "Ben": ["A test"],
    }


def test_moodle_stores_the_html_that_was_measured_and_a_repeat_adds_nothing(service, course):
    text = "It's <b>é</b>\n\nhttps://example.edu/a?b=1&c='2'. (http://example.edu)"
    write_to_ada(service, open_launch(service, launch_token(course, "Tess")), text)
    service.sql("UPDATE deliveries SET state = 'pending'")
    service.settle()
    [(subject, body, state, attempts)] = service.sql("SELECT subject, body, state, attempts FROM deliveries")
    [message] = messages_from(course, "Tess")
    assert (state, attempts) == ("sent", 2)
    assert message["smallmessage"].replace("&#039;", "&#x27;") == MoodleMessenger().body(subject, body)


def test_a_launch_works_before_the_course_is_read_and_through_a_rotation(service, moodle, course):
    new = moodle.add_course(PEOPLE)
    moodle.do("configure", settings={"courses": f"{course.shortname}\n{new.shortname}"})
    moodle.cron()
    page = open_launch(service, launch_token(new, "Tess")).follow("Open Recourse")
    address = service.run("source", "rotate", "lms")["plugin_address"]
    assert "/teach/" in open_launch(service, launch_token(course, "Tess")).url
    new.add_quiz("Quiz")  # The settings page tests a new address. Here the next batch brings its key.
    moodle.connect(address, course, new)
    service.settle()
    write_to_ada(service, page.follow("Today"), "With the new key.")
    assert len(messages_from(new, "Tess")) == 1
    assert "/learn/" in open_launch(service, launch_token(new, "Ada")).url


def test_the_stand_in_signs_and_answers_as_the_plugin_does(moodle, course, site):
    tess, ada, ben = (str(course.users[name]) for name in PEOPLE)
    site.url, site.teachers, site.students = moodle.url, {tess}, {ada, ben}

    def outline(token):
        decoded = jwt.decode_complete(token, signing_key(site.secret), ["HS256"], audience="recourse-launch")
        claims = decoded["payload"]
        types = {name: type(value) for name, value in claims.items()}
        return decoded["header"], types, claims["iss"], claims["role"], claims["exp"] - claims["iat"]

    assert outline(site.token()) == outline(launch_token(course, "Tess"))

    def note(course_id, changes):
        claims = {"aud": "recourse-note", "exp": time.time() + 60, "jti": uuid.uuid4().hex, "text": "Hello"}
        claims |= {"course": course_id, "from": tess, "to": ada} | changes
        return jwt.encode({name: value for name, value in claims.items() if value}, signing_key(site.secret))

    def shape(body, status, headers):
        return status, headers.get("Recourse-Refusal"), {name: type(value) for name, value in body.items()}

    notices = [{"from": None}, {"from": None, "course": None}]
    for changes in [{}, *notices, {"from": ben}, {"to": "1"}, {"course": "99999999"}, {"aud": "other"}]:
        form = {"token": note(str(course.id), changes)}
        real = httpx.post(f"{moodle.url}/local/recourse/note.php", data=form, trust_env=False)
        assert shape(real.json(), real.status_code, real.headers) == shape(
            *site.take_note(note(COURSE, changes))
        ), changes


def has_access(service, page):
    """Whether a teacher's page still opens, and whether anyone gets the course's digests."""
    service.settle()
    [(course_id,)] = service.sql("SELECT id FROM courses")
    with snapshot() as db:
        return is_open(page), bool(digests.subscribers(db, course_id, "weekly"))


@pytest.mark.parametrize("change", ["demoted", "unenrolled", "suspended", "prohibited"])
def test_a_teacher_who_loses_the_right_in_moodle_loses_pages_and_digests(service, moodle, course, change):
    page, tess = open_launch(service, launch_token(course, "Tess")), course.users["Tess"]
    assert has_access(service, page) == (True, True)
    match change:
        case "demoted":
            moodle.do("set_role", user=tess, role="student", course=course.id)
        case "unenrolled":
            moodle.do("unenrol", user=tess, course=course.id)
        case "suspended":
            moodle.do("update_user", user=tess, settings={"suspended": 1})
        case "prohibited":
            moodle.do("prohibit", course=course.id, role="editingteacher", capability="local/recourse:teach")
    moodle.cron()
    assert has_access(service, page) == (False, False)


@pytest.mark.parametrize("cron_runs_between", [True, False])
def test_a_manager_who_is_not_enrolled_has_access_only_while_a_manager(
    service, moodle, course, cron_runs_between
):
    other = moodle.add_course({"Max": "student"})
    moodle.do("set_role", user=other.users["Max"], role="manager")
    page = open_launch(service, launch_token(replace(other, id=course.id), "Max"))
    if cron_runs_between:
        moodle.cron()
    assert has_access(service, page) == (True, True)
    moodle.do("set_role", user=other.users["Max"], role="coursecreator")
    moodle.cron()
    assert has_access(service, page) == (False, False)


def test_a_new_name_arrives_with_the_next_run_of_cron(service, moodle, course):
    moodle.do("update_user", user=course.users["Ada"], settings={"lastname": "Lovelace"})
    moodle.cron()
    service.settle()
    assert "Ada Lovelace" in teacher_page(service, course.id).follow("Students").text


def test_separate_groups_limit_a_non_editing_teacher_to_their_own(service, moodle, site):
    course = moodle.add_course(PEOPLE | {"Tom": "teacher"}, groupmode=1)
    moodle.connect(f"{settings().public_url}/ingest/lms?secret={site.secret}", course)
    moodle.do("group", course=course.id, name="Lab & co", users=[course.users["Ada"]])
    moodle.do("group", course=course.id, name="Tom's", users=[course.users["Tom"], course.users["Ben"]])
    moodle.cron()
    service.settle()
    tom, tess = (open_launch(service, launch_token(course, name)) for name in ("Tom", "Tess"))
    assert "Ben Example Tom's" in tom.follow("Students").text and "Ada" not in tom.follow("Students").text
    assert "Ada Example Lab & co" in tess.follow("Students").text

    moodle.do("update_course", course=course.id, settings={"groupmode": 0})
    moodle.cron()
    service.settle()
    assert "Ada" in tom.follow("Students").text
