"""What is said of a course's concepts, links and questions, and the map that follows from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from services.core.uploads import LinkKind

QUIZ_PREFIX = "quiz:"  # starts the key of a quiz that stands in for a concept
SUGGESTED_PREFIX = "suggested:"  # starts the key of a concept that began as a suggestion
NO_QUIZ = QUIZ_PREFIX  # the concept of the questions that have neither a concept nor a quiz

Links = Mapping[tuple[str, str], LinkKind]  # by source and target


class Origin(StrEnum):
    """Who said something. Each outranks those below it."""

    HAND = "hand"
    FILE = "file"
    BANK = "bank"  # an uploaded export of the LMS's question bank
    LMS = "lms"
    LINKED = "linked"  # a linked run: its concepts for the same question, or a name kept on unlinking
    SUGGESTION = "suggestion"


class Subject(StrEnum):
    """What an entry is about. The comments say what its value is."""

    CONCEPT = "concept"  # none: the concept exists
    CONCEPT_NAME = "concept_name"
    CONCEPT_DESCRIPTION = "concept_description"
    CONCEPT_URL = "concept_url"  # an address, or None for no material
    CONCEPT_SUCCESSOR = "concept_successor"  # the concept that it was merged into, or None if it was deleted
    LINK = "link"  # a `LinkKind`
    QUESTION = "question"  # whether the LMS's question bank names it
    QUESTION_NAME = "question_name"
    QUESTION_URL = "question_url"
    QUESTION_TEXT = "question_text"
    QUESTION_CONCEPTS = "question_concepts"  # a list of keys


class MapEntry(NamedTuple):
    """One thing that is said."""

    subject: Subject
    key: str  # a concept, a question, or a link's source
    value: Any = None
    target: str = ""  # of a link


class StoredEntry(NamedTuple):
    """The latest that one origin has said of one thing in one course."""

    subject: Subject
    key: str
    value: Any
    target: str
    course_id: int
    origin: Origin
    number: int  # later entries have higher ones
    first_number: int  # of the earliest entry that it follows
    yielded: int  # rises when its course is linked with a later run, whose word then stands


class Concept(NamedTuple):
    key: str
    name: str | None
    url: str | None
    suggested: bool  # only a suggestion speaks of it
    url_suggested: bool
    description: str | None = None


class MappedQuestion(NamedTuple):
    concepts: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True)
class CourseMap:
    """What is in force in one run."""

    concepts: Mapping[str, Concept]
    questions: Mapping[str, MappedQuestion]


@dataclass(frozen=True)
class ConceptMap:
    """What is in force in a curriculum."""

    courses: Mapping[int, CourseMap]
    links: Links
    names: Mapping[str, str]  # of merged and deleted concepts too
    successors: Mapping[str, str | None]  # of each merged concept; None for a deleted one
    namesakes: Mapping[str, str]  # those that are merged only because they have the other's name
    loops: Sequence[Sequence[str]]  # of prerequisites, each broken at its weakest link


@dataclass(frozen=True)
class Suggestions:
    names: Mapping[str, str] = field(default_factory=dict)  # of the new concepts, by key
    concepts_of: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by question
    material: Mapping[str, str | None] = field(default_factory=dict)  # an address, by concept


def fold_name(name: str) -> str:
    """Reduce a name to what tells it from others: neither letter case nor spacing does."""
    return " ".join(name.casefold().split())


def is_quiz(concept: str) -> bool:
    return concept.startswith(QUIZ_PREFIX)


def stand_ins(quizzes: Sequence[str]) -> list[str]:
    """List what stands in for the concepts of a question that is in these quizzes and has none."""
    return [QUIZ_PREFIX + quiz for quiz in quizzes] or [NO_QUIZ]
