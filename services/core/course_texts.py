"""What a course's concepts and material are suggested from."""

from dataclasses import dataclass
from enum import IntEnum


class Exposure(IntEnum):
    """Whether students have been shown a question's text."""

    HIDDEN = 0
    UNKNOWN = 1
    OPEN = 2  # for limited attempts, so it may be an exam that most have yet to sit
    SHOWN = 3


@dataclass(frozen=True)
class QuestionText:
    key: str
    text: str
    quiz: str = ""  # blank if it is in none
    quiz_name: str = ""
    exposure: Exposure = Exposure.SHOWN
    concepts: tuple[str, ...] = ()  # those that it has now
    is_settled: bool = False  # its concepts must stay, and are an example for others


@dataclass(frozen=True)
class Topic:
    """A concept, or a page of the course, as something that a text can be about."""

    key: str
    name: str
    description: str = ""

    @property
    def text(self) -> str:
        return f"{self.name}: {self.description}" if self.description else self.name


@dataclass(frozen=True)
class CourseTexts:
    questions: tuple[QuestionText, ...]  # in the course's order
    examples: tuple[QuestionText, ...] = ()  # the linked runs' questions, all settled
    listed: tuple[Topic, ...] = ()  # the teacher's and the LMS's concepts
    settled: tuple[Topic, ...] = ()  # the concepts that began as suggestions, and must stay as they are
    pages: tuple[Topic, ...] = ()  # each with its address as its key
    key_seed: str = ""  # tells this course's new keys from those of others
    spent_keys: frozenset[str] = frozenset()  # which a new concept may not have

    def still_allows_results_of(self, earlier: "CourseTexts") -> bool:
        """Say whether the concepts are the same, and no question has been settled, hidden or removed."""
        now = {question.key: question for question in self.questions}
        return (self.listed, self.settled) == (earlier.listed, earlier.settled) and all(
            old.key in now
            and now[old.key].is_settled <= old.is_settled
            and now[old.key].exposure >= old.exposure
            for old in earlier.questions
        )
