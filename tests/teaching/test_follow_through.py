"""What a teacher sees of a plan after sending it, and how they take things back."""

import pytest

from tests.support.course import START, answers, set_up
from tests.support.pages import Page, page_of_person, teacher_page


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("services.flows.waiting.WAIT_SECONDS", 0)  # no worker is running


def answer(service, marks, student=7):
    service.post(service.source, answers(student, marks, hours=5)).raise_for_status()
    service.settle()


def sent_plan(service):
    [plan] = [plan for plan in service.items("plans") if plan["sent"]]
    return plan


def concepts_in_plans(service, student):
    service.settle()
    return {step["concept"] for plan in service.items("plans", student=student) for step in plan["steps"]}


def test_follow_up_shows_a_plan_sent_opened_under_way_and_achieved(service, today):
    assert "Not opened yet" in today.follow("Share with student").press("Send").follow("Follow-up").text
    first, *rest = [question for step in sent_plan(service)["steps"] for question in step["questions"]]
    page_of_person(service, "7", "student")
    answer(service, [(first, True)])
    under_way = today.follow("Follow-up").text
    assert "Opened" in under_way and f"1 of {len(rest) + 1} done" in under_way
    answer(service, [(question, True) for question in rest])
    card = today.follow("Follow-up").find("article", "Ada: Powers")
    assert "Achieved on" in card.get_text()


def test_a_plan_that_is_taken_back_can_be_sent_afresh(service, today):
    today.follow("Share with student").press("Send")
    before, ada = sent_plan(service), today.follow("Ada")
    assert "Taken back on" in ada.press("Take this plan back").text
    assert ada.press("Take this plan back").status == 404
    service.settle()
    now = service.items("plans", student="7")[0]
    assert (now["target"], now["sent"]) == (before["target"], None) and now["id"] != before["id"]


def test_a_target_that_is_not_taught_yet_leaves_the_students_plans(service, today):
    today.follow("Share with student").press("Send")
    ada = today.follow("Ada").press("Not taught yet: Powers")
    assert concepts_in_plans(service, "7") == {"mul"}
    assert service.sql("SELECT state FROM plans WHERE target = 'pow'") == [("withdrawn",)]
    ada.press("Allow again")
    assert concepts_in_plans(service, "7") == {"mul", "pow"}


def test_a_concept_can_be_left_out_for_the_whole_class(service, today):
    answer(service, [(20, False), (21, False)], student=9)
    for _ in range(2):
        today.press("for the whole class: Multiplying")
    assert (concepts_in_plans(service, "7"), concepts_in_plans(service, "9")) == ({"pow"}, set())
    assert today.press("for the whole class", concept="nothing").status == 404
    teacher_page(service).press("Allow again: Multiplying")
    assert concepts_in_plans(service, "9") == {"mul"}


def test_today_names_the_concepts_that_lack_practice(service, today):
    assert "lack practice" not in today.text
    closed = [{"assessment": key, "closes": "2026-03-03"} for key in ("practice", "1")]
    service.import_rows("assessments", closed)
    service.settle()
    page = teacher_page(service)
    assert "Powers: 1 student" in page.text.partition("Concepts that lack practice")[2]
    assert "The model cannot say how much a review will add" in page.text
    assert "Mistakes to go over" in page.follow("Ada").text


def test_the_inbox_note_links_to_the_practice_and_to_the_students_own_page(service, today, lms):
    lms.add_messenger()
    today.follow("Share with student").press("Send")
    service.settle()
    [(body,)] = service.sql("SELECT body FROM deliveries")
    assert "Practise in Practice quiz: https://lms.example/practice" in body
    assert "Material: https://lms.example/pow" in body
    assert "Powers" in Page.open(service.http, body.split()[-1]).text


def test_a_note_names_the_quiz_even_when_its_address_is_not_known(service, today):
    service.sql("UPDATE assessments SET url = NULL")
    assert "Practise in Practice quiz." in today.follow("Share with student").text


def test_a_launched_teachers_note_leads_through_the_lms_and_back_to_them(service, lms):
    lms.register()
    set_up(service)
    service.import_rows(
        "answers", [{"student": 7, "question": q, "correct": 0, "time": START} for q in (40, 41)]
    )
    service.settle()
    lms.add_messenger()
    home = Page.open(service.http, lms.launch(user="3").headers["Location"])
    home.follow("Share with student").press("Send")
    [(body,)] = service.sql("SELECT body FROM deliveries")
    assert f"Write to them here: {lms.url}/message/index.php?id=3" in body
    assert "/learn/" not in body and body.split()[-1].startswith(lms.url)
