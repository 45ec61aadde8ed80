"""Suggestions from texts, with no service and no model."""

from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.concepts.suggesting import suggest
from services.core.course_texts import CourseTexts, Exposure, QuestionText, Topic
from tests.support.texts import TEMPLATES, bank, question_rows

QUESTIONS = tuple(QuestionText(row["question"], row["text"], "quiz", "Quiz 1") for row in question_rows())


def keys(first):
    return {str(first + number) for number in range(6)}


def by_name(questions, **others):
    found, members = suggest(CourseTexts(tuple(questions), **others), None), defaultdict(set)
    for question, concepts in found.concepts_of.items():
        members[found.names.get(concepts[0], concepts[0]) if concepts else None].add(question)
    return dict(members)


@pytest.mark.parametrize("language", TEMPLATES)
def test_questions_are_grouped_and_named_in_their_own_language(language):
    topics = bank(language)
    groups = by_name(QuestionText(text, text, "quiz") for texts in topics.values() for text in texts)
    assert sorted(map(sorted, groups.values())) == sorted(map(sorted, topics.values()))
    for name, texts in groups.items():
        assert all(name.lower() in text.lower() for text in texts)
        assert 1 < len(name) < min(map(len, texts)) - 4


def test_names_have_no_formulas_and_differ():
    patterns = [r"\sqrt{{{}x}}", r"\frac{{{}}}{{y}}+\frac{{1}}{{2}}", r"x^2+{}x+4"]
    texts = [f"Simplify: $${pattern.format(number)}$$" for pattern in patterns for number in range(2, 9)]
    assert set(by_name(QuestionText(text, text) for text in texts)) == {
        "Simplify: square roots",
        "Simplify: fractions",
        "Simplify: polynomials",
    }


def test_a_quiz_on_one_topic_keeps_the_name_that_its_teacher_gave_it():
    texts = ["Where does photosynthesis take place?"] * 3
    questions = (
        QuestionText(str(key), text, "1", "Week 2: Photosynthesis") for key, text in enumerate(texts)
    )
    assert list(by_name(questions)) == ["Week 2: Photosynthesis"]


def test_a_final_exam_joins_the_groups_of_the_quizzes():
    questions = [replace(each, quiz="exam" if each.key[1] == "5" else each.key[0]) for each in QUESTIONS]
    assert sorted(by_name(questions).values(), key=min) == [keys(10), keys(20), keys(30)]


def test_listed_concepts_take_their_questions_and_the_rest_are_grouped():
    listed = (
        Topic("photo", "Photosynthesis"),
        Topic("mit", "Mitosis", "Cell division: chromosomes separate"),
    )
    groups = by_name(QUESTIONS, listed=(*listed, Topic("war", "The French Revolution")))
    assert (groups.pop("photo"), groups.pop("mit")) == (keys(10), keys(20))
    assert list(groups.values()) == [keys(30)]


def test_one_mapped_question_brings_its_likes():
    mapped = replace(QUESTIONS[0], concepts=("k1",), is_settled=True)
    groups = by_name([mapped, *QUESTIONS[1:]], listed=(Topic("k1", "Unit A"),))
    assert groups.pop("k1") == keys(10) - {"10"}
    assert sorted(groups.values(), key=min) == [keys(20), keys(30)]


def test_hidden_texts_never_name_a_group():
    secret = [
        QuestionText(
            f"x{number}", f"{each.text} Explain the zeaxanthin cycle.", "exam", "Exam", Exposure.HIDDEN
        )
        for number, each in enumerate(QUESTIONS[:6] * 3)
    ]
    hidden = [replace(each, exposure=Exposure.HIDDEN) if each.key in keys(30) else each for each in QUESTIONS]
    groups = by_name([*hidden, *secret])
    assert keys(30) <= groups.pop(None)
    assert len(groups) == 2
    assert not any(word in name.lower() for name in groups for word in ("zeaxanthin", "selection", "exam"))


def test_a_concept_gets_the_page_that_teaches_it_or_none():
    pages = (
        Topic("/rules", "Course rules", "Deadlines, marks and office hours."),
        Topic("/light", "Lecture 2", "Photosynthesis turns sunlight into sugar."),
        Topic("/cells", "Cell division"),
    )
    found = suggest(CourseTexts(QUESTIONS, pages=pages), None)
    page_of = {question: found.material.get(concept) for question, (concept,) in found.concepts_of.items()}
    assert (page_of["10"], page_of["20"], page_of["30"]) == ("/light", "/cells", None)


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "?", "1+1", "Why?", "$$x$$"]) | st.text(), st.sampled_from("ab"))
    ),
    st.text(),
)
def test_any_texts_get_an_answer_for_each_question(texts, name):
    questions = tuple(QuestionText(str(key), text, quiz, quiz) for key, (text, quiz) in enumerate(texts))
    found = suggest(CourseTexts(questions, listed=(Topic("k", name),), pages=(Topic("/", name),)), None)
    assert found.concepts_of.keys() == {each.key for each in questions}
    assert len(set(found.names.values())) == len(found.names)
