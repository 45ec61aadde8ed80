"""A teacher's edits to concepts, links and the question map, stored the way imports are."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.errors import InputError, NotFoundError
from services.core.language import _
from services.core.records import Course
from services.core.uploads import LinkKind, Named
from services.flows.content.hand_edits import editing_map
from services.flows.teaching.paging import Paged, paginate
from services.store.content import syllabus
from services.store.content.assessments import load_assessments
from services.store.content.links import list_links
from services.store.content.questions import list_questions
from services.store.database import snapshot


@dataclass(frozen=True)
class QuestionRow:
    key: str
    name: str | None
    text: str | None
    assessments: Mapping[str, str]  # their titles, by key
    concepts: Sequence[str]

    @property
    def quizzes(self) -> list[str]:
        return sorted(self.assessments.values())


@dataclass(frozen=True)
class QuestionsPage:
    found: Paged[QuestionRow]
    concept_names: Mapping[str, str]
    assessment_titles: Mapping[str, str]
    total: int  # whatever the search
    unmapped: int

    def names_of(self, concepts: Sequence[str]) -> list[str]:
        return [self.concept_names.get(concept, concept) for concept in concepts]


@dataclass(frozen=True)
class ConceptRow:
    """A concept, with the names of those that it is linked to."""

    key: str
    name: str
    url: str | None
    comes_before: Sequence[str]
    builds_on: Sequence[str]
    related_to: Sequence[str]


@dataclass(frozen=True)
class ConceptsPage:
    concepts: Paged[ConceptRow]
    concept_names: Mapping[str, str]
    has_links: bool


def load_questions_page(course: Course, *, search: str, page: int) -> QuestionsPage:
    with snapshot() as db:
        names, questions = _load_concept_names(db, course), _load_questions(db, course)
        titles = _load_assessment_titles(db, course)
    return QuestionsPage(
        found=paginate(_search_questions(questions, names, search), page),
        concept_names=names,
        assessment_titles=titles,
        total=len(questions),
        unmapped=sum(not question.concepts for question in questions),
    )


def choose_questions(course: Course, keys: Collection[str] | None, search: str) -> list[QuestionRow]:
    """Load the questions with these keys or, with none, all that the search finds."""
    with snapshot() as db:
        names, questions = _load_concept_names(db, course), _load_questions(db, course)
    return (
        _search_questions(questions, names, search)
        if keys is None
        else [q for q in questions if q.key in keys]
    )


def map_questions(
    course: Course, concept_name: str, *, keys: Collection[str] | None, search: str, add: bool
) -> None:
    """Add a concept to questions, or take it off. With no keys, that is all that the search finds."""
    chosen = choose_questions(course, keys, search)
    if not chosen or not concept_name:
        raise InputError(_("Name a concept, and tick at least one question."))
    with editing_map(course) as editor:
        concept = editor.find_or_add(concept_name) if add else editor.find(concept_name)
        for question in chosen:
            own = set(question.concepts)
            editor.set_concepts(question.key, own | {concept or ""} if add else own - {concept})


def load_concepts_page(course: Course, *, page: int) -> ConceptsPage:
    with snapshot() as db:
        details, links = syllabus.concepts_in_use(db, course), list_links(db, course.curriculum_id)
    names = {key: name or key for key, (name, _url) in details.items()}
    later, earlier, related = defaultdict(list), defaultdict(list), defaultdict(list)
    for source, target, kind in links:
        if kind == "prerequisite":
            later[source].append(names.get(target, target))
            earlier[target].append(names.get(source, source))
        else:
            related[source].append(names.get(target, target))
            related[target].append(names.get(source, source))
    rows = [
        # Two concepts can be stored as related in both directions.
        ConceptRow(key, names[key], url, later[key], earlier[key], list(dict.fromkeys(related[key])))
        for key, (_name, url) in details.items()
    ]
    rows.sort(key=lambda row: (row.key.startswith(syllabus.QUIZ_PREFIX), row.name.casefold()))
    return ConceptsPage(paginate(rows, page), names, has_links=bool(links))


def save_concepts(course: Course, concepts: Sequence[Named]) -> None:
    with editing_map(course) as editor:
        _require_concepts(editor.db, course, [concept.id for concept in concepts])
        for key, name, url in concepts:
            if name and name != editor.names[key]:
                editor.rename(key, name)
            if url != (editor.concepts[key].url if key in editor.concepts else None):
                editor.set_material(key, url)


def save_link(course: Course, source: str, target: str, kind: LinkKind) -> None:
    if source == target:
        raise InputError(_("Choose two different concepts."))
    with editing_map(course) as editor:
        _require_concepts(editor.db, course, [source, target])
        editor.link(source, target, kind)


def _load_concept_names(db: Connection, course: Course) -> dict[str, str]:
    """Load the names of the real concepts, without the quizzes that stand in for them."""
    names = syllabus.concepts_in_use(db, course).items()
    return {key: name or key for key, (name, _url) in names if not key.startswith(syllabus.QUIZ_PREFIX)}


def _load_assessment_titles(db: Connection, course: Course) -> dict[str, str]:
    return {key: syllabus.quiz_title(key, each.name) for key, each in load_assessments(db, course.id).items()}


def _load_questions(db: Connection, course: Course) -> list[QuestionRow]:
    """Load the questions, those with no concept first."""
    titles = _load_assessment_titles(db, course)
    questions = (
        QuestionRow(
            row.key, row.name, row.text, {key: titles.get(key, key) for key in row.assessments}, row.concepts
        )
        for row in list_questions(db, course.id)
    )
    return sorted(questions, key=lambda q: (bool(q.concepts), q.quizzes, len(q.key), q.key))


def _search_questions(
    questions: Sequence[QuestionRow], names: dict[str, str], search: str
) -> list[QuestionRow]:
    def words(question: QuestionRow) -> str:
        concepts = (names.get(concept, concept) for concept in question.concepts)
        return "\n".join(
            [question.key, question.name or "", question.text or "", *question.quizzes, *concepts]
        ).casefold()

    return [question for question in questions if search.casefold() in words(question)]


def _require_concepts(db: Connection, course: Course, keys: Collection[str]) -> None:
    if not syllabus.concepts_in_use(db, course).keys() >= set(keys):
        raise NotFoundError(_("This course has no such concept."))
