import re
import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.core.errors import InputError, NotFoundError
from services.flows import course_settings
from services.flows.outbound import delivery, messages
from services.flows.transaction import transaction
from services.lms import http
from services.lms.moodle.messages import MoodleMessenger
from services.local.processes import free_port
from services.store.outbound import outbox
from tests.support.lms import TOKEN, running_lms, serving

MARKUP = '=1+1 <script>alert("x")</script> & more'


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.text += "\n" * (tag == "br")
        self.tags += [(tag, *attributes)] * (tag != "br")

    def handle_data(self, data):
        self.text += data


def test_moodle_gets_one_message_for_each_recipient_and_markup_stays_text(service, lms, classroom):
    room = classroom()
    assert room.send("8", "9", subject=MARKUP, text=f"{MARKUP}\r\nRead https://uni.test/?a=1&b=2.") == 2
    assert service.run("status")["pending_jobs"] == 2
    service.settle()
    assert [message["to"] for message in lms.messages] == ["8", "9"]
    shown = Parsed(lms.messages[0]["text"])
    *own, to_teacher, to_page = shown.tags
    assert own == [("b",), ("a", ("href", "https://uni.test/?a=1&b=2"))]
    assert to_teacher == ("a", ("href", f"{lms.url}/message/index.php?id=7")) and "/learn/" in to_page[1][1]
    assert shown.text.startswith(
        f"{MARKUP}\n\n{MARKUP}\nRead https://uni.test/?a=1&b=2.\n\nSent by Tess <i>T</i>"
    )
    assert (room.states(), room.troubled()) == (["sent", "sent"], [])


@given(
    st.lists(st.sampled_from([*"<>\"'& \n=é", "http://", "a.test", "&amp;", "onclick=", "<br>"])).map("".join)
)
def test_moodle_shows_exactly_the_text_whatever_it_holds(text):
    shown = Parsed(MoodleMessenger().body("", text))
    assert shown.text == text
    assert all((tag, name, url[:7]) == ("a", "href", "http://") for tag, (name, url) in shown.tags)


def test_canvas_gets_a_private_conversation_in_the_course(service, lms, classroom):
    classroom("canvas").send(subject="Joins\r\nBcc: all", text=MARKUP)
    service.settle()
    [sent] = lms.messages
    assert sent.pop("body").startswith(MARKUP)
    assert sent == {
        "recipients[]": "8",
        "subject": "Joins Bcc: all",
        "context_code": "course_2",
        "force_new": "true",
    }


def test_a_double_click_and_racing_workers_send_once(service, lms, classroom):
    room = classroom()
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(lambda _: room.send("8", "9"), range(3))) == 2
        list(pool.map(lambda _: delivery.deliver_batch(), range(3)))
    assert room.send("8", "9") == 0
    service.settle()
    assert len(lms.messages) == 2


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "é" * 2048}, "too long for Moodle"),
        ({"text": "<" * 1100}, "too long for Moodle"),
        ({"text": "a\0b"}, "NUL"),
        ({"subject": "s" * 256}, "subject"),
        ({"key": ""}, "incomplete"),
        ({"enrolment_ids": []}, "at least one"),
        ({"enrolment_ids": [10**30]}, "not in this course"),
    ],
)
def test_a_wrong_message_is_refused(classroom, changes, reason):
    room = classroom()
    with pytest.raises(InputError, match=reason):
        room.send(**changes)
    assert room.states() == []


def test_another_courses_students_and_deliveries_are_out_of_reach(service, lms, classroom):
    room = classroom()
    service.import_rows("roster", [{"student": "30"}], course="3")
    with pytest.raises(InputError, match="not in this course"):
        room.send("8", "30")
    lms.mishaps = [("", 404)]
    room.send()
    service.settle()
    other = course_settings.get_course("lms", "3")
    with transaction() as db:
        assert (
            messages.troubled_deliveries(db, other)
            == messages.recent_messages(db, other, room.ids("8")[1])
            == []
        )
        with pytest.raises(NotFoundError):
            messages.resend(db, other, room.troubled()[0].id)
    assert room.states() == ["failed"]


def test_an_lms_with_no_messaging_says_so(lms, classroom):
    with pytest.raises(InputError, match="no messaging channel"):
        classroom("openedx").send()
    with pytest.raises(InputError, match="Only Moodle and Canvas"):
        lms.add_messenger()


@pytest.mark.parametrize(
    ("kind", "answer", "state", "reason"),
    [
        ("moodle", [{"msgid": -1, "errormessage": "Blocked by the user"}], "failed", "Blocked by the user"),
        ("moodle", {"exception": "x", "errorcode": "disabled", "message": "Off"}, "failed", "disabled: Off"),
        ("moodle", {"exception": "x", "errorcode": "sitemaintenance", "message": "Soon"}, "pending", "Soon"),
        ("moodle", "<html>Warning</html>", "uncertain", "does not say"),
        ("moodle", ("", 503), "pending", "HTTP 503"),
        ("moodle", ("", 504), "uncertain", "HTTP 504"),
        ("canvas", ("403 Forbidden (Rate Limit Exceeded)", 403), "pending", "slow down"),
        ("canvas", ("", 429), "pending", "slow down"),
        ("canvas", ("", 403), "failed", "HTTP 403"),
        (
            "canvas",
            ([{"attribute": "recipients", "message": "invalid"}], 400),
            "failed",
            "recipients invalid",
        ),
        ("canvas", ("", 500), "uncertain", "HTTP 500"),
    ],
)
def test_only_what_certainly_did_not_arrive_is_retried(service, lms, classroom, kind, answer, state, reason):
    room = classroom(kind)
    lms.mishaps = [answer]
    room.send()
    service.settle()
    [listed] = room.troubled()
    assert (listed.state, listed.recipient, reason in listed.error) == (state, "Ann", True)
    assert service.run("status")["pending_jobs"] == 0
    room.wait("1 hour")
    assert len(lms.messages) == (state == "pending")
    with transaction() as db:
        messages.resend(db, room.course, listed.id)
    service.settle()
    assert (len(lms.messages), room.states(), room.troubled()) == (1, ["sent"], [])


def test_a_timeout_is_not_repeated_until_someone_asks_for_it(service, lms, classroom, monkeypatch):
    room, given_up = classroom(), threading.Event()
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.3)
    lms.mishaps = [lambda: given_up.wait(30) and ("", 200)]
    room.send()
    service.settle()
    given_up.set()
    assert service.run("deliveries", "resend") == {"queued": 0}
    room.wait("3 days")
    [listed] = service.run("deliveries", "failed")
    assert (listed["state"], listed["attempts"]) == ("uncertain", 1)
    assert "recourse_uncertain_deliveries 1.0" in service.http.get("/metrics").text
    assert service.run("deliveries", "resend", listed["id"]) == {"queued": 1}


def test_a_message_whose_worker_died_is_uncertain_and_the_rest_go_on(service, lms, classroom):
    room = classroom()
    room.send("8", "9")
    with transaction() as db:
        outbox.claim(db, delivery.LEASE)
    room.wait("59 seconds")
    assert room.states() == ["sending", "pending"]
    room.wait("2 seconds")
    room.wait("1 minute")
    assert (room.states(), len(lms.messages)) == (["uncertain", "sent"], 1)


def test_an_lms_that_is_away_is_retried_for_two_days_and_can_then_be_resent_to(service, lms, classroom):
    room, port = classroom(), free_port()
    service.run(
        "channel", "messages", "--source", "lms", "--url", f"http://127.0.0.1:{port}", "--token", TOKEN
    )
    room.send("8", "9")
    service.settle()
    assert service.sql("SELECT attempts FROM deliveries ORDER BY id") == [(1,), (0,)]
    assert service.run("status")["pending_jobs"] == 0
    for _ in range(47):
        room.wait("1 hour")
    assert room.states() == ["pending", "pending"]
    assert all(10 < each.attempts < 25 for each in room.troubled())
    for _ in range(6):
        room.wait("1 hour")
    assert room.states() == ["failed", "failed"]
    with serving(lms.app, port):
        assert service.run("deliveries", "resend") == {"queued": 2}
        room.wait("1 minute")
    assert len(lms.messages) == 2


def test_retry_after_holds_the_whole_channel(service, lms, classroom):
    room = classroom("canvas")
    lms.mishaps = [("", 429, {"Retry-After": "600"})]
    room.send("8", "9")
    service.settle()
    room.wait("9 minutes")
    assert lms.messages == []
    room.wait("1 minute")
    assert len(lms.messages) == 2


@pytest.mark.parametrize("kind", ["moodle", "canvas"])
def test_a_revoked_token_loses_nothing(service, lms, classroom, kind):
    room = classroom(kind)
    service.run("channel", "messages", "--source", "lms", "--url", lms.url, "--token", "revoked")
    room.send()
    service.settle()
    assert re.search("Invalid.* token", room.troubled()[0].error)
    lms.add_messenger()
    service.settle()
    assert len(lms.messages) == 1


def test_a_redirect_is_not_followed(service, lms, classroom):
    room = classroom()
    with running_lms(service) as other:
        lms.mishaps = [("", 307, {"Location": f"{other.url}/webservice/rest/server.php"})]
        room.send()
        service.settle()
    assert (room.states(), other.calls) == (["failed"], [])


def test_a_numeric_username_is_not_taken_for_a_user_id(service, lms, classroom):
    room = classroom()
    ids = "--client-id", "tool", "--deployment-id", "1"
    service.run("lti", "add", "--source", "lms", "--url", lms.url, *ids, "--match-by", "username")
    lms.members = [{"user_id": "508", "ext_user_username": "8", "roles": ["Learner"]}]
    lms.trust_tool_keys()
    lms.launch()
    service.settle()
    room.send("8", "9")
    service.settle()
    assert [message["to"] for message in lms.messages] == ["508"]
    assert "user id in the LMS is not known" in room.troubled()[0].error


def test_a_person_takes_their_waiting_messages_with_them(service, lms, classroom):
    classroom().send("8", "9")
    service.sql("DELETE FROM people WHERE key = '8'")
    service.settle()
    assert [message["to"] for message in lms.messages] == ["9"]


@pytest.mark.parametrize("kind", ["moodle", "canvas"])
def test_an_operator_tries_the_channel_and_reads_what_is_wrong(service, lms, classroom, kind):
    classroom(kind)
    trial = "channel", "test", "--source", "lms", "--to", "7"
    assert service.run(*trial) == {"sent_to": "7"}
    assert len(lms.messages) == 1 and "context_code" not in lms.messages[0]
    lms.mishaps = [("", 303, {"Location": "/login"}), ("", 403)]
    for reason in ("a redirect", "REST protocol" if kind == "moodle" else "HTTP 403"):
        with pytest.raises(http.CallError, match=reason):
            service.run(*trial)
    service.run("channel", "messages", "--source", "lms", "--url", lms.url, "--token", "mistyped")
    with pytest.raises(http.CallError, match="Invalid"):
        service.run(*trial)
