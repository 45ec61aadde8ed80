"""The page that takes a teacher's files."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flask import Blueprint, g, render_template, request
from werkzeug.utils import secure_filename

from services.core.errors import InputError
from services.core.language import N_, _
from services.flows.teaching import teacher_files
from webhooks.pages.forms import Form, read_form
from webhooks.pages.guard import MAX_UPLOAD_MEGABYTES

blueprint = Blueprint("uploads", __name__, url_prefix="/setup")


@dataclass(frozen=True)
class UploadKind:
    """A kind of file as the page describes it: a table by its columns, and an export by a hint."""

    name: str
    columns: Sequence[str] = ()
    optional_columns: Sequence[str] = ()
    hint: str | None = None


UPLOADS = {
    "questions": UploadKind(
        N_("Question map"), ["question"], ["concept", "assessment", "name", "text", "url"]
    ),
    "assessments": UploadKind(
        N_("Assessments"), ["assessment"], ["name", "url", "opens", "due", "closes", "attempts", "visible"]
    ),
    "concepts": UploadKind(N_("Concepts"), ["concept"], ["name", "url"]),
    "links": UploadKind(N_("Links between concepts"), ["from", "to"], ["kind"]),
    "roster": UploadKind(
        N_("Roster and final results"), ["student"], ["name", "role", "left", "result", "section"]
    ),
    "answers": UploadKind(
        N_("Answers"), ["student", "question", "correct", "time"], ["assessment", "response"]
    ),
    "scores": UploadKind(N_("Scores"), ["student", "assessment", "score", "max", "time"], ["due"]),
    "activity": UploadKind(N_("Activity"), ["student", "type", "time"], ["count"]),
    "moodle-questions": UploadKind(
        N_("Moodle question bank"),
        hint=N_("from Question bank > Export, in Moodle XML format; its categories become concepts"),
    ),
    "moodle-grades": UploadKind(
        N_("Moodle quiz grades"), hint=N_("from the quiz's Results > Grades > Download, in English")
    ),
    "moodle-competencies": UploadKind(N_("Moodle competencies"), hint=N_("the framework's CSV export")),
    "canvas-outcomes": UploadKind(N_("Canvas outcomes"), hint=N_("the CSV export")),
    "case": UploadKind(N_("CASE framework"), hint=N_("JSON")),
}
# The readers' messages name the options of `recourse import`, which are fields here.
# Each key is part of such a message, so its translation must be part of that message's translation.
FIELD_WORDS = {
    N_("pass --date-order dmy or --date-order mdy"): N_("choose below what such a date means"),
    N_("--quiz, the id in the quiz's URL, and --questions"): N_("the ids under “For a Moodle quiz's grades”"),
    N_("--quiz"): N_("the quiz's field"),
    N_("--questions"): N_("the questions' field"),
}


class UploadForm(Form):
    kind: str
    date_order: Literal["dmy", "mdy"] | None = None
    concepts_from: Literal["tags", "categories"] | None = None
    quiz: str | None = None
    questions: str = ""


@blueprint.get("/uploads")
def form(problem: str | None = None, uploaded: teacher_files.UploadedFile | None = None) -> str:
    page = teacher_files.load_uploads_page(g.course)
    return render_template(
        "teaching/setup_uploads.html",
        kinds={key: kind for key, kind in UPLOADS.items() if key not in page.foreign_kinds},
        page=page,
        megabytes=MAX_UPLOAD_MEGABYTES,
        problem=problem,
        uploaded=uploaded,
    )


@blueprint.post("/uploads")
def upload() -> str | tuple[str, int]:
    fields, file = read_form(UploadForm), request.files.get("file")
    if fields.kind not in UPLOADS or not file:
        return form(_("Choose a file, and say what is in it.")), 400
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
            return form(uploaded=teacher_files.upload_file(g.course, fields.kind, path, **options))
        except InputError as error:
            problem = str(error).replace(str(path), path.name)
    for option, field in FIELD_WORDS.items():
        problem = problem.replace(_(option), _(field))
    return form(problem.replace(path.name, file.filename or "")), 400
