"""What a file can leave in doubt, and how a reader asks about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, Self, get_args

from services.core.errors import InputError
from services.core.language import _

DateOrder = Literal["dmy", "mdy"]
ConceptSource = Literal["tags", "categories"]
Unmatched = Literal["skip", "add"]

SKIP = "-"  # in a list of answers, one that is not given
_FIXED_ANSWERS = {
    "date_order": get_args(DateOrder),
    "concepts_from": get_args(ConceptSource),
    "unmatched": get_args(Unmatched),
}


@dataclass(frozen=True)
class Choices:
    """What the person who brings a file has said about it. Each is an option of `recourse import`."""

    date_order: DateOrder | None = None
    concepts_from: ConceptSource | None = None
    quiz: str | None = None
    questions: Sequence[str] = ()
    out_of: Sequence[str] = ()  # the full marks of each column that does not state them
    unmatched: Unmatched | None = None  # what to do with the names of people whom the course does not know

    @classmethod
    def from_texts(cls, texts: Mapping[str, str | None]) -> Self:
        """Read the choices among a form's fields. A blank one has not been made."""
        given: dict[str, Any] = {
            name: text for name in CHOICE_NAMES if (text := (texts.get(name) or "").strip())
        }
        for name, answers in _FIXED_ANSWERS.items():
            if given.get(name, answers[0]) not in answers:
                raise InputError(_("%(answer)r is not one of the answers offered.", answer=given[name]))
        for name in given.keys() & {"questions", "out_of"}:
            given[name] = given[name].replace(",", " ").split()
        return cls(**given)


CHOICE_NAMES = tuple(field.name for field in fields(Choices))


class Option(NamedTuple):
    """One answer that can be picked."""

    value: str
    label: str


class ChoiceNeededError(InputError):
    """A file can be read in more than one way.

    The message is for a command, and names its option. A page asks `question` instead.
    """

    def __init__(self, message: str, option: str, question: str, answers: Sequence[Option] = ()) -> None:
        super().__init__(message)
        self.option = option  # one of CHOICE_NAMES, or "kind"
        self.question = question
        self.answers = answers  # with none, the answer is typed
