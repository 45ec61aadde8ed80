"""Fetching from Canvas: the token, paging, throttling, outages and turns."""

from itertools import cycle

import pytest
from flask import request

from services.core.errors import InputError, RecourseError
from services.core.records import WorkKind
from services.flows.inbound import connecting
from services.lms.canvas import client
from tests.support.canvas import AWAY, THROTTLED, THROTTLED_OF_OLD, TOKEN, running_canvas
from tests.support.canvas_course import CanvasCourse, ago
from tests.support.canvas_site import ADA, BO, TESS, key_of
from tests.support.pages import page_of_person


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "THROTTLED_WAITS", (0, 0, 0.01))


def work_pages(canvas):
    return [call for call in canvas.calls if "grouped" in call]


def test_a_failed_quiz_becomes_a_sent_plan_and_a_review_through_throttling_and_an_outage(
    canvas_site, service
):
    canvas, course = canvas_site.canvas, canvas_site.course
    halves = course.add_bank("Halves", 8)
    test = course.add_quiz("Week 1 test", halves[:4], allowed_attempts=1)
    drill = course.add_quiz("Halves drill", halves[4:])
    course.add_quiz("Final exam", halves[2:6], published=False)
    for user in range(20, 32):
        course.enrol(user, last_activity_at=ago(days=1))
        course.take(test, user, [True] * 4, at=ago(days=9))
    replies = cycle([None, THROTTLED, None, None, THROTTLED_OF_OLD, THROTTLED])
    canvas.mishap = lambda: next(replies) if request.method == "GET" else None
    assert canvas_site.connect()["courses"] == 1

    course.take(test, ADA, [False] * 4)
    canvas_site.send(course.quiz_submitted(test, ADA))
    service.settle()
    [plan] = service.items("plans")
    [step] = plan["steps"]
    address = f"{canvas.url}/courses/2/quizzes/{drill.record['id']}"
    assert (plan["student"], plan["target_name"]) == (str(ADA), "Halves")
    assert {each["url"] for each in step["practice"]} == {address}
    assert set(step["questions"]) <= set(map(key_of, halves[4:]))

    today = page_of_person(service, str(TESS), "teacher")
    assert today.follow("Share with student").press("Send").status == 200
    service.settle()
    [message] = canvas.messages
    assert (message["recipients[]"], message["context_code"]) == (str(ADA), "course_2")
    assert page_of_person(service, str(ADA), "student").soup.select(f'a[href="{address}"]')

    canvas.mishap = lambda: AWAY
    course.take(drill, ADA, [True] * 4, at=ago(seconds=-1))
    canvas_site.send(course.quiz_submitted(drill, ADA))
    course.take(test, BO, [False] * 4)  # its event is lost
    assert "HTTP 503" in canvas_site.problems()
    canvas.mishap = lambda: None
    canvas_site.poll()
    service.settle()
    assert service.sql("SELECT state FROM plans WHERE id = :id", id=plan["id"]) == [("achieved",)]
    assert canvas_site.marks(BO) == [False] * 4
    assert "503" not in canvas_site.problems()

    service.run("refresh", "--source", "lms", "--course", "2")
    risks = service.items("risks")
    assert (len(risks), [each["student"] for each in risks if each["rank"] == 1]) == (14, [str(BO)])


def test_requests_grow_with_pages_and_a_failed_read_goes_on_where_it_stopped(canvas_site, service):
    canvas, course = canvas_site.canvas, canvas_site.course
    quizzes = [course.add_quiz(f"Week {week}", course.add_bank(f"Topic {week}", 1)) for week in range(3)]
    for user in range(20, 78):
        course.enrol(user)
        for quiz in quizzes:
            course.take(quiz, user, [user % 2 == 0], at=ago(days=2))
    canvas.link_host = canvas.store_url  # the links name another host, which must not get the token
    canvas.mishap = lambda: THROTTLED if request.args.get("page") == "3" else None
    canvas_site.connect()
    assert "slow down" in canvas_site.problems()
    assert service.sql("SELECT count(*) FROM answers") == [(48 * 3,)]

    canvas.mishap, canvas.calls = lambda: None, []
    canvas_site.poll()
    assert len(work_pages(canvas)) == 1
    assert service.sql("SELECT count(*) FROM answers") == [(58 * 3,)]
    assert service.sql("SELECT DISTINCT announce FROM jobs WHERE kind = 'trace'") == [(False,)]
    assert canvas.store_calls == []

    canvas.calls = []
    canvas_site.poll()
    assert len(canvas.calls) == 6


def test_a_prompt_goes_before_the_rest_of_a_long_read(canvas_site, service):
    canvas, course = canvas_site.canvas, canvas_site.course
    quiz, canvas.most_per_page = course.add_quiz("Week 1", course.add_bank("Halves", 1)), 1
    course.enrol(9)

    def hand_in_meanwhile():
        if "grouped" in request.args and not quiz.versions:
            course.take(quiz, 9, [False])
            query = {"secret": canvas_site.source["secret"]}
            service.http.post(canvas_site.source["url"], params=query, json=course.quiz_submitted(quiz, 9))
            service.drain(WorkKind.INTERPRET)

    canvas.mishap = hand_in_meanwhile
    canvas_site.connect()
    assert ["=all" in call for call in work_pages(canvas)] == [True, False, True, True]
    assert service.sql("SELECT count(*) FROM jobs WHERE kind = 'trace' AND announce") == [(1,)]


def test_an_expired_token_stops_its_source_alone_until_it_is_replaced(canvas_site, service):
    canvas, course = canvas_site.canvas, canvas_site.course
    quiz = course.add_quiz("Week 1", course.add_bank("Halves", 1))
    canvas_site.connect()
    canvas.token, canvas.calls = "7~a-new-token", []
    course.take(quiz, ADA, [False])
    for _ in range(2):
        canvas_site.send(course.quiz_submitted(quiz, ADA))
    assert len(canvas.calls) == 1
    assert "it has expired" in canvas_site.problems()

    with running_canvas() as other:
        service.add_source("other", "canvas")
        service.run("source", "connect", "other", "--url", other.url, "--token", TOKEN)
        canvas_site.take_in()
        assert work_pages(other)
    assert service.run("source", "connect", "lms", "--token", canvas.token)["sends_messages"]
    canvas_site.take_in()
    assert canvas_site.marks() == [False]
    service.run("channel", "test", "--source", "lms", "--to", "1")
    assert service.run("reencrypt")["secrets"] == 4
    assert not any(b"token" in bytes(each) for (each,) in service.sql("SELECT token FROM lms_connections"))


def test_the_doctor_names_each_missing_permission_and_the_rest_is_read(canvas_site):
    canvas, course = canvas_site.canvas, canvas_site.course
    halves = course.add_bank("Halves", 1)
    quiz = course.add_quiz("Week 1", halves)
    course.take(quiz, ADA, [False])
    canvas.forbidden = ["submissions", "question"]
    canvas_site.connect()
    assert (
        'may not read submissions. Give its account the permission "Grades - view all'
        in canvas_site.problems()
    )

    canvas.forbidden = ["question"]
    canvas_site.poll()
    assert "Question banks - view and link" in canvas_site.problems()
    assert "Assignments and Quizzes - edit" in canvas_site.problems()
    assert canvas_site.history() == [(str(quiz.questions[0]["id"]), (f"quiz:{quiz.key}",), False)]

    canvas.forbidden = []
    canvas_site.connect()
    assert canvas_site.problems() == ""
    assert canvas_site.history() == [(key_of(halves[0]), ("Halves",), False)]

    canvas.allows_includes, quiz.assignment["has_overrides"] = False, True
    canvas_site.next_day()
    assert "Allow Include Parameters" in canvas_site.problems()
    assert "own dates are not read" in canvas_site.problems()
    assert canvas_site.marks() == [False]


def test_a_reply_that_is_not_as_documented_costs_only_its_course(canvas_site, service):
    canvas = canvas_site.canvas
    canvas.courses.append(CanvasCourse(3))
    canvas.mishap = lambda: [{"id": "../1"}] if request.path.endswith("2/assignments") else None
    canvas_site.connect()
    assert "reply about assignments is not as documented: see id" in canvas_site.problems()
    assert service.sql("SELECT key FROM courses WHERE name IS NOT NULL") == [("3",)]


def test_the_chosen_courses_are_followed_until_the_source_is_disconnected(canvas_site, service):
    canvas, chosen = (
        canvas_site.canvas,
        "SELECT key FROM courses JOIN course_fetches ON course_id = id AND chosen",
    )
    canvas.courses += [CanvasCourse(3), old := CanvasCourse(4)]
    old.record["end_at"] = ago(days=900)
    assert "fetch" not in str(service.run("doctor")["problems"])
    canvas_site.connect("--course", "4")
    assert "fetch" in str(service.run("doctor")["problems"])  # its queue has no worker
    assert service.sql(chosen) == [("4",)]
    canvas_site.connect("--all")
    canvas.courses.append(CanvasCourse(5))
    connecting.follow_course_lists()
    assert sorted(service.sql(chosen)) == [("2",), ("3",), ("5",)]
    service.run("source", "disconnect", "lms")
    canvas.calls = []
    canvas_site.poll()
    assert canvas.calls == []
    assert "recourse source connect" in canvas_site.problems()


def test_a_connection_that_cannot_work_is_refused_and_not_stored(canvas_site, service):
    canvas = canvas_site.canvas
    service.add_source("moodle")
    for arguments, cause in (
        (("moodle", "--url", canvas.url, "--token", TOKEN), "kind canvas"),
        (("lms", "--token", TOKEN), "--url"),
        (("lms", "--url", f"{canvas.url}/courses/2", "--token", TOKEN), "own address"),
        (("lms", "--url", f"{canvas.url}/login", "--token", TOKEN), "own address"),
        (("lms", "--url", canvas.url, "--token", TOKEN, "--course", "BIO-101"), "the number"),
    ):
        with pytest.raises(InputError, match=cause):
            service.run("source", "connect", *arguments)
    with pytest.raises(RecourseError, match="mistyped"):
        service.run("source", "connect", "lms", "--url", canvas.url, "--token", "wrong")
    canvas.mishap = lambda: ("", 302, {"Location": f"{canvas.store_url}/login"})
    with pytest.raises(RecourseError, match="redirect"):
        canvas_site.connect()
    assert (canvas.store_calls, service.sql("SELECT url FROM lms_connections")) == ([], [])
