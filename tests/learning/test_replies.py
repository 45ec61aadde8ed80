"""A student says that they are stuck, or replies to a note, and the teacher sees it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from services.flows.transaction import transaction
from services.store.upkeep import retention
from tests.support.pages import Page

STUDENT = "--source", "lms", "--student", "7"


def stored(room):
    return [text for (text,) in room.service.sql("SELECT text FROM replies ORDER BY id")]


def test_stuck_reaches_today_once_and_can_be_taken_back(room):
    room.send()
    page = room.own_page()
    with ThreadPoolExecutor(4) as pool:
        *_, after = pool.map(lambda _: page.press("Tell my teacher", text="<b>Metre</b>?"), range(4))
    assert stored(room) == ["<b>Metre</b>?"] and "you are stuck on Poetry" in after.text
    for seen in (room.today(), room.today().follow("Ada")):
        assert "Ada says “I'm stuck” on the plan for Poetry" in seen.text and "<b>Metre</b>?" in seen.text
    for _ in range(2):
        assert "Your message is deleted" in after.press("Take it back").text
    assert stored(room) == [] and "I'm stuck" not in room.today().text


def test_the_teacher_marks_it_as_dealt_with_or_writes_back(room):
    room.send()
    room.own_page().press("Tell my teacher")
    assert "waits for you" not in room.today().press("Mark as dealt with").text
    assert "Your teacher has read this" in room.own_page().text
    room.today().follow("Students").follow("Ada").press("Put back on Today")

    draft = room.today().follow("Write back")
    everyone = [box["value"] for box in draft.soup.select("input[name=to]")]
    assert "waits for you" in draft.press("Send", to=everyone).text
    assert "waits for you" not in room.today().follow("Write back").press("Send", text="Come by.").text
    page = room.own_page()
    assert "has written to you since" in page.text and "Come by." in page.text
    page.press("Send reply", -1, text="Thanks, I will.")
    assert "Ada replied to" in room.today().text and "Thanks, I will." in room.today().text


def test_a_refused_message_is_explained_and_its_words_are_not_lost(room):
    room.send()
    page = room.own_page()
    assert "Write your reply first" in page.press("Send reply", text=" ").text
    refused = {"at most 1,000": page.press("Send reply", text="Mine" * 251)}
    for number in range(5):
        page.press("Send reply", text=str(number))
    refused["5 messages waiting"] = page.press("Tell my teacher", text="Mine")
    room.service.sql("UPDATE page_links SET expires_at = now()")
    refused["has expired"] = page.press("Send reply", text="Mine")
    for reason, error in refused.items():
        assert reason in error.text and error.soup.textarea.get_text().startswith("Mine")
    assert stored(room) == list("01234")
    assert "Mine" not in page.press("Send reply", text="Mine", headers={"Sec-Fetch-Site": "cross-site"}).text


def test_the_sender_gets_one_inbox_message_with_no_name_or_secret(room, lms):
    lms.add_messenger()
    room.send()
    room.own_page().press("Tell my teacher", text="Help").press("Send reply", text="Please")
    room.service.settle()
    [message] = [each for each in lms.messages if each["to"] == "1"]
    assert "A student has replied" in message["text"] and lms.url in message["text"]
    assert not any(word in message["text"] for word in ("Ada", "Help", "/teach/"))


def test_another_students_link_changes_nothing(room):
    room.close_quizzes()
    room.send()
    ada, bo = room.own_page().press("Tell my teacher", text="Mine"), room.own_page(8)
    own_root = ada.url.partition("#")[0]
    for button in ("I've gone over this", "Tell my teacher", "Send reply", "Take it back"):
        url, fields = ada.form(button)
        assert url.startswith(own_root)
        sent = room.service.http.post(url.replace(own_root, bo.url), data=fields | {"text": "Bo's"})
        assert sent.status_code == (303 if button == "Take it back" else 404)
    bo.follow("opt out").press("Yes, opt out")
    assert Page.open(room.service.http, ada.url).text == ada.text


def test_replies_are_merged_exported_and_erased(room):
    room.send()
    room.own_page().press("Send reply", text="Mine")
    room.answer([(40, False), (41, False), (42, False)], student=70)
    room.service.import_rows("roster", [{"student": 7, "alias": 70}])
    room.service.settle()
    page = room.own_page()
    assert "You replied" in page.text and "Poetry 0 of" in page.text
    assert [row["text"] for row in room.service.run("privacy", "export", *STUDENT)["replies"]] == ["Mine"]
    room.service.run("privacy", "erase", *STUDENT, "--yes")
    assert stored(room) == []


def test_replies_go_with_their_course(room):
    room.send()
    room.own_page().press("Tell my teacher")
    room.service.import_rows("course", [{"start": "2026-03-01", "end": "2026-03-20"}])
    with transaction() as db:
        [course] = retention.expired_courses(db, timedelta(days=1))
        retention.forget_people(db, course)
    assert stored(room) == []
