"""What events say of assessments and questions."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from services.events.texts import MAX_TEXT_LENGTH, sent_text
from services.files.moodle_quiz import read_question_xml
from services.local import moodle
from tests.support.inbound import at, canvas_event, deliver, envelope, graded


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("<p>x<sup>2</sup>&nbsp;&lt; 4</p><p>Why?</p>", "x^2 < 4 Why?"),
        ("Is a<b and c>d?", "Is a<b and c>d?"),
        (r"A {1:SHORTANSWER:=half\}way#Good} or {:MC:a~=b}, {a} [[2]]", "A ___ or ___, {a} ___"),
        ("Cut short {1:NUMERICAL:=0.3", "Cut short ___"),
        ('<div>Q<div style="display: none"><div>a</div>b</div><!-- c --><script>d</script>?</div>', "Q ?"),
        ("<p><![if x]>Q<![odd</p>", "<[if x]>Q<[odd"),
        ("x" * 5000, "x" * (MAX_TEXT_LENGTH - 1) + "…"),
        ({"en": "a\0b"}, "a b"),
        (["odd"], None),
    ],
    ids=range(9),
)
def test_a_text_is_plain_bounded_and_gives_no_answer(sent, shown):
    assert sent_text(sent) == shown


def test_a_question_bank_gives_texts_without_answers(tmp_path):
    question = """<question type="{0}"><name><text>{0}</text></name>
        <questiontext format="html"><text><![CDATA[<p>The {1} sat.</p>]]></text></questiontext></question>"""
    questions = question.format("cloze", "{1:SA:=cat}") + question.format("gapfill", "[cat]")
    (path := tmp_path / "bank.xml").write_text(f"<quiz>{questions}</quiz>")
    assert read_question_xml(path).question_texts == {"cloze": "The ___ sat.", "gapfill": "The ___ sat."}


def test_moodle_gives_the_address_the_latest_text_and_the_choice_in_words(service):
    source = service.add_source()
    first, later = (
        moodle.answered(2, 7, 5, False, at(minute), quiz=3, text=text, response="26")
        for minute, text in enumerate(["Old?", "New?"])
    )
    later["object"]["definition"]["choices"] = [{"id": "26", "description": {"en": "2/6"}}]
    first["result"]["extensions"] = {"http://learninglocker.net/xapi/cmi/choice/response": "2.6"}
    deliver(service, source, later, first)
    assert service.sql("SELECT url FROM assessments") == [(f"{moodle.SITE}/mod/quiz/view.php?id=3",)]
    assert service.sql("SELECT text FROM questions") == [("New?",)]
    assert service.sql("SELECT response FROM answers ORDER BY occurred_at") == [("2.6",), ("2/6",)]

    service.import_rows("questions", [{"question": 5, "text": "Mine"}])
    service.import_rows("assessments", [{"assessment": 3, "name": "Mine"}])
    deliver(service, source, moodle.answered(2, 7, 5, False, datetime.now(UTC), quiz=3, text="Theirs"))
    assert service.sql("SELECT a.name, q.text FROM assessments a, questions q") == [("Mine", "Mine")]


def assignment(minute, course="2", **body):
    place = {"assignment_id": 4, "context_type": "Course", "context_id": course}
    return canvas_event("assignment_updated", minute, place | body, hostname="canvas.test")


def test_canvas_terms_do_not_depend_on_the_order_of_events(service):
    source = service.add_source(kind="canvas")
    said = [
        (1, {"title": "A", "lock_at": at(50).isoformat(), "workflow_state": "unpublished"}),
        (2, {"title": "B", "unlock_at": at(9).isoformat(), "allowed_attempts": 2}),
        (3, {"lock_at": None, "workflow_state": "published"}),
    ]
    for course, order in enumerate(permutations(said), 1):
        deliver(service, source, *(assignment(minute, course, **body) for minute, body in order))
    terms = service.sql("SELECT name, opens_at, closes_at, attempts, visible FROM assessments")
    assert terms == [("B", at(9), None, 2, True)] * 6
    assert service.sql("SELECT min(url) FROM assessments") == [
        ("https://canvas.test/courses/1/assignments/4",)
    ]


def test_an_import_stands_against_an_earlier_event_but_not_a_later_one(service):
    source = service.add_source(kind="canvas")
    service.import_rows("assessments", [{"assessment": 4, "visible": "no"}])
    soon = (datetime.now(UTC) - at(0)) // timedelta(minutes=1) + 2
    for minute, visible in ((1, False), (soon, True)):
        service.settle()
        deliver(service, source, assignment(minute, workflow_state="published"))
        assert service.sql("SELECT visible FROM assessments") == [(visible,)]
        assert service.sql("SELECT effect, key FROM course_changes") == [("assessment", "4")] * visible


def test_caliper_gives_the_terms_of_an_items_assessment(service):
    source = service.add_source(kind="caliper")
    quiz = {
        "id": "https://lms.test/q",
        "type": "Assessment",
        "maxAttempts": 2,
        "dateToStartOn": at(0).isoformat(),
    }
    item = {"id": "item", "type": "AssessmentItem", "description": "Why?", "isPartOf": quiz, "maxAttempts": 9}
    hidden = {"type": "AssignableEvent", "action": "Deactivated", "actor": "teacher", "object": quiz}
    deliver(
        service, source, envelope(graded(1, 0, item), hidden | {"eventTime": at(2).isoformat(), "group": "2"})
    )
    terms = service.sql("SELECT url, opens_at, attempts, visible FROM assessments")
    assert terms == [("https://lms.test/q", at(0), 2, False)]
    assert service.sql("SELECT text FROM questions") == [("Why?",)]


@pytest.mark.parametrize(
    ("parent", "is_page"),
    [("https://lms.test/quiz/1", True), ("https://lms.test/xapi/quiz/1", False), ("javascript:go()", False)],
)
def test_a_parent_activity_is_an_address_only_if_a_person_could_open_it(service, parent, is_page):
    statement = {
        "actor": {"mbox": "mailto:ann@lms.test"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
        "object": {"id": "urn:question:1"},
        "context": {"contextActivities": {"parent": [{"id": parent}], "grouping": [{"id": "2"}]}},
    }
    deliver(service, service.add_source(kind="xapi"), statement)
    assert service.sql("SELECT url FROM assessments") == [(parent if is_page else None,)]
