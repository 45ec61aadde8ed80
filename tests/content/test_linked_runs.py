"""Linked runs share concepts and links, keep their own addresses, and hear of each other's changes."""

import pytest

from services.flows.course_settings import get_course
from tests.support.concept_map import concepts_of, concepts_page, material, retype, tick
from tests.support.inbound import syllabus
from tests.support.pages import page_of_person, teacher_page

TERMS = {"1": ("2025", "Old joins", ("joins", "keys")), "2": ("2026", "Joins", ("keys", "joins"))}


@pytest.fixture
def terms(service):
    """One teacher's two runs of "Databases", which differ on a name, an address and a link."""
    service.add_source()
    for course, (year, name, (first, second)) in TERMS.items():
        files = {
            "course": {"start": f"{year}-03-02", "end": f"{year}-06-01", "name": "Databases"},
            "roster": {"student": "t", "role": "teacher"},
            "concepts": {"concept": "joins", "name": name, "url": f"https://lms.example/{year}"},
            "links": {"from": first, "to": second},
        }
        for kind, row in files.items():
            service.import_rows(kind, [row], course=course)
    return {course: page_of_person(service, "t", "teacher", course) for course in TERMS}


def link(terms, course="2"):
    return terms[course].follow("Set-up").press("Link the runs").press("Link the runs")


@pytest.mark.parametrize("linked_from", TERMS)
def test_linking_says_what_it_changes_and_keeps_this_terms_word(terms, linked_from):
    asked = terms[linked_from].follow("Set-up").press("Link the runs")
    assert "“Old joins” is renamed “Joins”." in asked.text
    assert (
        material("1")["Old joins"]
        and get_course("lms", "1").curriculum_id != get_course("lms", "2").curriculum_id
    )
    assert "Linked with 1 other run" in asked.press("Link the runs").text
    assert [material(course)["Joins"] for course in TERMS] == [
        f"https://lms.example/{y}" for y in (2025, 2026)
    ]
    assert syllabus().links == (("keys", "joins", "prerequisite"),)


def test_the_picker_tells_two_courses_of_one_name_apart(terms):
    option = terms["2"].follow("Set-up").soup.select_one("select[name=course] option")
    assert option.text == "Databases (id 1), from 2 Mar 2025"


def test_a_tutor_of_some_sections_cannot_link_that_course_from_another(service, terms):
    picker, limited = terms["2"].follow("Set-up"), get_course("lms", "1")
    service.sql("UPDATE enrolments SET own_sections_only = true WHERE course_id = :id", id=limited.id)
    assert picker.press("Link the runs", confirmed="yes").status == 404
    assert get_course("lms", "2").curriculum_id != limited.curriculum_id


def test_two_teachers_keep_both_their_edits_to_the_course(terms):
    first, second = (terms["2"].follow("Set-up") for _ in range(2))
    first.press("Save dates", timezone="Asia/Tokyo").press("Save choices", locked=["forum"])
    assert "2 Mar 2026 to 1 Jul 2026, in Asia/Tokyo" in second.press("Save dates", end="2026-07-01").text
    both = second.press("Save choices", locked=["page"])
    assert list(get_course("lms", "2").locked_levers) == ["forum", "page"]
    both.press("Save choices", locked=["page"])
    assert list(get_course("lms", "2").locked_levers) == ["page"]


def test_a_shared_change_is_announced_before_and_told_afterwards(service, terms):
    link(terms)
    page = concepts_page(service, "1").press("I have read this")
    assert "are shared with Databases (id 2), from 2 Mar 2026" in page.text
    assert "linked run affects" not in teacher_page(service, "1").text
    retype(concepts_page(service), "url", Joins="https://lms.example/own")
    assert "linked run affects" not in teacher_page(service, "1").text

    service.import_rows(
        "concepts", [{"concept": "joins", "name": "Joining", "url": "https://lms.example/new"}]
    )
    told = teacher_page(service, "1").follow("See what changed")
    assert "in Databases (id 2)" in told.text and "“Joins” is renamed “Joining”." in told.text
    assert material("1")["Joining"] == "https://lms.example/2025"


def test_linked_runs_share_the_concepts_of_the_same_question(service, terms):
    old = [
        {"question": 1, "text": "Which rows?", "concept": "joins"},
        {"question": 2, "text": "Why?", "concept": "keys"},
    ]
    service.import_rows("questions", old, course="1")
    service.import_rows(
        "questions", [{"question": 91, "text": "Which rows?"}, {"question": 2, "text": "How?"}]
    )
    link(terms)
    assert concepts_of(service) == {"91": "Joins", "2": "Other questions"}
    page = concepts_page(service, "1")
    page.press("Move", question=tick(page, 1), move_to="keys")
    assert (
        concepts_of(service)["91"] == "keys" and "of 1 shared question change" in concepts_page(service).text
    )


def test_unlinking_leaves_each_run_its_own_word_and_the_names_that_it_uses(service, terms):
    service.import_rows("concepts", [{"concept": "v", "name": "Views"}, {"concept": "unused"}], course="1")
    before = syllabus(course="1")
    setup = link(terms)
    service.import_rows("questions", [{"question": 5, "concept": "v"}])
    asked = setup.press("Unlink this course")
    assert "“unused” is removed." in asked.text and "“Joins” is renamed “Old joins”." in asked.text
    assert "Not linked" in asked.press("Unlink this course").text
    assert "not linked with another run" in asked.press("Unlink this course").text
    assert (syllabus(course="1"), sorted(material())) == (before, ["Joins", "Views", "keys"])
    assert "The two courses are unlinked." in concepts_page(service, "1").text


def test_linking_a_third_run_keeps_the_first_two_linked(service, terms):
    link(terms)
    service.import_rows("roster", [{"student": "t", "role": "teacher"}], course="3")
    page_of_person(service, "t", "teacher", "3")
    assert "Linked with 2 other runs" in link(terms).text


def test_a_repeated_course_file_does_not_link_an_unlinked_run_again(service):
    service.add_source()
    row = {"start": "2026-03-02", "end": "2026-06-01", "curriculum": "db"}
    for course in TERMS:
        service.import_rows("course", [row], course=course)
    teacher_page(service).follow("Set-up").press("Unlink this course").press("Unlink this course")
    service.import_rows("course", [row])
    assert "Not linked" in teacher_page(service).follow("Set-up").text


def test_a_concept_that_both_runs_have_under_one_name_becomes_one_without_a_word(service, terms):
    for course in TERMS:
        service.import_rows("concepts", [{"concept": f"views{course}", "name": "Views"}], course=course)
    asked = terms["2"].follow("Set-up").press("Link the runs")
    assert "Views" not in asked.text
    asked.press("Link the runs")
    assert syllabus(course="1").concepts == ("joins", "keys", "views2")
