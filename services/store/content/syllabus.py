"""A course's concepts, links and question map, as the methods and pages read them."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, Row, exists, select, text

from services.core.language import _
from services.core.learning import Link, Syllabus
from services.core.records import Course
from services.store.tables.content import concepts, links, question_concepts, quiz_questions

QUIZ_PREFIX = "quiz:"  # starts the key of a concept that is really a quiz


def quiz_title(key: str, name: str | None) -> str:
    return name or _("Quiz %(id)s", id=key)


def has_question_map(db: Connection, course_id: int) -> bool:
    return bool(db.scalar(select(exists().where(question_concepts.c.course_id == course_id))))


def is_mapped(db: Connection, course_id: int) -> bool:
    """Say whether the course has concepts of its own, rather than quizzes that stand in for them."""
    has_quizzes = db.scalar(select(exists().where(quiz_questions.c.course_id == course_id)))
    return not has_quizzes or has_question_map(db, course_id)


def concept_details(db: Connection, course: Course) -> dict[str, tuple[str | None, str | None]]:
    """The name and URL of each of the course's concepts, with its outcomes and any quizzes that stand in."""
    statement = f"""
        SELECT coalesce(concept, outcome), name FROM assessed_outcomes
        LEFT JOIN outcomes ON source_id = :source AND key = outcome WHERE course_id = :course
        UNION SELECT '{QUIZ_PREFIX}' || quiz, name FROM (
            SELECT quiz FROM quiz_questions WHERE course_id = :course
            UNION SELECT quiz FROM removed_questions WHERE course_id = :course  -- its answers still count
        ) AS quizzes LEFT JOIN assessments ON course_id = :course AND key = quiz WHERE NOT :has_map
    """
    values = {"source": course.source_id, "course": course.id, "has_map": has_question_map(db, course.id)}
    seen = {
        key: quiz_title(key.removeprefix(QUIZ_PREFIX), name) if key.startswith(QUIZ_PREFIX) else name
        for key, name in db.execute(text(statement), values)
    }
    listed = select(concepts.c.key, concepts.c.name, concepts.c.url)
    rows = db.execute(listed.where(concepts.c.curriculum_id == course.curriculum_id))
    return {key: (name, None) for key, name in seen.items()} | {
        key: (name or seen.get(key), url) for key, name, url in rows
    }


def concept_names(db: Connection, course: Course) -> dict[str, str]:
    return {key: name or key for key, (name, _url) in concept_details(db, course).items()}


def load_question_map(db: Connection, course_id: int) -> dict[str, tuple[str, ...]]:
    """Load each mapped question's concepts."""
    pairs = select(question_concepts.c.question, question_concepts.c.concept).filter_by(course_id=course_id)
    return _by_question(db.execute(pairs))


def load_syllabus(db: Connection, course: Course) -> Syllabus:
    by_quiz = select(quiz_questions.c.question, QUIZ_PREFIX + quiz_questions.c.quiz).filter_by(
        course_id=course.id
    )
    edges = select(links.c.source, links.c.target, links.c.kind).filter_by(curriculum_id=course.curriculum_id)
    return Syllabus(
        concepts=tuple(sorted(concept_details(db, course))),
        links=tuple(sorted(Link(*row) for row in db.execute(edges))),
        questions=load_question_map(db, course.id) or _by_question(db.execute(by_quiz)),
    )


def _by_question(pairs: Iterable[Row]) -> dict[str, tuple[str, ...]]:
    concepts_of = defaultdict(list)
    for question, concept in sorted(pairs):
        concepts_of[question].append(concept)
    return {question: tuple(keys) for question, keys in concepts_of.items()}
