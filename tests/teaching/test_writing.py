"""One draft gives each student their own note and plan, and Follow-up says what came of it."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from services.flows import course_settings
from services.flows.outbound.undelivered import count_undelivered
from services.flows.teaching import drafts
from services.local import moodle
from services.store.database import snapshot
from tests.support.course import answers, set_up
from tests.support.pages import Page, page_of_person

ROSTER = [
    {"student": 1, "name": "Tess", "role": "teacher"},
    {"student": 2, "name": "Uma", "role": "teacher"},
    {"student": 7, "name": "Ada Lovelace", "section": "A"},
    {"student": 8, "name": "Brown, Bo", "section": "A"},
    {"student": 9, "section": "B"},
]
POETRY, ADDING = [(40, False), (41, False)], [(10, False), (11, False)]


class Room:
    """Ada (7) and Bo (8) are stuck on poetry, and the nameless 9 on adding."""

    def __init__(self, service):
        self.service, self.source = service, service.add_source()
        set_up(service)
        service.import_rows("roster", ROSTER)
        self.post(answers(7, POETRY) + answers(8, POETRY) + answers(9, ADDING))
        self.ids = dict(service.sql("SELECT key, e.id FROM enrolments e JOIN people p ON p.id = person_id"))
        self.homes = {teacher: page_of_person(service, teacher, "teacher").url for teacher in "12"}

    def post(self, statements):
        self.service.post(self.source, statements).raise_for_status()
        self.service.settle()

    def open(self, path, teacher="1"):
        return Page.open(self.service.http, self.homes[teacher] + path)

    def notes(self):
        statement = """SELECT p.key, text FROM notes JOIN enrolments e ON e.id = enrolment_id
            JOIN people p ON p.id = person_id ORDER BY p.key, notes.id"""
        return self.service.sql(statement)

    def written_to(self):
        return "".join(student for student, _text in self.notes())

    def count(self, counter):
        with snapshot() as db:
            return counter(db, course_settings.get_course("lms", "2"))


@pytest.fixture
def room(service):
    return Room(service)


def notice(page):
    return page.soup.select_one("[role=status], [role=alert]").get_text()


def asked(service):
    return {p["student"]: [step["questions"] for step in p["steps"]] for p in service.items("plans")}


def test_each_student_gets_the_note_and_the_plan_that_were_previewed(service, room):
    draft, before = room.open("send-plans"), asked(service)
    preview = (
        draft.press("Update preview", preview_for=room.ids["9"]).soup.select_one("#preview .letter").text
    )
    assert room.count(drafts.count_plans_to_send) == 3 and room.notes() == []
    mistyped = draft.press("Send", text="Hi {frist name}")
    assert "no field {frist name}" in notice(mistyped) and mistyped.soup.textarea.text == "Hi {frist name}"

    room.post(answers(7, [(42, False), (43, False)], hours=1))
    assert asked(service) != before
    assert notice(draft.press("Send")) == "Sent. 3 students have their note on their own page."
    (_, ada), (_, bo), (_, nameless) = room.notes()
    assert ada.startswith("Hello Ada,\n") and bo.startswith("Hello Bo,\n") and "1. Poetry" in bo
    assert nameless == preview and nameless.startswith("Hello,\n") and "1. Adding" in nameless
    service.settle()
    sent = {p["student"]: [s["questions"] for s in p["steps"]] for p in service.items("plans") if p["sent"]}
    assert sent == before
    assert "Adding 0 of" in page_of_person(service, "9", "student").text


def test_back_and_send_doubles_nothing_and_ticks_nobody_new(service, room):
    room.open("follow-up").press("Save limit", days=0)
    draft = room.open("write?concept=poem")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: draft.press("Send", to=[room.ids["8"]]), range(2)))
    room.post(answers(9, POETRY, hours=1))
    again = Page.open(service.http, draft.url)
    assert again.form("Send")[1]["to"] == [str(room.ids["8"])]
    assert "1 had it already" in notice(again.press("Send"))
    assert room.written_to() == "8"

    [(plan,)] = service.sql("SELECT id FROM plans WHERE enrolment_id = :ada", ada=room.ids["7"])
    for _ in range(2):
        room.open(f"students/{room.ids['7']}/plans/{plan}/share").press("Send")
    assert room.written_to() == "78"


def test_the_limit_holds_across_teachers_but_not_for_an_answer(service, room):
    second = room.open("write?concept=poem", teacher="2")
    room.open(f"students/{room.ids['7']}/write").press("Send")
    assert "1 was left out, having been written to lately" in notice(second.press("Send"))
    draft = room.open("send-plans")
    assert "1 student is left out, having been written to lately" in draft.text and "Ada" in draft.text
    assert draft.form("Send")[1]["to"] == [str(room.ids["9"])]

    page_of_person(service, "7", "student").press("Send reply", text="What is a foot?")
    answer = room.open(f"students/{room.ids['7']}/write")
    assert "What is a foot?" in answer.text and answer.press("Send").status == 200
    assert room.written_to() == "778"
    service.sql("UPDATE notes SET created_at = now() - interval '73 hours'")
    assert room.count(drafts.count_plans_to_send) == 2


def test_drafts_keep_to_the_section_and_to_their_size(room, monkeypatch):
    monkeypatch.setattr(drafts, "MAX_RECIPIENTS", 1)
    draft = room.open("send-plans?section=A")
    assert "1 more student waits" in draft.text
    assert draft.press("Send", to=[room.ids["9"]]).status == 404
    draft.press("Send")
    room.open("send-plans?section=A").press("Send")
    assert room.written_to() == "78"
    assert "Nobody has been written to" in room.open("follow-up?section=B").text
    assert "Ada" not in room.open("export/follow-up.csv?section=B").text


def test_a_concept_note_and_getting_in_touch_ask_only_what_can_be_done(service, room):
    service.import_rows("assessments", [{"assessment": k, "closes": "2026-03-03"} for k in ("practice", "1")])
    room.post(answers(7, [(20, True)], hours=24 * 9) + answers(8, [(20, True)], hours=24 * 9))
    assert "1 student is left out, having gone quiet" in room.open("send-plans").text
    assert room.count(drafts.count_to_get_in_touch) == 1
    room.open("get-in-touch").press("Send")
    service.sql("UPDATE plans SET set_aside_until = '2999-01-01' WHERE enrolment_id = :bo", bo=room.ids["8"])
    room.open("write?concept=poem").press("Send")
    (_, ada), (_, bo), (_, quiet) = room.notes()
    assert "1. Poetry: review." in ada and "https://lms.example/poem" in bo and "how you are" in quiet
    assert not any("question" in text for text in (ada, bo, quiet))
    assert [plan["student"] for plan in service.items("plans") if plan["sent"]] == ["7"]


def test_templates_are_shared_and_can_be_deleted(room):
    draft = room.open("send-plans")
    for _ in range(2):
        saved = draft.press("Save as template", template_name="Short", text="{first name}: {plan}", to=[])
    assert "to" not in saved.form("Send")[1] and "Templates (1)" in saved.text
    assert "has that name already" in notice(draft.press("Save as template", template_name="Short"))
    used = room.open(f"students/{room.ids['7']}/write", teacher="2").press("Use: Short")
    assert used.soup.textarea.text == "{first name}: {plan}"
    assert "no plan for Ada Lovelace" in notice(used.press("Send"))
    assert "Templates (0)" in used.press("Delete: Short").text
    assert "has been deleted" in notice(saved.press("Use: Short"))


def test_the_text_outlives_a_recipient_who_leaves_and_a_link_that_expires(service, room):
    everyone, one = room.open("send-plans"), room.open(f"students/{room.ids['7']}/write")
    service.import_rows("roster", [{"student": 7, "left": "2026-03-03"}])
    assert one.press("Send", text="My words").soup.textarea.text == "My words"
    assert "1 is no longer your student" in notice(everyone.press("Send"))
    service.sql("UPDATE page_links SET expires_at = now()")
    assert everyone.press("Send", text="My words").soup.textarea.text == "My words"
    assert room.written_to() == "89"


def test_a_note_fits_the_inbox_and_a_refusal_is_not_called_sent(service, room, lms):
    lms.add_messenger()
    service.sql("UPDATE concepts SET url = url || repeat('x', 2000) WHERE key = 'poem'")
    draft = room.open("send-plans")
    assert "Shorten the note for Ada" in notice(draft.press("Send", text="<" * 1100))
    assert not any(plan["sent"] for plan in service.items("plans"))
    lms.mishaps = [[{"msgid": -1, "errormessage": "Blocked"}]] * 2
    sent = draft.press("Send")
    assert notice(sent).endswith("3 inbox messages are on their way.") and "Sent." not in sent.text
    service.settle()
    told = notice(Page.open(service.http, sent.url))
    assert told.endswith("2 inbox messages were not delivered.") and "Sent." not in told
    assert room.count(count_undelivered) == 2

    page = room.open("follow-up")
    assert "Blocked" in page.text and notice(page.press("Dismiss: ")) == "1 note is dismissed."
    assert notice(page.press("Try again")) == "1 note will be tried again."
    service.settle()
    assert (room.count(count_undelivered), len(lms.messages)) == (0, 2)
    assert sorted(item["inbox"] for item in service.items("follow-up")) == ["dismissed", "sent", "sent"]


def test_follow_up_says_who_opened_practised_finished_and_came_back(service, room):
    room.open("send-plans").press("Send")
    plans, soon = asked(service), datetime.now(UTC) + timedelta(minutes=1)
    page_of_person(service, "7", "student")
    tries = [(7, each, True) for each in plans["7"][0]] + [(8, plans["8"][0][0], False), (9, 20, True)]
    room.post([moodle.answered("2", *each, soon + timedelta(minutes=n)) for n, each in enumerate(tries)])

    page = room.open("follow-up")
    assert [each.text for each in page.soup.select(".counts dd")] == ["1 of 3", "2 of 3", "1 of 3", "3 of 3"]
    idle = page.follow("Each student's own plan").follow("Not practised")
    assert "Student 9" in idle.text and "Ada" not in idle.text
    items = service.items("follow-up", limit=2)
    assert [(bool(i["opened"]), i["practised"], bool(i["finished"])) for i in items] == [
        (True, True, True),
        (False, True, False),
        (False, False, False),
    ]
    assert page.follow("Download all notes").text.count("\n") == 4


def test_private_notes_stay_with_teachers_and_go_with_the_student(service, room):
    ada = room.open(f"students/{room.ids['7']}")
    for _ in range(2):
        kept = ada.press("Keep note", text="<b>Carer</b>")
    assert kept.soup.select("#private-notes .letter")[0].text == "<b>Carer</b>"
    assert "Carer" not in page_of_person(service, "7", "student").response.text
    url, _fields = kept.form("Remove")
    assert service.http.post(url.replace(room.homes["1"], room.homes["2"])).status_code == 400
    assert service.http.post(f"{url}?section=B").status_code == 404
    student = "--source", "lms", "--student", "7"
    assert len(service.run("privacy", "export", *student)["private_notes"]) == 1
    assert "Carer" not in kept.press("Remove").text

    recorded = ada.press("Record referral", text="Money worries")
    assert "only recorded here" in notice(recorded) and service.items("referrals")[0]["delivery"] == "none"
    ada.press("Keep note", text="Again")
    service.run("privacy", "erase", *student, "--yes")
    assert service.sql("SELECT id FROM private_notes UNION ALL SELECT id FROM referrals") == []


def test_a_referral_reaches_the_webhook_and_is_closed_with_an_outcome(service, room, lms):
    lms.add_webhook()
    ada = room.open(f"students/{room.ids['7']}")
    for _ in range(2):
        referred = ada.press("Refer", text="=Money worries")
    assert "On its way" in referred.text
    assert "Another reason" in ada.press("Refer", text="Another reason").soup.textarea.text
    service.settle()
    assert "Passed to your institution" in room.open("follow-up", teacher="2").text
    closed = referred.press("Close referral", outcome="declined").press("Open it again")
    closed = closed.press("Close referral", outcome="supported", text="Bursary")
    assert "They got support" in closed.text
    service.settle()
    events = [json.loads(body) for body, _headers in lms.webhooks]
    assert [(e["type"], e["data"]["student"], e["data"]["outcome"]) for e in events] == [
        ("referral.created", "7", None),
        ("referral.closed", "7", "declined"),
        ("referral.reopened", "7", None),
        ("referral.closed", "7", "supported"),
    ]
    [item] = service.items("referrals", student="7")
    assert (item["teacher"], item["comment"], item["delivery"]) == ("Tess", "Bursary", "sent")
    assert "'=Money worries" in room.open("export/referrals.csv").text


def test_a_student_who_is_added_by_search_gets_their_own_plan(service, room):
    [(plan,)] = service.sql("SELECT id FROM plans WHERE enrolment_id = :ada", ada=room.ids["7"])
    found = room.open(f"students/{room.ids['7']}/plans/{plan}/share").press("Update preview", search="BROWN")
    found.press("Send", to=[box["value"] for box in found.soup.select("input[name=to]")])
    assert [plan["student"] for plan in service.items("plans") if plan["sent"]] == ["7", "8"]
