"""A student's page lists what to do, ticks it off, and says when it is finished."""

import pytest

from services.core.errors import InputError, NotFoundError
from tests.support.learning import COURSE
from tests.support.pages import Page, page_of_person


def test_a_sent_plan_is_ticked_off_and_stays_as_finished(room):
    assert "Nothing yet" in room.own_page().text
    first, *rest = questions = room.send()["steps"][0]["questions"]
    assert room.plans()[0]["seen"] is None
    page = room.own_page()
    assert room.plans()[0]["seen"] is not None
    for words in (
        f"0 of {len(questions)} done",
        "In Practice quiz",
        f"Which line scans in {first}?",
        "Have a go",
    ):
        assert words in page.text
    assert f"Next, in Practice quiz: Which line scans in {first}?" in page.text and "%" not in page.text
    links = {page.find("a", f"Which line scans in {each}?")["href"] for each in questions}
    assert links == {"https://lms.example/practice"}
    assert "Verse" not in page.text  # a question's name is for teachers
    assert page.find("a", "Read about Poetry")["href"] == "https://lms.example/poem"

    room.answer([(first, True)])
    page = room.own_page()
    assert f"1 of {len(questions)} done" in page.text and len(page.soup.select(".tick.done")) == 1
    room.answer([(each, True) for each in rest])
    assert "You finished this plan" in room.own_page().text
    room.service.sql("UPDATE plans SET closed_at = closed_at - interval '15 days'")
    assert "You finished this plan" not in room.own_page().text


def test_a_closed_question_is_not_named_and_a_review_is_ticked_by_hand(room):
    questions = room.send()["steps"][0]["questions"]
    room.close_quizzes()
    page = room.own_page()
    assert f"{len(questions)} questions have closed" in page.text and "Next" not in page.text
    assert not any(f"scans in {each}" in page.text for each in questions)

    room.send("Go over it instead.")
    page = room.own_page()
    assert len(page.soup.select(".plan")) == 1 and "a plan that has ended" in page.text
    assert "scans in 40" in page.text and "scans in 41" in page.text
    assert "1 of 1 done" in page.press("I've gone over this").text
    assert "0 of 1 done" in page.press("I've gone over this").press("Undo").text
    ticked = page.press("I've gone over this")
    room.service.settle()
    assert room.states() == ["replaced", "achieved"]
    assert "You finished this plan" in page.press("I've gone over this").text
    assert "That plan has ended" in ticked.press("Undo").text


def test_polling_shows_a_change_but_no_unsent_plan_and_is_not_audited(room):
    page = room.own_page()

    def version():
        return room.service.http.get(f"{page.url}version").json()["version"]

    entries = room.service.sql("SELECT count(*) FROM audit_log")
    assert version() == page.soup.select_one("#live")["data-version"]
    room.answer([(42, False)])
    assert version() == page.soup.select_one("#live")["data-version"]
    assert room.service.sql("SELECT count(*) FROM audit_log") == entries
    room.send()
    assert version() != page.soup.select_one("#live")["data-version"]


def test_a_link_is_made_only_for_a_student(room):
    room.send()
    assert "Poetry" in room.own_page("ada@example.edu").text and "Poetry" not in room.own_page(8).text
    for unknown in ("99", ""):
        with pytest.raises(NotFoundError, match="Nobody has the id"):
            room.service.run("link", *COURSE, "--student", unknown)
    with pytest.raises(InputError, match="teacher"):
        room.service.run("link", *COURSE, "--student", "1")


def test_staff_and_those_who_have_left_are_told_why_there_is_nothing(room):
    room.send()
    url = room.own_page().url
    room.service.import_rows("roster", [{"student": 7, "left": "2026-04-01"}])
    for page in (Page.open(room.service.http, url), page_of_person(room.service, "1", "student")):
        assert page.status == 200 and "not listed as a student" in page.text and "Poetry" not in page.text
