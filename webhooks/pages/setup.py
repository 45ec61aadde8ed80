"""The set-up pages and their forms."""

import tempfile
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from flask import Blueprint, g, render_template, request
from pydantic import Field
from werkzeug import Response
from werkzeug.utils import secure_filename

from services.core.deliveries import DigestChoices
from services.core.errors import InputError
from services.core.uploads import LinkKind, Named, Upload
from services.flows.outbound import notification_setup
from services.flows.teaching import course_settings, course_setup
from webhooks.pages.display import done, page_number
from webhooks.pages.forms import Form, RowId, read_form
from webhooks.pages.guard import MAX_UPLOAD_MEGABYTES

blueprint = Blueprint("setup", __name__, url_prefix="/setup")

UPLOADS = {
    "questions": ("Question map", "question, concept; optional name, url"),
    "concepts": ("Concepts", "concept; optional name, url"),
    "links": ("Links between concepts", "from, to; optional kind"),
    "roster": ("Roster and final results", "student; optional name, role, left, result"),
    "answers": ("Answers", "student, question, correct, time"),
    "scores": ("Scores", "student, assessment, score, max, time; optional due"),
    "activity": ("Activity", "student, type, time; optional count"),
    "moodle-questions": ("Moodle question bank", "Moodle XML, with tags or categories as concepts"),
    "moodle-grades": ("Moodle quiz grades", "the export with a mark for each question"),
    "moodle-competencies": ("Moodle competencies", "the framework's CSV export"),
    "canvas-outcomes": ("Canvas outcomes", "the CSV export"),
    "case": ("CASE framework", "JSON"),
}
# The readers' messages name the options of `recourse import`, which are fields here.
FIELD_WORDS = {
    "pass --date-order dmy or --date-order mdy": "choose below what such a date means",
    "--quiz, the id in the quiz's URL, and --questions": "the ids under “For a Moodle quiz's grades”",
    "--quiz": "the quiz's field",
    "--questions": "the questions' field",
}
Name = Annotated[str, Field(max_length=300)]


class Dates(Form):
    start: date
    end: date
    timezone: ZoneInfo


class Threshold(Form):
    threshold: float


class Levers(Form):
    locked: list[Name]


class Run(Form):
    course: RowId


class Mapping(Form):
    concept: Name = ""
    question: list[str]
    scope: Literal["ticked", "found"]
    change: Literal["add", "remove"]


class Concepts(Form):
    key: list[str] = Field(min_length=1)
    name: list[Name]
    url: list[Annotated[str, Field(pattern=r"^(https?://\S+)?$", max_length=2000)]]


class Link(Form):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    kind: LinkKind


class File(Form):
    kind: str
    date_order: Literal["dmy", "mdy"] | None = None
    concepts_from: Literal["tags", "categories"] | None = None
    quiz: str | None = None
    questions: str = ""


@blueprint.get("/")
def course() -> str:
    return render_template("pages/setup_course.html", zones=_zones(), **course_setup.course_page(g.visitor))


@blueprint.post("/dates")
def save_dates() -> Response:
    form = read_form(Dates)
    course_setup.save_dates(g.course, form.start, form.end, form.timezone.key)
    return done("saved", ".course")


@blueprint.post("/threshold")
def save_threshold() -> Response:
    course_settings.configure(g.course, threshold=read_form(Threshold).threshold)
    return done("replanning", ".course")


@blueprint.post("/levers")
def save_levers() -> Response:
    course_setup.save_levers(g.course, read_form(Levers).locked)
    return done("replanning", ".course")


@blueprint.post("/run")
def link_run() -> Response:
    course_setup.link_run(g.visitor, read_form(Run).course)
    return done("replanning", ".course")


@blueprint.get("/questions")
def questions() -> str:
    found = course_setup.questions_page(g.course, search=_search(), page=page_number())
    return render_template("pages/setup_questions.html", **found)


@blueprint.post("/questions")
def map_questions() -> Response:
    form = read_form(Mapping)
    keys = form.question if form.scope == "ticked" else None
    course_setup.map_questions(g.course, form.concept, keys=keys, search=_search(), add=form.change == "add")
    return done("replanning", ".questions", search=_search())


@blueprint.get("/concepts")
def concepts() -> str:
    return render_template(
        "pages/setup_concepts.html", **course_setup.concepts_page(g.course, page=page_number())
    )


@blueprint.post("/concepts")
def save_concepts() -> Response:
    form = read_form(Concepts)
    rows = zip(form.key, form.name, form.url, strict=False)
    course_setup.save_concepts(g.course, [Named(key, name or None, url or None) for key, name, url in rows])
    return done("saved", ".concepts", page=page_number())


@blueprint.post("/links")
def save_link() -> Response:
    form = read_form(Link)
    course_setup.save_link(g.course, form.source, form.target, form.kind)
    return done("replanning", ".concepts")


@blueprint.get("/uploads")
def uploads(problem: str | None = None, read: Upload | None = None) -> str:
    return render_template(
        "pages/setup_uploads.html", kinds=UPLOADS, megabytes=MAX_UPLOAD_MEGABYTES, problem=problem, read=read
    )


@blueprint.post("/uploads")
def upload() -> str | tuple[str, int]:
    form, file = read_form(File), request.files.get("file")
    if form.kind not in UPLOADS or not file:
        return uploads("Choose a file, and say what is in it."), 400
    options = {
        "date_order": form.date_order,
        "concepts_from": form.concepts_from,
        "quiz": form.quiz,
        "questions": form.questions.replace(",", " ").split(),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"upload{Path(secure_filename(f'x{file.filename}')).suffix[:10]}"
        file.save(path)
        try:
            return uploads(read=course_setup.upload_file(g.course, form.kind, path, **options))
        except InputError as error:
            problem = str(error).replace(str(path), path.name)
    for old, new in (FIELD_WORDS | {path.name: file.filename or ""}).items():
        problem = problem.replace(old, new)
    return uploads(problem), 400


@blueprint.get("/notifications")
def notifications() -> str:
    return render_template(
        "pages/setup_notifications.html", **notification_setup.notifications_page(g.visitor)
    )


@blueprint.post("/notifications")
def choose_digests() -> Response:
    notification_setup.choose_digests(
        g.visitor, DigestChoices("daily" in request.form, "weekly" in request.form)
    )
    return done("saved", ".notifications")


@blueprint.post(f"/deliveries/<int(max={2**63 - 1}):delivery_id>")
def resend(delivery_id: int) -> Response:
    notification_setup.resend(g.course, delivery_id)
    return done("queued", ".notifications")


def _search() -> str:
    return request.args.get("search", "").strip()


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
