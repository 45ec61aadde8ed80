"""A course's questions as Set-up lists them, and a teacher's edits to their concepts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.concept_map import Origin, is_quiz, stand_ins
from services.core.errors import FieldError
from services.core.language import _
from services.core.records import Course
from services.flows.content.hand_edits import editing_map
from services.flows.content.linked_runs import list_linked_runs, run_title
from services.flows.teaching.paging import Paged, paginate
from services.store.content import syllabus
from services.store.content.assessments import load_assessments
from services.store.content.questions import list_questions
from services.store.database import snapshot


@dataclass(frozen=True)
class QuestionRow:
    key: str
    name: str | None
    text: str | None
    assessments: Mapping[str, str]  # their titles, by key
    concepts: Sequence[str]
    concepts_from: Origin | None
    is_later_version: bool  # of another question, whose concepts it has

    @property
    def quizzes(self) -> list[str]:
        return sorted(self.assessments.values())

    @property
    def suggested(self) -> bool:
        return self.concepts_from is Origin.SUGGESTION

    @property
    def counts_for(self) -> Sequence[str]:
        """Its concepts, or what stands in for them."""
        return self.concepts or stand_ins(list(self.assessments))

    def matches(self, search: str, concept_names: Iterable[str]) -> bool:
        words = [self.key, self.name or "", self.text or "", *self.assessments.values(), *concept_names]
        return not search or search.casefold() in "\n".join(words).casefold()


@dataclass(frozen=True)
class QuestionsPage:
    found: Paged[QuestionRow]
    concept_names: Mapping[str, str]
    assessment_titles: Mapping[str, str]
    total: int  # whatever the search, as are the next two
    unmapped: int
    suggested: int
    linked_runs: Sequence[str]

    def names_of(self, concepts: Sequence[str]) -> list[str]:
        return [self.concept_names.get(concept, concept) for concept in concepts]


def load_questions(db: Connection, course: Course) -> list[QuestionRow]:
    """Load the questions, those with no concept first."""
    titles = _load_assessment_titles(db, course)
    questions = (
        QuestionRow(
            row.key,
            row.name,
            row.text,
            {key: titles.get(key, key) for key in row.assessments},
            row.concepts,
            row.concepts_from and Origin(row.concepts_from),
            is_later_version=bool(row.same_as and row.concepts),
        )
        for row in list_questions(db, course.id)
    )
    return sorted(questions, key=lambda q: (bool(q.concepts), q.quizzes, len(q.key), q.key))


def load_original_questions(db: Connection, course: Course) -> list[QuestionRow]:
    """Load the questions less their later versions, which follow them from concept to concept."""
    return [question for question in load_questions(db, course) if not question.is_later_version]


def load_questions_page(course: Course, *, search: str, page: int) -> QuestionsPage:
    with snapshot() as db:
        names, questions = _load_concept_names(db, course), load_questions(db, course)
        titles, linked_runs = _load_assessment_titles(db, course), list_linked_runs(db, course)
    return QuestionsPage(
        found=paginate(_search(questions, names, search), page),
        concept_names=names,
        assessment_titles=titles,
        total=len(questions),
        unmapped=sum(not question.concepts for question in questions),
        suggested=sum(question.suggested for question in questions),
        linked_runs=[run_title(run) for run in linked_runs],
    )


def choose_questions(
    db: Connection, course: Course, keys: Collection[str] | None, search: str
) -> list[QuestionRow]:
    """Load the questions with these keys or, with none, all that the search finds. There must be some."""
    questions = load_questions(db, course)
    if keys is None:
        chosen = _search(questions, _load_concept_names(db, course), search)
    else:
        chosen = [question for question in questions if question.key in keys]
    if not chosen:
        raise FieldError({"scope": _("Tick at least one question.")})
    return chosen


def add_concept(course: Course, name: str, *, keys: Collection[str] | None, search: str) -> int:
    """Give questions a concept, in place of any that is only suggested, and count those that change."""
    with editing_map(course) as editor:
        chosen = choose_questions(editor.db, course, keys, search)
        concept = editor.find_or_add(name)
        changing = [question for question in chosen if question.suggested or concept not in question.concepts]
        for question in changing:
            editor.set_concepts(question.key, {concept, *(() if question.suggested else question.concepts)})
    return len(changing)


def remove_concept(course: Course, name: str, *, keys: Collection[str] | None, search: str) -> int:
    """Take a concept off questions, and count those that had it."""
    with editing_map(course) as editor:
        chosen = choose_questions(editor.db, course, keys, search)
        if (concept := editor.find(name)) is None:
            raise FieldError({"concept": _("There is no concept called “%(name)s”.", name=name)})
        changing = [question for question in chosen if concept in question.concepts]
        for question in changing:
            editor.set_concepts(question.key, set(question.concepts) - {concept})
    return len(changing)


def forget_choices(course: Course, *, keys: Collection[str] | None, search: str) -> int:
    """Take back the concepts that were given to questions by hand, and count the questions."""
    with editing_map(course) as editor:
        return editor.forget_choices([each.key for each in choose_questions(editor.db, course, keys, search)])


def _load_concept_names(db: Connection, course: Course) -> dict[str, str]:
    """Load the names of the real concepts, without the quizzes that stand in for them."""
    in_use = syllabus.concepts_in_use(db, course).items()
    return {key: name or key for key, (name, _url) in in_use if not is_quiz(key)}


def _load_assessment_titles(db: Connection, course: Course) -> dict[str, str]:
    return {key: syllabus.quiz_title(key, each.name) for key, each in load_assessments(db, course.id).items()}


def _search(questions: Sequence[QuestionRow], names: Mapping[str, str], search: str) -> list[QuestionRow]:
    return [q for q in questions if q.matches(search, (names.get(key, key) for key in q.concepts))]
