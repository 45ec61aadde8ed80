"""The screen on which a teacher looks over a course's concepts and the questions of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from services.core.concept_map import Origin, Subject, is_quiz
from services.core.map_changes import MapChange
from services.core.records import Course
from services.flows.content.linked_runs import list_linked_runs, run_title
from services.flows.teaching.paging import Paged, paginate
from services.flows.teaching.question_setup import QuestionRow, load_original_questions
from services.store import courses
from services.store.content import concepts, map_entries, map_notices, syllabus
from services.store.content.links import list_links
from services.store.database import snapshot

CONCEPTS_PER_PAGE = 25
QUESTIONS_PER_CONCEPT = 10  # in the list of all concepts
QUESTIONS_PER_PAGE = 100  # where one concept is shown by itself
FEW_QUESTIONS = 40  # up to here, all are shown without a click


@dataclass(frozen=True)
class ConceptLinks:
    """The names of the concepts that one is linked to."""

    comes_before: list[str]
    builds_on: list[str]
    related_to: list[str]


@dataclass(frozen=True)
class ConceptRow:
    key: str
    name: str
    url: str | None
    url_suggested: bool
    suggested: bool
    questions: Paged[QuestionRow]  # those that the search finds
    suggested_questions: int
    links: ConceptLinks

    @property
    def is_quiz(self) -> bool:
        return is_quiz(self.key)

    @property
    def awaits_teacher(self) -> bool:
        return self.suggested or self.url_suggested or bool(self.suggested_questions)


@dataclass(frozen=True)
class FormerConcept:
    key: str
    name: str
    merged_into: str | None  # by name; None if it was deleted


@dataclass(frozen=True)
class LinkedRunNotice:
    id: int
    run: str
    time: datetime
    changes: Sequence[MapChange]


@dataclass(frozen=True)
class ConceptsPage:
    concepts: Paged[ConceptRow]
    concept_names: Mapping[str, str]  # of all that are in use, whatever the search
    questions: int
    suggested_questions: int
    has_links: bool
    former: Sequence[FormerConcept]
    linked_runs: Sequence[str]
    notices: Sequence[LinkedRunNotice]

    @property
    def has_few_questions(self) -> bool:
        return self.questions <= FEW_QUESTIONS

    @property
    def real_names(self) -> list[str]:
        """The names of the concepts, without the quizzes that stand in for some."""
        return sorted(
            (name for key, name in self.concept_names.items() if not is_quiz(key)), key=str.casefold
        )


def load_concepts_page(
    course: Course, *, search: str = "", page: int = 1, only: str | None = None, keys: Sequence[str] = ()
) -> ConceptsPage:
    """Load a page of the concepts that a search finds, or a page of the questions of `only` one.

    With `keys`, the page has those concepts in that order, so that a refused form is drawn as it was sent.
    """
    with snapshot() as db:
        details, questions = syllabus.concept_details(db, course), load_original_questions(db, course)
        listed = syllabus.concepts_in_use(db, course)
        stored = {each.key: each for each in concepts.list_concepts(db, course.id)}
        names = {key: name or key for key, (name, _url) in details.items()}
        links = _load_links(db, course, names)
        former = _load_former(db, course, names)
        linked_runs, notices = list_linked_runs(db, course), _load_notices(db, course)
    in_use = {key for key in listed if not is_quiz(key) or key in links}
    in_use.update(key for question in questions for key in question.counts_for)
    names = {key: key for key in in_use} | names
    found = find_by_concept(questions, names, search)

    def row(key: str) -> ConceptRow:
        own, concept = found.get(key, []), stored.get(key)
        return ConceptRow(
            key,
            name=names.get(key, key),
            url=concept.url if concept else None,
            url_suggested=bool(concept and concept.url_suggested),
            suggested=bool(concept and concept.suggested),
            questions=paginate(own, page, size=QUESTIONS_PER_PAGE)
            if only
            else paginate(own, 1, size=QUESTIONS_PER_CONCEPT),
            suggested_questions=sum(question.suggested for question in own),
            links=links.get(key, ConceptLinks([], [], [])),
        )

    shown = [
        key
        for key in sorted(in_use, key=lambda key: (is_quiz(key), names[key].casefold()))
        if only in (None, key) and (key in found or search.casefold() in names[key].casefold())
    ]
    paged = paginate(shown, page, size=CONCEPTS_PER_PAGE)
    return ConceptsPage(
        Paged([row(key) for key in keys or paged.items], paged.number, paged.pages, paged.total),
        concept_names={key: names[key] for key in in_use},
        questions=len(questions),
        suggested_questions=sum(question.suggested for question in questions),
        has_links=bool(links),
        former=former,
        linked_runs=[run_title(run) for run in linked_runs],
        notices=notices,
    )


def find_by_concept(
    questions: Sequence[QuestionRow], names: Mapping[str, str], search: str
) -> dict[str, list[QuestionRow]]:
    """Sort into their concepts the questions that a search finds, by their words or the concept's name."""
    found = defaultdict(list)
    for question in questions:
        for key in question.counts_for:
            if question.matches(search, [names.get(key, key)]):
                found[key].append(question)
    return dict(found)


def _load_links(db: Connection, course: Course, names: Mapping[str, str]) -> dict[str, ConceptLinks]:
    found: dict[str, ConceptLinks] = defaultdict(lambda: ConceptLinks([], [], []))
    for source, target, kind in list_links(db, course.curriculum_id):
        first, second = names.get(source, source), names.get(target, target)
        if kind == "prerequisite":
            found[source].comes_before.append(second)
            found[target].builds_on.append(first)
        elif second not in found[source].related_to:  # a pair can be related in both directions
            found[source].related_to.append(second)
            found[target].related_to.append(first)
    return dict(found)


def _load_former(db: Connection, course: Course, names: Mapping[str, str]) -> list[FormerConcept]:
    """List the concepts that teachers have merged or deleted."""
    by_hand = {
        key
        for run in courses.courses_of_curriculum(db, course.curriculum_id)
        for key in map_entries.load_values(db, run.id, Origin.HAND, Subject.CONCEPT_SUCCESSOR)
    }
    former = (
        FormerConcept(key, names[key], into and names.get(into, into))
        for key, into in concepts.load_successors(db, course.id).items()
        if key in by_hand
    )
    return sorted(former, key=lambda each: each.name.casefold())


def _load_notices(db: Connection, course: Course) -> list[LinkedRunNotice]:
    return [
        LinkedRunNotice(
            each.id, run_title(courses.course_by_id(db, each.changed_in)), each.created_at, each.changes
        )
        for each in map_notices.list_notices(db, course.id)
    ]
