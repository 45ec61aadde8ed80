"""The one way in for a file that is to be imported, whatever its kind."""

from dataclasses import replace
from pathlib import Path

from services.core.language import _
from services.core.uploads import Upload
from services.files import frameworks, kinds, moodle_quiz
from services.files.catalogue import FILE_KINDS
from services.files.cells import Times
from services.files.choices import ChoiceNeededError, Choices, Option
from services.files.known_course import KnownCourse

BY_SUFFIX = {("questions", ".xml"): "moodle-questions", ("concepts", ".json"): "case"}


def read_file(path: Path, kind: str | None, choices: Choices, course: KnownCourse) -> Upload:
    """Read a file of one of FILE_KINDS. Raises ChoiceNeededError where its reading is in doubt."""
    if kind is None:
        question = _("What is in %(file)s?", file=path.name)
        answers = [Option(key, _(each.title)) for key, each in FILE_KINDS.items()]
        raise ChoiceNeededError(question, "kind", question, answers)
    kind = BY_SUFFIX.get((kind, path.suffix.lower()), kind)
    return replace(_read(path, kind, choices, course), kind=kind)


def _read(path: Path, kind: str, choices: Choices, course: KnownCourse) -> Upload:
    times = Times(course.timezone, choices.date_order)
    match kind:
        case "case":
            return frameworks.read_case(path)
        case "canvas-outcomes":
            return frameworks.read_canvas_outcomes(path)
        case "moodle-competencies":
            return frameworks.read_moodle_competencies(path)
        case "moodle-questions":
            return moodle_quiz.read_question_xml(path, choices.concepts_from)
        case "moodle-grades":
            return moodle_quiz.read_quiz_grades(path, choices.quiz, choices.questions, course.members, times)
    return kinds.read_kind(kind, path, times)
