"""A course's concepts, links and question map, as the methods and pages read them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, Row, exists, select, text

from services.core.concept_map import NO_QUIZ, QUIZ_PREFIX, is_quiz
from services.core.language import _
from services.core.learning import Link, Syllabus
from services.core.records import Course
from services.store.tables.concept_map import former_concepts
from services.store.tables.content import assessments, concepts, links, question_concepts, quiz_questions

NamesAndUrls = dict[str, tuple[str | None, str | None]]  # by concept

_MAPPED = "SELECT key FROM questions WHERE course_id = :course AND concepts IS NOT NULL"
# The questions that have no concept, each with what stands in for one. Of those in no assessment, only the
# ones that the class has come to can be set.
_STAND_INS = f"""
    SELECT question, '{QUIZ_PREFIX}' || quiz AS concept FROM quiz_questions
    WHERE course_id = :course AND question NOT IN ({_MAPPED})
    UNION ALL SELECT question, '{NO_QUIZ}' FROM (
        SELECT unnest(questions) AS question FROM class_progress WHERE course_id = :course
        EXCEPT {_MAPPED} EXCEPT SELECT question FROM quiz_questions WHERE course_id = :course
    ) AS loose
"""


def quiz_title(key: str, name: str | None) -> str:
    """Name a quiz. An id of several words, as a file can give, is a name already."""
    return name or (key if " " in key else _("Quiz %(id)s", id=key))


def is_mapped(db: Connection, course_id: int) -> bool:
    """Say whether the course has concepts of its own, rather than only quizzes that stand in for them."""
    has_quizzes = exists().where(quiz_questions.c.course_id == course_id)
    return bool(db.scalar(select(~has_quizzes | exists().where(question_concepts.c.course_id == course_id))))


def concepts_in_use(db: Connection, course: Course) -> NamesAndUrls:
    """Load the course's concepts, with its outcomes and the quizzes that stand in. No two have one name."""
    statement = f"""
        SELECT own, name FROM (
            SELECT coalesce(concept, outcome) AS own, name FROM assessed_outcomes
            LEFT JOIN outcomes ON source_id = :source AND key = outcome WHERE course_id = :course
        ) AS assessed WHERE own NOT IN (
            SELECT key FROM former_concepts WHERE course_id = :course AND (deleted OR successor IS NOT NULL))
        UNION SELECT concept, NULL FROM ({_STAND_INS}) AS stand_ins
        UNION SELECT '{QUIZ_PREFIX}' || quiz, NULL FROM removed_questions  -- its answers still count
        WHERE course_id = :course AND question NOT IN ({_MAPPED})
    """
    values = {"source": course.source_id, "course": course.id}
    seen: dict[str, str | None] = dict(db.execute(text(statement), values).all())
    listed = select(concepts.c.key, concepts.c.name, concepts.c.url).filter_by(course_id=course.id)
    found: NamesAndUrls = {key: (name, None) for key, name in seen.items()}
    found |= {key: (name or seen.get(key), url) for key, name, url in db.execute(listed)}
    titles = _stand_in_titles(db, course.id) if any(map(is_quiz, found)) else {}
    for key, (name, url) in found.items():
        if is_quiz(key) and not name:
            found[key] = titles.get(key) or quiz_title(key.removeprefix(QUIZ_PREFIX), None), url
    return _tell_apart(found)


def concept_details(db: Connection, course: Course) -> NamesAndUrls:
    """Load the name and URL of each concept that a plan or a review can hold, in use or not."""
    former = select(*former_concepts.c["key", "name", "url"]).filter_by(course_id=course.id)
    found: NamesAndUrls = {key: (title, None) for key, title in _stand_in_titles(db, course.id).items()}
    found |= {key: (name or found.get(key, (None,))[0], url) for key, name, url in db.execute(former)}
    return found | concepts_in_use(db, course)


def concept_names(db: Connection, course: Course) -> dict[str, str]:
    return {key: name or key for key, (name, _url) in concept_details(db, course).items()}


def load_question_map(db: Connection, course_id: int) -> dict[str, tuple[str, ...]]:
    """Load each question's concepts, or the quizzes that stand in. A later version has its original's."""
    statement = f"""
        SELECT key, unnest(concepts) FROM questions WHERE course_id = :course AND same_as IS NULL
        UNION ALL {_STAND_INS}
    """
    return _by_question(db.execute(text(statement), {"course": course_id}))


def load_syllabus(db: Connection, course: Course) -> Syllabus:
    edges = select(links.c.source, links.c.target, links.c.kind).filter_by(curriculum_id=course.curriculum_id)
    return Syllabus(
        concepts=tuple(sorted(concepts_in_use(db, course))),
        links=tuple(sorted(Link(*row) for row in db.execute(edges))),
        questions=load_question_map(db, course.id),
    )


def _stand_in_titles(db: Connection, course_id: int) -> dict[str, str]:
    rows = db.execute(select(assessments.c.key, assessments.c.name).filter_by(course_id=course_id))
    return {NO_QUIZ: _("Other questions")} | {QUIZ_PREFIX + key: quiz_title(key, name) for key, name in rows}


def _tell_apart(found: Mapping[str, tuple[str | None, str | None]]) -> NamesAndUrls:
    """Add its id to a name that several concepts have, such as two categories that are both "Easy"."""
    uses = Counter((name or key, is_quiz(key)) for key, (name, _url) in found.items())
    distinct = dict(found)
    for key, (name, url) in found.items():
        if not name or name == key:
            continue
        if uses[name, is_quiz(key)] > 1:
            name = _("%(name)s (%(id)s)", name=name, id=key.removeprefix(QUIZ_PREFIX))
        elif is_quiz(key) and uses[name, False]:
            name = _("%(quiz)s (other questions)", quiz=name)
        distinct[key] = name, url
    return distinct


def _by_question(pairs: Iterable[Row]) -> dict[str, tuple[str, ...]]:
    concepts_of = defaultdict(list)
    for question, concept in sorted(pairs):
        concepts_of[question].append(concept)
    return {question: tuple(keys) for question, keys in concepts_of.items()}
