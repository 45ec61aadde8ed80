"""Notes, digests and notices through our Moodle plugin."""

from datetime import UTC, datetime, timedelta

import pytest

from services.core.errors import NotFoundError, TooLargeError
from services.flows import course_settings
from services.flows.outbound import delivery, digests
from services.flows.transaction import transaction
from services.lms.http import CallError
from services.local import moodle
from services.store.database import snapshot
from services.store.outbound import channels, outbox
from services.store.outbound import digests as stored_digests
from tests.lti.plugin_site import ADA, TESS, member
from tests.outbound.conftest import Classroom
from tests.support.inbound import at
from tests.support.pages import teacher_page


class PluginClassroom(Classroom):
    def __init__(self, service):
        self.service = service


@pytest.fixture
def room(service, site):
    return PluginClassroom(service)


def launch_page(site):
    return f"{site.url}/local/recourse/launch.php?course=2"


def listed(service):
    return {each["kind"]: (each["url"], each["disabled"]) for each in service.run("channel", "list")}


def channel_id(service, kind):
    return next(each["id"] for each in service.run("channel", "list") if each["kind"] == kind)


def write_to_ada(service, home):
    home.follow("Students").follow("Ada").follow("Write").press("Send", subject="Joins", text="Try these.")
    service.settle()


def test_a_note_comes_from_its_teacher_with_no_set_up_and_ends_with_the_launch_page(service, site, room):
    assert listed(service) == {"plugin": (site.url, False)}
    room.send()
    service.settle()
    [note] = site.notes.values()
    assert (note["from"], note["to"], note["course"], note["subject"]) == (TESS, ADA, "2", "Joins")
    assert note["text"] == f"Try these.\n\nYour plans, and a place to reply: {launch_page(site)}"
    assert service.sql("SELECT replace(CAST(public_id AS text), '-', '') FROM deliveries") == [(note["jti"],)]
    assert room.states() == ["sent"]


def test_a_note_from_an_operators_link_is_a_notice_that_says_so(service, site):
    write_to_ada(service, teacher_page(service))
    [note] = site.notes.values()
    assert "from" not in note and "would not reach them" in note["text"]
    assert note["text"].endswith(launch_page(site))


def test_the_teacher_is_told_of_a_reply_on_the_students_page(service, site):
    write_to_ada(service, site.launch())
    site.launch(ADA).press("Send", text="Thank you.")
    service.settle()
    _, notice = site.notes.values()
    assert "from" not in notice and notice["to"] == TESS
    assert notice["text"].endswith(launch_page(site))


def test_a_teacher_gets_digests_once_they_have_launched_and_while_they_teach(service, site, room):
    def subscribers():
        with snapshot() as db:
            return stored_digests.subscribers(db, room.course.id, "daily")

    assert subscribers() == []
    assert "They go to your Moodle inbox" in site.launch().follow("Set-up").follow("Notifications").text
    answers = [moodle.answered(2, ADA, number, False, at(1), quiz=1) for number in range(3)]
    service.post({"url": "/ingest/lms", "username": "lms", "secret": site.secret}, answers).raise_for_status()
    service.settle()
    digests.queue_daily_digests(datetime.now(UTC) + timedelta(days=1, minutes=2))
    service.settle()
    [digest] = site.notes.values()
    assert "from" not in digest and digest["to"] == TESS and launch_page(site) in digest["text"]
    site.post(member(TESS))
    assert subscribers() == []


@pytest.mark.parametrize("mishap", [("", 500), ("", 504), "<html>", {"error": "Fault", "errorcode": "dml"}])
def test_a_lost_reply_is_retried_and_nothing_arrives_twice(service, site, room, mishap):
    site.mishaps.append(mishap)
    room.send()
    service.settle()
    assert room.states() == ["pending"]
    room.wait("1 minute")
    assert (room.states(), len(site.notes)) == (["sent"], 1)


def test_a_note_whose_worker_stopped_is_retried(service, site, room):
    room.send()
    with transaction() as db:
        outbox.claim(db, timedelta(seconds=-1))
    delivery.deliver_batch()
    room.wait("1 minute")
    assert (room.states(), len(site.notes)) == (["sent"], 1)


def test_a_refusal_reaches_the_teacher_and_can_be_sent_again(service, site, room):
    site.students.remove(ADA)
    room.send()
    service.settle()
    page = site.launch().follow("Set-up").follow("Notifications")
    assert "the recipient is not in this course" in page.text
    site.students.add(ADA)
    page.press("Send again")
    service.settle()
    assert (room.states(), len(site.notes)) == (["sent"], 1)


def test_a_note_that_moodle_cannot_verify_waits_and_says_whom_to_ask(service, site, room):
    site.secret = "another"
    room.send()
    service.settle()
    assert room.states() == ["pending"]
    assert "did not accept Recourse's signature" in room.troubled()[0].error


def test_a_redirect_is_not_followed_and_a_missing_plugin_is_named(service, site, lms):
    site.mishaps += [("", 307, {"Location": f"{lms.url}/hook"}), ("", 404)]
    for reason in ("redirect", "no longer has the Recourse plugin"):
        with pytest.raises(CallError, match=reason):
            service.run("channel", "test", "--source", "lms", "--to", TESS)
    assert lms.calls == []


def test_moodles_limit_on_length_holds(room):
    with pytest.raises(TooLargeError, match="too long for Moodle"):
        room.send(text="a" * 4096)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://a:b@127.0.0.1", "http://127.0.0.1/a.php?b="])
def test_a_site_needs_a_plain_address(service, site, url):
    assert site.post(url=url).status_code == 400
    assert listed(service) == {"plugin": (site.url, False)}


def test_the_channel_follows_its_site_and_stays_off_until_it_is_enabled(service, site):
    test = ("channel", "test", "--source", "lms", "--to", TESS)
    service.run("channel", "disable", channel_id(service, "plugin"))
    site.post(url=f"{site.url}/moved/")
    assert listed(service) == {"plugin": (f"{site.url}/moved", True)}
    with pytest.raises(NotFoundError, match="channel enable"):
        service.run(*test)
    site.post()
    service.run("channel", "enable", channel_id(service, "plugin"))
    service.run(*test)
    [notice] = site.notes.values()
    assert notice.keys() == {"aud", "exp", "jti", "to", "subject", "text"}


def test_a_web_service_channel_serves_the_courses_that_the_plugin_does_not(service, site, room, lms):
    lms.add_messenger()
    assert listed(service) == {"plugin": (site.url, False), "moodle": (lms.url, False)}
    service.import_rows("roster", [{"student": ADA}], course="3")
    with snapshot() as db:
        kinds = [channels.course_messenger(db, course_settings.get_course("lms", key)).kind for key in "23"]
    assert kinds == ["plugin", "moodle"]
    service.run("channel", "test", "--source", "lms", "--to", TESS)
    assert (len(site.notes), len(lms.messages)) == (1, 1)

    service.run("channel", "disable", channel_id(service, "plugin"))
    room.send()
    service.settle()
    assert (len(site.notes), len(lms.messages)) == (1, 2)
    assert launch_page(site) in lms.messages[1]["text"]


def test_connecting_does_not_turn_on_messages_that_an_operator_turned_off(service, site, lms):
    service.sql("DELETE FROM channels")
    service.run("channel", "disable", lms.add_messenger()["id"])
    site.post()
    assert listed(service)["plugin"] == (site.url, True)


def test_notes_go_on_through_a_rotation_and_wait_once_the_old_secret_has_expired(service, site, room):
    new = service.run("source", "rotate", "lms")["secret"]
    room.send()
    service.settle()
    service.sql("UPDATE source_secrets SET expires_at = now() WHERE expires_at IS NOT NULL")
    room.send(key="form-2")
    service.settle()
    assert room.states() == ["sent", "pending"]
    assert "address has changed" in room.troubled()[0].error
    site.secret = new
    site.post()
    room.wait("1 minute")
    assert room.states() == ["sent", "sent"]
    assert service.sql("SELECT count(*) FROM plugin_sites") == [(1,)]
