"""The one way in for a file that is to be imported, whatever its kind."""

from dataclasses import replace
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _, ngettext
from services.core.uploads import Upload
from services.events.values import MAX_ID_LENGTH, identifier
from services.files import frameworks
from services.files.canvas_gradebook import read_canvas_gradebook, read_canvas_roster
from services.files.canvas_quiz import read_student_analysis
from services.files.catalogue import FILE_KINDS
from services.files.cells import Times
from services.files.choices import Choices
from services.files.kinds import read_kind
from services.files.known_course import KnownCourse
from services.files.moodle_gradebook import read_moodle_gradebook
from services.files.moodle_grades import read_quiz_grades
from services.files.moodle_log import read_moodle_log
from services.files.moodle_quiz import read_question_xml
from services.files.people import People
from services.files.recognition import settle_kind

WITH_USER_IDS = ("moodle-log", "canvas-gradebook", "canvas-quiz")  # which mean other people in another LMS


def read_file(path: Path, kind: str | None, choices: Choices, course: KnownCourse) -> Upload:
    """Read a file as one of FILE_KINDS, or as the kind that it shows itself to be.

    Raises ChoiceNeededError where its reading is in doubt.
    """
    _check_ids(choices)
    found = settle_kind(path, kind)
    if found in WITH_USER_IDS and course.export_kinds and found not in course.export_kinds:
        raise InputError(
            _(
                "%(file)s looks like “%(found)s”, but this course is in another LMS.",
                file=path.name,
                found=_(FILE_KINDS[found].title),
            )
        )
    if (kind, found) == ("roster", "canvas-gradebook"):
        return replace(read_canvas_roster(path), kind="roster")
    return replace(_read(path, found, choices, course), kind=found)


def _check_ids(choices: Choices) -> None:
    if not all(map(identifier, filter(None, (choices.quiz, *choices.questions)))):
        raise InputError(
            ngettext(
                "Each id of a quiz or a question is plain text of up to %(count)s character.",
                "Each id of a quiz or a question is plain text of up to %(count)s characters.",
                MAX_ID_LENGTH,
            )
        )


def _read(path: Path, kind: str, choices: Choices, course: KnownCourse) -> Upload:
    match kind:
        case "case":
            return frameworks.read_case(path)
        case "canvas-gradebook":
            return read_canvas_gradebook(path, course)
        case "canvas-outcomes":
            return frameworks.read_canvas_outcomes(path)
        case "canvas-quiz":
            return read_student_analysis(path, choices, course)
        case "moodle-competencies":
            return frameworks.read_moodle_competencies(path)
        case "moodle-gradebook":
            return read_moodle_gradebook(path, choices, course)
        case "moodle-grades":
            return read_quiz_grades(path, choices, course)
        case "moodle-log":
            return read_moodle_log(path, choices, course)
        case "moodle-questions":
            return read_question_xml(path, choices.concepts_from)
    times = Times(course.timezone, choices.date_order)
    return read_kind(kind, path, times, People(course.members, choices.unmatched))
