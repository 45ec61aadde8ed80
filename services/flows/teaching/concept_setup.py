"""A teacher's edits to concepts, links and the question map, stored the way imports are."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from services.core.errors import InputError, NotFoundError
from services.core.records import Course
from services.core.uploads import LinkKind, Named
from services.flows.teaching.course_setup import apply_edit
from services.flows.teaching.paging import page_of
from services.flows.transaction import transaction
from services.store.content import syllabus
from services.store.content.concepts import describe_concepts
from services.store.content.links import list_links
from services.store.content.questions import list_questions
from services.store.database import snapshot


@dataclass
class QuestionRow:
    key: str
    name: str | None
    quizzes: Sequence[str]
    concepts: Sequence[str]


def questions_page(course: Course, *, search: str, page: int) -> dict[str, Any]:
    with snapshot() as db:
        names, questions = _names(db, course), _questions(db, course)
        mapped = syllabus.is_mapped(db, course.id)
    return {
        "mapped": mapped,
        "page": page_of(_found(questions, names, search), page),
        "names": names,
        "total": len(questions),
        "unmapped": sum(not question.concepts for question in questions),
    }


def map_questions(
    course: Course, concept_name: str, *, keys: Collection[str] | None, search: str, add: bool
) -> None:
    """Add a concept to questions, or take it off. With no keys, that is all that the search finds."""
    with snapshot() as db:
        names, questions = _names(db, course), _questions(db, course)
    chosen = _found(questions, names, search) if keys is None else [q for q in questions if q.key in keys]
    if not chosen or not concept_name:
        raise InputError("Name a concept, and tick at least one question.")
    known = {name.casefold(): key for key, name in names.items()}
    concept = known.get(concept_name.casefold(), concept_name)
    wanted = {q.key: {*q.concepts, concept} if add else set(q.concepts) - {concept} for q in chosen}
    pairs = [(key, each) for key, concepts in wanted.items() for each in sorted(concepts) or [""]]
    apply_edit(course, questions=[*map(Named, wanted)], question_map=pairs)


def concepts_page(course: Course, *, page: int) -> dict[str, Any]:
    with snapshot() as db:
        details, links = syllabus.concept_details(db, course), list_links(db, course.curriculum_id)
    worded: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for source, target, kind in links:
        wordings = ("Comes before", "Builds on") if kind == "prerequisite" else ("Related to", "Related to")
        worded[source][wordings[0]][target] = worded[target][wordings[1]][source] = None
    rows = sorted(
        ((key, name or key, url) for key, (name, url) in details.items()), key=lambda row: row[1].casefold()
    )
    return {"page": page_of(rows, page), "names": {key: name for key, name, _ in rows}, "links": worded}


def save_concepts(course: Course, concepts: Sequence[Named]) -> None:
    with transaction() as db:
        _require_concepts(db, course, [concept.id for concept in concepts])
        describe_concepts(db, course.curriculum_id, concepts)


def save_link(course: Course, source: str, target: str, kind: LinkKind) -> None:
    if source == target:
        raise InputError("Choose two different concepts.")
    with snapshot() as db:
        _require_concepts(db, course, [source, target])
    apply_edit(course, links={(target, source): "none", (source, target): kind})


def _names(db: Connection, course: Course) -> dict[str, str]:
    names = syllabus.concept_names(db, course).items()
    return {key: name for key, name in names if not key.startswith(syllabus.QUIZ_PREFIX)}


def _questions(db: Connection, course: Course) -> list[QuestionRow]:
    questions = (QuestionRow(*row) for row in list_questions(db, course.id))
    return sorted(questions, key=lambda q: (bool(q.concepts), q.quizzes, len(q.key), q.key))


def _found(questions: Sequence[QuestionRow], names: dict[str, str], search: str) -> list[QuestionRow]:
    def words(question: QuestionRow) -> str:
        concepts = (names.get(concept, concept) for concept in question.concepts)
        return "\n".join([question.key, question.name or "", *question.quizzes, *concepts]).casefold()

    return [question for question in questions if search.casefold() in words(question)]


def _require_concepts(db: Connection, course: Course, keys: Collection[str]) -> None:
    if not syllabus.concept_details(db, course).keys() >= set(keys):
        raise NotFoundError("This course has no such concept.")
