import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from flask import request
from standardwebhooks import Webhook, WebhookVerificationError

from services.core.deliveries import DigestChoices
from services.core.group_kinds import GroupKind
from services.core.weekly import Findings, Group, StudentRisk, WeeklyPlan
from services.flows import course_settings
from services.flows.outbound import announcements, digests, messages
from services.flows.transaction import transaction
from services.flows.upkeep import lms_schedule
from services.local import moodle
from tests.cohorts.cohorts import simulate
from tests.support.inbound import at
from tests.support.pages import teacher_page

GROUP = Group(GroupKind.DOING_LITTLE, (), (1, 2, 3), WeeklyPlan(minimums={"quiz": 2}, weeks=4), validity=0.9)
REVIEW = Findings("model", (), (GROUP,))


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def get_wrong(room, student, quiz=1):
    """Three wrong answers in one quiz, which open one plan."""
    answers = [moodle.answered(2, student, 10 * quiz + n, False, at(quiz), quiz=quiz) for n in range(3)]
    room.service.post(room.source, answers).raise_for_status()
    room.service.settle()


def events(lms):
    return [json.loads(body) for body, _ in lms.webhooks]


def announce(room, findings, days_ago=0):
    with transaction() as db:
        announcements.announce_review(
            db, room.course, datetime.now(UTC).date() - timedelta(days_ago), findings
        )
    room.wait("1 day")


def run_daily(room, now):
    digests.queue_daily_digests(utc(now))
    room.service.settle()


def test_a_live_plan_is_posted_once_and_signed(service, lms, classroom):
    room, secret = classroom(), lms.add_webhook()["secret"]
    get_wrong(room, 8)
    get_wrong(room, 8)
    [(body, headers)], [plan] = lms.webhooks, service.items("plans")
    event = Webhook(secret).verify(body, headers)
    assert event["type"] == "study_plan.created"
    assert plan.pop("student_name") == "Ann"
    assert b"Ann" not in body
    assert event["data"] | {"updated_at": None} == plan | {"source": "lms", "course": "2", "updated_at": None}
    service.sql("DELETE FROM people WHERE key = '8'")
    assert room.states() == []


def test_imports_replays_and_new_settings_tell_nobody(service, lms, classroom):
    room = classroom()
    get_wrong(room, 9)
    service.sql("DELETE FROM plans")
    lms.add_webhook()
    service.import_rows("questions", [{"question": n, "concept": "joins"} for n in range(3)])
    service.import_rows(
        "answers", [{"student": 8, "question": n, "correct": 0, "time": at(n)} for n in range(3)]
    )
    service.run("replay", "--source", "lms")
    course_settings.configure(room.course, threshold=0.7)
    service.settle()
    digests.queue_daily_digests(datetime.now(UTC) + timedelta(days=1, minutes=3))
    assert service.items("plans")
    assert room.states() == []


def test_a_webhook_keeps_its_id_through_retries_and_a_new_secret(service, lms, classroom):
    room, old, seen = classroom(), lms.add_webhook()["secret"], []
    lms.mishaps = [lambda: seen.append(request.headers["webhook-id"]) or ("", 500)]
    get_wrong(room, 8)
    assert room.states() == ["pending"]
    new = lms.add_webhook()["secret"]
    service.settle()
    [(body, headers)] = lms.webhooks
    assert seen == [headers["Webhook-Id"]]
    assert Webhook(old).verify(body, headers) == Webhook(new).verify(body, headers)
    service.sql("UPDATE channels SET secret_set_at = now() - interval '73 hours'")
    get_wrong(room, 9)
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(*lms.webhooks[1])


def test_a_receiver_that_is_gone_gets_no_more(service, lms, classroom):
    room = classroom()
    lms.add_webhook()
    lms.mishaps = [("", 410)]
    get_wrong(room, 8)
    get_wrong(room, 9)
    assert (room.states(), service.run("channel", "list")[1]["disabled"]) == (["failed"], True)


def test_a_receiver_that_is_down_does_not_hold_up_messages(service, lms, classroom):
    room = classroom()
    lms.add_webhook()
    lms.mishaps = [("", 503)]
    get_wrong(room, 8)
    room.send()
    service.settle()
    assert room.states() == ["pending", "sent"]


def test_the_daily_digest_comes_once_in_the_courses_morning_and_only_with_news(service, lms, classroom):
    room = classroom()
    service.import_rows(
        "course",
        [{"start": "2025-03-01", "end": "2025-06-01", "timezone": "America/New_York", "name": "<DB>"}],
    )
    for student, quiz in ((8, 1), (8, 2), (9, 1)):
        get_wrong(room, student, quiz)
    service.sql("UPDATE plans SET opened_at = '2025-03-08 20:00Z'")
    run_daily(room, "2025-03-09 10:59")  # the clocks go forward that night, so 07:00 is 11:00 UTC
    assert lms.messages == []
    with ThreadPoolExecutor(2) as beats:
        list(beats.map(digests.queue_daily_digests, [utc("2025-03-09 11:05")] * 2))
    run_daily(room, "2025-03-09 18:00")
    run_daily(room, "2025-03-10 11:05")
    [digest] = lms.messages
    assert digest["to"] == "7"
    assert "&lt;DB&gt;: 3 new study plans for 2 students" in digest["text"]
    assert f'href="{lms.url}/course/view.php?id=2"' in digest["text"]
    assert "Ann" not in digest["text"]


def test_the_daily_digest_leaves_out_plans_that_were_set_aside(service, lms, classroom):
    room = classroom()
    get_wrong(room, 8)
    get_wrong(room, 9)
    teacher_page(service).press("Snooze")
    service.sql("UPDATE plans SET opened_at = '2025-03-08 20:00Z'")
    run_daily(room, "2025-03-09 08:00")
    assert "1 new study plan for 1 student" in lms.messages[0]["text"]


def test_a_digest_after_an_outage_covers_the_missed_days_and_only_open_plans(service, lms, classroom):
    room = classroom("moodle")
    ids = "--client-id", "tool", "--deployment-id", "1"
    service.run("lti", "add", "--source", "lms", "--url", lms.url, *ids)
    lms.trust_tool_keys()
    lms.launch()
    run_daily(room, "2025-03-01 08:00")
    get_wrong(room, 8)
    get_wrong(room, 9)
    service.sql("UPDATE plans SET opened_at = '2025-03-01 09:00Z'")
    service.sql("UPDATE plans SET state = 'achieved' WHERE id = (SELECT min(id) FROM plans)")
    run_daily(room, "2025-03-05 08:00")
    [digest] = lms.messages
    assert "1 new study plan for 1 student" in digest["text"]
    assert f"{lms.url}/mod/lti/view.php?l=31" in digest["text"]


def test_each_teacher_chooses_their_digests(service, lms, classroom):
    room = classroom()
    others = [{"student": "5", "role": "teacher"}, {"student": "6", "role": "teacher", "left": "2020-01-01"}]
    service.import_rows("roster", others)
    with transaction() as db:
        teacher = room.ids("7")[0]
        assert messages.digest_choices(db, room.course, teacher) == DigestChoices(daily=True, weekly=True)
        messages.set_digest_choices(db, room.course, teacher, DigestChoices(daily=False))
        assert messages.digest_choices(db, room.course, teacher) == DigestChoices(daily=False, weekly=True)
    get_wrong(room, 8)
    service.sql("UPDATE plans SET opened_at = '2025-03-01 09:00Z'")
    run_daily(room, "2025-03-02 08:00")
    assert [message["to"] for message in lms.messages] == ["5"]
    announce(room, REVIEW)
    assert sorted(message["to"] for message in lms.messages) == ["5", "5", "7"]


def test_a_review_is_announced_once_and_a_past_one_not_at_all(lms, classroom):
    room = classroom("canvas")
    lms.add_webhook()
    announce(room, REVIEW, days_ago=8)
    assert room.states() == []
    announce(room, REVIEW)
    announce(room, REVIEW)
    [digest], [event] = lms.messages, events(lms)
    assert digest["subject"] == "Course 2: this week's plans for 1 group (3 students)"
    assert f"{lms.url}/courses/2" in digest["body"]
    assert (event["type"], event["data"]["size"], event["data"]["minimums"]) == (
        "group_plan.created",
        3,
        {"quiz": 2},
    )


def test_a_refresh_tells_teachers_unless_it_looks_back(service, lms, classroom):
    room, today = classroom(), datetime.now(UTC).date()
    simulate(40, seed=7).before(45).load(service, "2", today - timedelta(45))
    service.run("refresh", "--source", "lms", "--course", "2", "--as-of", today - timedelta(3))
    room.wait("1 day")
    assert lms.messages == []
    service.run("refresh", "--source", "lms", "--course", "2")
    room.wait("1 day")
    [digest] = lms.messages
    assert "plans for" in digest["text"]


def test_the_weekly_digest_waits_for_the_morning_and_for_a_change(service, classroom):
    room, single = classroom(), StudentRisk(4, 0.8, True, (), GROUP.plan)
    weeks = [REVIEW, REVIEW, replace(REVIEW, risks=(single,)), replace(REVIEW, groups=())]
    for week, findings in enumerate(weeks):
        with transaction() as db:
            shift = timedelta(weeks=week)
            digests.queue_weekly_digest(
                db, room.course, date(2025, 3, 3) + shift, findings, utc("2025-03-03 00:05") + shift
            )
    assert service.sql("SELECT due_at, split_part(subject, ' for ', 2) FROM deliveries ORDER BY id") == [
        (utc("2025-03-03 07:00"), "1 group (3 students)"),
        (utc("2025-03-17 07:00"), "1 group (3 students) and 1 individual student"),
    ]


def test_old_webhooks_are_forgotten_and_teachers_messages_kept(service, lms, classroom):
    room = classroom()
    lms.add_webhook()
    room.send()
    get_wrong(room, 8)
    room.wait("31 days")
    lms_schedule.schedule()
    assert service.sql("SELECT kind FROM deliveries") == [("message",)]


def test_a_digest_that_is_turned_off_while_it_waits_is_not_sent(service, lms, classroom):
    room = classroom()
    service.import_rows("roster", [{"student": "5", "role": "teacher"}])
    with transaction() as db:
        digests.queue_weekly_digest(db, room.course, date(2025, 3, 3), REVIEW, utc("2025-03-03 00:05"))
        messages.set_digest_choices(db, room.course, room.ids("7")[0], DigestChoices(weekly=False))
        messages.set_digest_choices(db, room.course, room.ids("5")[0], DigestChoices(daily=False))
    service.settle()
    assert [message["to"] for message in lms.messages] == ["5"]
