"""A teacher's edits to assessments."""

from datetime import UTC, datetime, timedelta

import pytest

from services.local import moodle
from tests.support.inbound import at, deliver
from tests.support.pages import teacher_page, upload

ADDRESS = f"{moodle.SITE}/mod/quiz/view.php?id=9"


@pytest.fixture
def setup(service):
    """A student has failed Quiz 1, in a course with no map."""
    service.source = service.add_source()
    statements = [moodle.answered(2, 7, q, False, at(q), text=f"What is {q} <b doubled?") for q in range(4)]
    deliver(service, service.source, statements)
    service.settle()
    return teacher_page(service).follow("Set-up")


def addresses_set(service):
    service.settle()
    return {each["url"] for plan in service.items("plans") for each in plan["steps"][-1]["practice"]}


def test_a_teacher_closes_a_test_and_offers_a_practice_quiz(service, setup):
    page = setup.follow("Assessments")
    assert "Can be practised now" in page.text and "4 questions" in page.text
    page = page.follow("Edit").press("Save", closes_at="2025-03-04T10:00")
    assert "Saved “Quiz 1”: when it closes." in page.text
    assert "It has closed." in page.text and "4 Mar 2025, 10:00" in page.text
    assert addresses_set(service) == set()

    page = page.follow("Add a practice quiz").press("Save", name="Practice", url=ADDRESS)
    assert "No questions are known in it" in page.text
    page.follow("Place some").press("Place in it", assessment="9", scope="found")
    assert addresses_set(service) == {ADDRESS}

    setup.follow("Questions").press("Take out of it", assessment="9", scope="found")
    assert addresses_set(service) == set()
    assert "Removed “Practice”." in setup.follow("Assessments").follow("Edit", 1).press("Remove it").text
    assert "Practice" not in setup.follow("Assessments").text


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"url": "javascript:alert(1)"}, "starts with https://"),
        ({"url": ""}, "Give its address"),
        ({"key": "1"}, "“Quiz 1” already has the id 1"),
        ({"attempts": "two"}, "Enter a whole number"),
        ({"due_at": "0025-03-04T10:00"}, "The year must lie between"),
        ({"opens_at": "2025-03-04T10:00", "closes_at": "2025-03-04T09:00"}, "cannot close before it opens"),
    ],
)
def test_a_mistake_is_named_and_what_was_typed_stays(service, setup, typed, cause):
    typed = {"name": "Mine", "url": ADDRESS, "visible": "hidden"} | typed
    page = setup.follow("Assessments").follow("Add a practice quiz").press("Save", **typed)
    assert page.status == 400 and cause in page.soup.select_one("label:has([aria-invalid]) .fault").text
    assert {name: page.form("Save")[1][name][0] for name in typed} == typed
    assert service.sql("SELECT key FROM assessments") == [("1",)]


def test_saving_an_untouched_form_changes_nothing(service, setup):
    upload(setup, "assessments", "assessment,closes,attempts\n1,2025-03-04,2")
    before = service.sql("SELECT * FROM assessments")
    assert "Nothing was changed" in setup.follow("Assessments").follow("Edit").press("Save").text
    assert service.sql("SELECT * FROM assessments") == before and "23, 59, 59" in str(before)


def test_two_teachers_who_edit_one_assessment_keep_both_edits(service, setup):
    mine, theirs = (setup.follow("Assessments").follow("Edit") for _ in range(2))
    theirs.press("Save", attempts="3")
    assert "Saved “Quiz 1”: its name." in mine.press("Save", name="Doubling").text
    assert service.sql("SELECT name, attempts FROM assessments") == [("Doubling", 3)]


def test_a_question_taken_out_stays_out_until_it_is_answered_there_again(service, setup):
    questions = setup.follow("Questions")
    refused = questions.press("Take out of it", question="2")
    assert "Choose an assessment" in refused.text and refused.form("Place in it")[1]["question"] == ["2"]
    questions.press("Take out of it", assessment="1", scope="found")
    service.run("replay")
    service.settle()
    assert service.sql("SELECT question FROM quiz_questions") == []
    assert [url for url, page in teacher_page(service).crawl().items() if page.status != 200] == []
    deliver(
        service, service.source, moodle.answered(2, 7, 2, False, datetime.now(UTC) + timedelta(minutes=1))
    )
    assert service.sql("SELECT question FROM quiz_questions") == [("2",)]


def test_questions_are_found_by_their_text(service, setup):
    found = service.http.get(setup.follow("Questions").url, params={"search": "IS 3"}).text
    assert "What is 3 &lt;b doubled?" in found and "What is 2" not in found
