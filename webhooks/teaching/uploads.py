"""The page that takes a teacher's files."""

import tempfile
from pathlib import Path
from typing import Literal

from flask import Blueprint, g, render_template, request
from werkzeug.utils import secure_filename

from services.core.errors import InputError
from services.core.records import SourceKind
from services.core.uploads import Upload
from services.flows import course_settings
from services.flows.teaching import teacher_files
from webhooks.pages.forms import Form, read_form
from webhooks.pages.guard import MAX_UPLOAD_MEGABYTES

blueprint = Blueprint("uploads", __name__, url_prefix="/setup")

UPLOADS = {
    "questions": ("Question map", "question, concept; optional name, url"),
    "concepts": ("Concepts", "concept; optional name, url"),
    "links": ("Links between concepts", "from, to; optional kind"),
    "roster": ("Roster and final results", "student; optional name, role, left, result"),
    "answers": ("Answers", "student, question, correct, time"),
    "scores": ("Scores", "student, assessment, score, max, time; optional due"),
    "activity": ("Activity", "student, type, time; optional count"),
    "moodle-questions": (
        "Moodle question bank",
        "from Question bank > Export, in Moodle XML format; tags or categories become concepts",
    ),
    "moodle-grades": ("Moodle quiz grades", "from the quiz's Results > Grades > Download, in English"),
    "moodle-competencies": ("Moodle competencies", "the framework's CSV export"),
    "canvas-outcomes": ("Canvas outcomes", "the CSV export"),
    "case": ("CASE framework", "JSON"),
}
OTHER_LMS_FILES = {SourceKind.MOODLE: ("canvas-",), SourceKind.CANVAS: ("moodle-",)}
# The readers' messages name the options of `recourse import`, which are fields here.
FIELD_WORDS = {
    "pass --date-order dmy or --date-order mdy": "choose below what such a date means",
    "--quiz, the id in the quiz's URL, and --questions": "the ids under “For a Moodle quiz's grades”",
    "--quiz": "the quiz's field",
    "--questions": "the questions' field",
}


class File(Form):
    kind: str
    date_order: Literal["dmy", "mdy"] | None = None
    concepts_from: Literal["tags", "categories"] | None = None
    quiz: str | None = None
    questions: str = ""


@blueprint.get("/uploads")
def form(problem: str | None = None, read: Upload | None = None) -> str:
    foreign = OTHER_LMS_FILES.get(course_settings.source_of(g.course).kind, ("moodle-", "canvas-"))
    return render_template(
        "teaching/setup_uploads.html",
        kinds={kind: words for kind, words in UPLOADS.items() if not kind.startswith(foreign)},
        quizzes=teacher_files.quizzes(g.course),
        megabytes=MAX_UPLOAD_MEGABYTES,
        problem=problem,
        read=read,
    )


@blueprint.post("/uploads")
def upload() -> str | tuple[str, int]:
    fields, file = read_form(File), request.files.get("file")
    if fields.kind not in UPLOADS or not file:
        return form("Choose a file, and say what is in it."), 400
    options = {
        "date_order": fields.date_order,
        "concepts_from": fields.concepts_from,
        "quiz": fields.quiz,
        "questions": fields.questions.replace(",", " ").split(),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"upload{Path(secure_filename(f'x{file.filename}')).suffix[:10]}"
        file.save(path)
        try:
            return form(read=teacher_files.upload_file(g.course, fields.kind, path, **options))
        except InputError as error:
            problem = str(error).replace(str(path), path.name)
    for old, new in (FIELD_WORDS | {path.name: file.filename or ""}).items():
        problem = problem.replace(old, new)
    return form(problem), 400
