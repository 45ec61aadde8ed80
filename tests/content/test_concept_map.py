"""Whose word on a question's concept stands, and what a teacher can do on the screen of concepts."""

import pytest

from services.core.concept_map import Origin
from services.core.errors import InputError
from services.core.uploads import Named, Upload
from services.flows.content.syllabus_edits import save_syllabus
from services.flows.course_settings import get_course
from services.flows.transaction import transaction
from tests.support.concept_map import concepts_of, concepts_page, material, retype, suggest, tick
from tests.support.course import START, answers, set_up
from tests.support.inbound import deliver, history, outcome_result, syllabus
from tests.support.learning import Classroom


@pytest.fixture
def bare(service):
    """Questions 1 to 4 are in the quiz "Week 1" and have no concept."""
    service.add_source()
    service.import_rows("assessments", [{"assessment": "w1", "name": "Week 1"}])
    service.import_rows("questions", [{"question": number, "assessment": "w1"} for number in (1, 2, 3, 4)])


@pytest.fixture
def page(service):
    service.add_source()
    set_up(service)
    return concepts_page(service)


def test_a_concept_is_the_teachers_the_lmss_a_suggested_one_or_the_quiz(service, bare):
    service.import_rows("questions", [{"question": 1, "concept": "Mine"}])
    categories = Upload(0, concepts=[Named("c", "Category")], question_map=[("1", "c"), ("2", "c")])
    with transaction() as db:
        save_syllabus(db, get_course("lms", "2"), categories, origin=Origin.LMS)
    suggest({"Guess": [1, 2, 3]})
    rows = [{"student": 7, "question": number, "correct": 0, "time": START} for number in range(1, 6)]
    service.import_rows("answers", rows)
    assert concepts_of(service) == {
        "1": "Mine",
        "2": "Category",
        "3": "Guess?",
        "4": "Week 1",
        "5": "Other questions",
    }
    counted = [concepts for _, concepts, _ in history(service, "7")]
    assert counted == [("Mine",), ("c",), ("suggested:Guess",), ("quiz:w1",), ("quiz:",)]


def test_what_a_teacher_does_with_suggestions_outlasts_later_ones_and_uploads(service, bare):
    suggest({"A": [1, 2], "B": [3], "C": [4]}, material={"suggested:C": "https://lms.example/c"})
    page = retype(concepts_page(service), "name", A="Joins")
    assert "“A” is renamed “Joins”." in page.text
    page = page.press("Move", question=tick(page, 2), move_to="keys")
    assert "Moved 1 question to “keys”." in page.text
    page = page.press("Delete…", concept=["suggested:B"]).press("Delete")
    assert concepts_of(service) == {"1": "Joins", "2": "keys", "3": "Week 1", "4": "C?"}
    assert "suggestions for 1 concept and 1 question." in page.press("Accept all").text
    assert "Nothing was changed" in page.press("Accept all").text

    suggest({"A": [4], "Other": [1, 2, 3]}, material={"suggested:C": "https://lms.example/other"})
    service.import_rows("questions", [{"question": number, "concept": "File"} for number in (1, 2, 4)])
    assert concepts_of(service) == {"1": "Joins", "2": "keys", "3": "Week 1", "4": "C"}
    assert material()["C"] == "https://lms.example/c"
    page.follow("Questions").press("Undo what was set by hand", question=["2"])
    assert concepts_of(service)["2"] == "File"


def test_concepts_with_one_name_are_one_or_are_told_apart(service, bare):
    suggest({"Week 1": [1], "joins": [2]})
    service.import_rows("concepts", [{"concept": "j", "name": "Joins"}])
    service.import_rows("questions", [{"question": 3, "concept": "JOINS"}])
    assert concepts_of(service) == {
        "1": "Week 1?",
        "2": "Joins?",
        "3": "Joins",
        "4": "Week 1 (other questions)",
    }
    retype(concepts_page(service), "name", Joins="Joining")
    assert [concepts_of(service)[key] for key in "23"] == ["Joining?", "Joining"]
    service.import_rows("concepts", [{"concept": key, "name": "Easy"} for key in ("a", "b")])
    assert material().keys() >= {"Easy (a)", "Easy (b)"}


def test_a_refused_form_keeps_what_was_typed_and_saves_nothing(page):
    refused = page.press(
        "Save names", name=["Sums", "poetry", "Poetry", "Powers"], url=page.form("Save names")[1]["url"]
    )
    assert (
        refused.status == 400
        and "Another concept is called “poetry”" in refused.soup.find(id="fault-name.1").text
    )
    assert refused.form("Save names")[1]["name"][:2] == ["Sums", "poetry"]
    refused = retype(page, "url", Powers="https://lms.example/a b")
    assert "has no spaces" in refused.soup.find(id="fault-url.3").text
    assert "Tick the questions" in page.press("Move", move_to="New").soup.find(id="fault-move_to").text
    assert sorted(material()) == ["Adding", "Multiplying", "Poetry", "Powers"]
    assert "Nothing was changed" in page.press("Save names").text

    asked = retype(page, "name", Adding="Poetry").press("Merge…", concept=["add", "poem"])
    assert "Merged “Adding” into “Poetry”." in asked.press("Merge").text


def test_two_teachers_keep_both_their_edits_and_an_upload_wipes_neither(service, page):
    retype(page, "name", Adding="Sums")
    assert "Saved the material of 1 concept." in retype(page, "url", Poetry="").text
    clash = retype(page, "name", Adding="Plus")
    assert clash.status == 400 and "changed to “Sums” while you were editing" in clash.text
    clash.press("Save names")
    page.press("Save link", kind="none", **{"from": "mul", "to": "add"})
    set_up(service)
    assert (material()["Plus"], material()["Poetry"]) == ("https://lms.example/add", None)
    assert [link[:2] for link in syllabus().links] == [("mul", "pow")]


def test_a_loop_of_prerequisites_is_refused_and_named(service, page):
    loop = "Powers → Adding → Multiplying → Powers"
    refused = page.press("Save link", **{"from": "pow", "to": "add"})
    assert refused.status == 400 and loop in refused.soup.find(id="fault-to").text
    with pytest.raises(InputError, match=loop):
        service.import_rows("links", [{"from": "pow", "to": "add"}, {"from": "new", "to": "add"}])
    assert "a loop of prerequisites" in page.press("Merge…", concept=["add", "pow"]).press("Merge").text
    assert (len(syllabus().links), len(syllabus().concepts)) == (2, 4)
    assert "Nothing was changed" in page.press("Save link", **{"from": "add", "to": "mul"}).text


def test_a_merge_takes_questions_and_links_along_and_can_be_undone(service, page):
    before = syllabus()
    merged = page.press("Merge…", concept=["pow", "mul"]).press("Merge", name="Times")
    assert "Merged “Powers” into “Times”." in merged.text
    set_up(service)
    assert [concepts_of(service)[key] for key in ("20", "30")] == ["Times", "Times"]
    assert [link[:2] for link in syllabus().links] == [("add", "mul")]
    assert "Restored “Powers”." in merged.press("Restore").text
    assert syllabus() == before


def test_results_for_an_outcome_follow_its_merge_and_survive_its_deletion(service):
    deliver(service, service.add_source(kind="canvas"), outcome_result(0, False))
    service.import_rows("concepts", [{"concept": "cells"}])
    page = concepts_page(service).press("Merge…", concept=["30"]).press("Merge", name="cells")
    assert history(service, "uuid-ann") == [(None, ("cells",), False)]
    page.press("Delete…", concept=["cells"]).press("Delete")
    [(_, [stand_in], _)] = history(service, "uuid-ann")
    assert stand_in.startswith("quiz:")


@pytest.mark.parametrize("change", ["Merge", "Delete"])
def test_a_sent_plan_survives_its_concept(service, change):
    room = Classroom(service)
    sent = room.send()
    concepts_page(service).press(f"{change}…", concept=["poem"]).press(change, name="Adding")
    service.settle()
    kept, *others = sorted(room.plans(), key=lambda plan: plan["id"])
    assert (kept["id"], kept["target_name"]) == (sent["id"], "Poetry")
    assert [step | {"practice": ()} for step in kept["steps"]] == [sent["steps"][0] | {"practice": ()}]
    assert [plan["sent"] for plan in others] == [None]
    first, *rest = sent["steps"][0]["questions"]
    # After a merge, a right answer on the concept that it joined is a tick too.
    room.answer([(question, True) for question in (10 if change == "Merge" else first, *rest)])
    assert room.states()[0] == "achieved"


def test_suggestions_leave_the_concepts_of_a_sent_plan_alone(service):
    room = Classroom(service)
    service.post(room.source, answers(8, [(90, False), (91, False)]))
    service.settle()
    suggest({"Rhyme": [90, 91]})
    service.settle()
    service.run("configure", "--source", "lms", "--course", "2", "--self-service", "on")
    assert "Rhyme" in room.own_page(8).text
    suggest({"Metre": [90, 91]})
    assert concepts_of(service)["90"] == "Rhyme?"


def test_a_model_is_due_for_training_once_many_questions_have_new_concepts(service, page):
    service.sql("UPDATE curricula SET answers_at_training = 500")
    for questions, answers_at_training in (([10], 500), ([11, 12, 13], 0)):
        service.import_rows("questions", [{"question": each, "concept": "new"} for each in questions])
        assert service.sql("SELECT answers_at_training FROM curricula") == [(answers_at_training,)]
