"""A sent plan keeps its steps, ticks off as answers arrive, and closes as achieved when it is finished."""

import random

import pytest

from services.core.advice import PlanState
from tests.support.course import QUESTIONS, answers, set_up
from tests.support.pages import Page, teacher_page
from tests.support.pages import preview as preview_file

POETRY = [(40, False), (41, False)]


@pytest.fixture
def play(service):
    """Have a student answer, an hour after the last time."""
    source, hours = service.add_source(), iter(range(1000))
    set_up(service)

    def play(marks, student=7):
        service.post(source, answers(student, marks, hours=next(hours))).raise_for_status()
        service.settle()
        return service.items("plans", student=str(student))

    return play


def preview(service, plan):
    [(enrolment_id,)] = service.sql("SELECT enrolment_id FROM plans WHERE id = :id", id=plan["id"])
    home = teacher_page(service)
    return home.open(service.http, f"{home.url}students/{enrolment_id}/plans/{plan['id']}/share")


def asked(plan):
    return [(step["concept"], step["correct_answers"], step["questions"]) for step in plan["steps"]]


def states(service):
    return dict(service.sql("SELECT id, state FROM plans"))


def test_each_right_answer_is_a_tick_and_the_last_achieves_the_plan(service, play):
    [plan] = play(POETRY)
    assert (plan["sent"], plan["steps"][0]["done"]) == (None, 0)
    preview(service, plan).press("Send")
    *first, last = plan["steps"][0]["questions"]
    for done, question in enumerate(first, 1):
        [now] = play([(question, True)])
        assert (now["id"], asked(now), now["steps"][0]["done"]) == (plan["id"], asked(plan), done)
        assert now["sent"] is not None
    play([(last, True)])
    assert states(service)[plan["id"]] == "achieved"


def test_getting_the_same_question_right_again_is_no_tick(service, play):
    [plan] = play([(45, True), *POETRY, (42, False)])
    preview(service, plan).press("Send")
    question = plan["steps"][0]["questions"][0]
    assert play([(45, True), (question, True), (question, True)])[0]["steps"][0]["done"] == 1


def test_a_different_ask_is_a_new_plan_that_replaces_the_old_when_it_is_sent(service, play):
    [plan] = play(POETRY)
    preview(service, plan).press("Send")
    kept, new = play([(question, False) for question in plan["steps"][0]["questions"]])
    assert (kept["id"], asked(kept)) == (plan["id"], asked(plan))
    assert (new["target"], new["sent"]) == ("poem", None) and asked(new) != asked(plan)
    preview(service, new).press("Send")
    service.settle()
    assert states(service) == {plan["id"]: "replaced", new["id"]: "open"}


def test_what_is_sent_is_what_was_previewed(service, play):
    [plan] = play(POETRY)
    draft = preview(service, plan)
    assert asked(play([(42, False), (43, False)])[0]) != asked(plan)
    draft.press("Send")
    draft.press("Send")
    service.settle()
    assert [asked(each) for each in service.items("plans") if each["sent"]] == [asked(plan)]


def test_a_plan_that_closed_after_its_preview_is_not_sent(service, play):
    [plan] = play(POETRY)
    draft = preview(service, plan)
    play([(question, True) for question in range(40, 46)])
    page = draft.press("Send", text="My own words.")
    assert page.status == 400 and "has closed" in page.text and "My own words." in page.text
    assert service.sql("SELECT count(*) FROM notes") == [(0,)]


def test_every_plan_that_is_followed_exactly_closes_as_achieved(service, play):
    rng, followed = random.Random(0), []
    for student in range(8):
        for plan in play(
            [(row["question"], rng.random() < 0.3) for row in rng.sample(QUESTIONS, 8)], student
        )[:1]:
            preview(service, plan).press("Send")
            for step in plan["steps"]:
                for question in step["questions"]:
                    play([(question, True)], student)
            followed.append(plan["id"])
    assert len(followed) >= 6
    assert {states(service)[plan_id] for plan_id in followed} == {"achieved"}


def undo_preview(service, imported):
    """What the page and the command say before an undo: whether plans may end, and how many."""
    page = Page.open(service.http, f"{teacher_page(service).url}setup/imports/{imported['id']}/undo")
    said = service.run("imports", "undo", imported["id"], "--source", "lms", "--course", "2", "--dry-run")
    count = said.get("given_plans_that_may_end", 0)
    assert ("1 plan that a student has been given may end" in page.text) == (count == 1)
    return page, count


@pytest.mark.parametrize(
    ("placed", "idle", "ends"), [(False, False, False), (True, False, True), (False, True, True)]
)
def test_an_undo_says_beforehand_if_it_ends_a_sent_plan(service, play, placed, idle, ends):
    """It ends if only the file placed its questions in a quiz, or if it has been left for two weeks."""
    questions = range(50, 56) if placed else range(40, 46)
    mapping = [{"question": each, "concept": "verse", "assessment": "practice"} for each in questions]
    imported = service.import_rows("questions", mapping)
    unrelated = service.import_rows("questions", [{"question": 10, "concept": "sums"}])
    [plan] = play([(10, True), *((each, False) for each in questions[:2])])
    preview(service, plan).press("Send")
    if idle:
        service.sql("UPDATE plans SET assigned_at = '2026-02-01'")
    service.settle()
    assert undo_preview(service, unrelated)[1] == 0

    page, count = undo_preview(service, imported)
    page.press("Undo this import")
    service.settle()
    assert (count, states(service)[plan["id"]]) == ((1, PlanState.LAPSED) if ends else (0, "open"))


def test_an_upload_and_a_deletion_say_so_too(service, play):
    [plan] = play(POETRY)
    preview(service, plan).press("Send")
    home, remapping = (
        teacher_page(service),
        "question,concept\n" + "".join(f"{n},verse\n" for n in range(40, 46)),
    )
    assert "may end" not in preview_file(home, "questions", remapping).text
    service.sql("UPDATE plans SET assigned_at = '2026-02-01'")
    assert "1 plan that a student has been given may end" in preview_file(home, "questions", remapping).text

    asked = home.follow("Set-up").follow("Concepts").press("Delete", concept="poem")
    assert "left for two weeks" in asked.text
    asked.press("Delete")
    service.settle()
    assert states(service)[plan["id"]] == PlanState.LAPSED
