"""Suggested concepts and material in the service: when they are made, and what they leave alone."""

from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from services.core.settings import settings
from services.flows.content.hand_edits import MapEditor
from services.flows.course_settings import get_course
from services.flows.transaction import transaction
from services.store import sources
from tests.inbound import test_moodle_plugin as plugin
from tests.support.course import answers
from tests.support.pages import Page
from tests.support.texts import bank, question_rows

COURSE = "--source", "lms", "--course", "2"
PHOTOSYNTHESIS, DIVISION, SELECTION = ({str(first + n) for n in range(6)} for first in (10, 20, 30))


@pytest.fixture
def source(service):
    source = service.add_source()
    service.import_rows("assessments", [{"assessment": "quiz", "name": "Quiz 1", "visible": "yes"}])
    return source


def load(service, rows, kind="questions", course="2"):
    service.import_rows(kind, rows, course=course)
    service.settle()


def groups(service, course="2"):
    found = defaultdict(set)
    for item in service.items("questions", course=course):
        found[", ".join(item["concepts"])].add(item["question"])
    return dict(found)


def name_of(service, question):
    return next(name for name, members in groups(service).items() if question in members)


@contextmanager
def editing(service):
    course = get_course("lms", "2")
    with transaction() as db:
        sources.lock_source(db, course.source_id)
        editor = MapEditor(db, course)
        yield editor
        editor.save()
    service.settle()


def give_plan(service, source, marks):
    service.run("configure", *COURSE, "--self-service", "on")
    service.post(source, answers(7, marks)).raise_for_status()
    service.settle()
    return Page.open(service.http, service.run("link", *COURSE, "--student", 7)["url"])


def test_texts_alone_give_plans_under_suggested_names(service, source):
    load(service, question_rows())
    assert sorted(groups(service).values(), key=min) == [PHOTOSYNTHESIS, DIVISION, SELECTION]
    assert all(item["suggested"] for item in service.items("questions"))
    give_plan(service, source, [(30, False), (31, False)])
    assert [plan["target_name"] for plan in service.items("plans")] == ["Natural selection"]


def test_texts_from_events_are_used_and_a_missing_model_stops_nothing(service, source, monkeypatch, tmp_path):
    monkeypatch.setattr(settings(), "embedding_model", str(tmp_path / "missing"))
    rows = question_rows()
    statements = answers(7, [(int(row["question"]), True) for row in rows])
    for statement, row in zip(statements, rows, strict=True):
        statement["object"].setdefault("definition", {})["description"] = {"en": row["text"]}
    service.post(source, statements).raise_for_status()
    service.settle()
    assert sorted(groups(service).values(), key=min) == [PHOTOSYNTHESIS, DIVISION, SELECTION]


def test_early_questions_are_grouped_again_when_the_rest_arrive(service, source):
    load(service, question_rows()[::6])
    assert len(groups(service)) == 1
    load(service, question_rows())
    assert sorted(groups(service).values(), key=min) == [PHOTOSYNTHESIS, DIVISION, SELECTION]


def test_what_a_student_once_had_keeps_its_name_and_questions(service, source):
    load(service, question_rows(topics=["photosynthesis", "natural selection"])[:-1])
    give_plan(service, source, [(30, False), (31, False)])
    service.sql("UPDATE plans SET state = 'achieved', closed_at = now()")
    load(service, [{"concept": "evolution", "name": "Ancestors and natural selection"}], "concepts")
    load(service, question_rows())
    assert groups(service)["Natural selection"] == SELECTION
    assert DIVISION in groups(service).values()


def test_a_teachers_edits_stand_and_move_nothing_else(service, source):
    load(service, question_rows())
    division, selection = name_of(service, "20"), name_of(service, "30")
    with editing(service) as editor:
        editor.rename(editor.find(name_of(service, "10")), "Light")
        editor.set_concepts("20", [editor.find_or_add("Extras")])
    load(service, [{"question": "16", "text": bank()["photosynthesis"][0] + " Why?", "assessment": "quiz"}])
    assert groups(service) == {
        "Light": PHOTOSYNTHESIS | {"16"},
        "Extras": {"20"},
        division: DIVISION - {"20"},
        selection: SELECTION,
    }


def test_a_list_and_a_few_mapped_questions_replace_suggestions(service, source):
    load(service, question_rows())
    load(service, [{"concept": "m", "name": "Mitosis", "description": "Cell division"}], "concepts")
    load(service, [{"question": "10", "concept": "Unit A"}])
    assert groups(service) == {"Unit A": PHOTOSYNTHESIS, "Mitosis": DIVISION, "Natural selection": SELECTION}


def test_an_exam_names_nothing_until_it_opens(service, source):
    exam = {
        "assessment": "exam",
        "name": "Exam",
        "opens": (datetime.now(UTC) + timedelta(days=9)).isoformat(),
    }
    load(service, [exam], "assessments")
    load(service, question_rows(topics=["photosynthesis"]) + question_rows("exam", ["natural selection"]))
    assert groups(service)["Exam"] == SELECTION
    load(service, [exam | {"opens": "2026-01-01T00:00:00Z"}], "assessments")
    assert groups(service)["Natural selection"] == SELECTION


def test_linked_runs_share_their_suggestions(service, source):
    load(service, question_rows())
    load(service, [row | {"question": f"new{row['question']}"} for row in question_rows()[3:]], course="3")
    for course in "23":
        load(service, [{"start": "2026-01-05", "end": "2026-06-05", "curriculum": "bio"}], "course", course)
    statement = "SELECT DISTINCT concept FROM question_concepts WHERE course_id = :id ORDER BY 1"
    old, new = (service.sql(statement, id=get_course("lms", course).id) for course in "23")
    assert old == new and len(old) == 3
    assert groups(service).keys() == groups(service, "3").keys()


def test_a_student_is_linked_only_to_a_page_that_they_can_open(service):
    source, url = service.add_source(), "https://moodle.example/mod/page/view.php?id=900"
    plugin.send(service, source)
    service.settle()
    plan = service.items("plans", course=plugin.COURSE)[0]
    course, access = plugin.latest("course"), plugin.latest("access", plan["student"])
    page = {"id": 900, "type": "page", "name": plan["target_name"], "url": url, "visible": True}
    page |= {"restricted": False, "graded": False, "text": "All about it."}

    def material_after(event):
        plugin.send(service, source, [event])
        service.settle()
        plans = service.items("plans", course=plugin.COURSE, student=plan["student"])
        return next(each for each in plans if each["target"] == plan["target"])["steps"][-1]["url"]

    course["data"]["modules"].append(page)
    assert material_after(course) == url
    access["data"]["unavailable"].append(900)
    assert material_after(access) is None
    page["visible"], course["version"] = False, course["version"] + 1
    material_after(course)
    assert service.sql("SELECT key FROM concepts WHERE url = :url", url=url) == []


def test_undoing_the_import_of_texts_withdraws_their_suggestions(service, source):
    load(service, [{"question": row["question"], "assessment": "quiz"} for row in question_rows()])
    imported = service.import_rows("questions", question_rows())
    service.settle()
    assert len(groups(service)) == 3
    service.run("imports", "undo", imported["id"], *COURSE)
    service.settle()
    assert list(groups(service)) == ["Quiz 1"]


def test_a_quiz_in_a_students_plan_keeps_its_questions_when_their_texts_arrive(service, source):
    load(service, [{"question": row["question"], "assessment": "1"} for row in question_rows()])
    give_plan(service, source, [(30, False), (31, False)])
    load(service, question_rows("1"))
    assert list(groups(service)) == ["Quiz 1"]
