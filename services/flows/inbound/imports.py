"""Importing a file into a course."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from services.core.errors import InputError
from services.core.uploads import Upload
from services.events.values import MAX_ID_LENGTH, identifier
from services.files import frameworks, kinds, moodle_quiz
from services.files.cells import DateOrder, Times
from services.flows.inbound.uploads import MarkChanges, apply_upload
from services.store import courses, sources
from services.store.database import snapshot
from services.store.people import rosters

FRAMEWORKS: dict[str, Callable[[Path], Upload]] = {
    "case": frameworks.read_case,
    "canvas-outcomes": frameworks.read_canvas_outcomes,
    "moodle-competencies": frameworks.read_moodle_competencies,
}
BY_SUFFIX = {("questions", ".xml"): "moodle-questions", ("concepts", ".json"): "case"}


@dataclass(frozen=True)
class ImportSummary:
    kind: str
    rows: int
    skipped_rows: int
    ignored_columns: list[str]
    marks: MarkChanges | None


def import_file(kind: str, path: Path, source: str, course: str, **options: Any) -> ImportSummary:
    upload = read_upload(kind, path, source, course, **options)
    with snapshot() as db:
        source_id = sources.get_source(db, source).id
    marks = apply_upload(source_id, course, upload)
    return ImportSummary(kind, upload.rows, upload.skipped_rows, list(upload.ignored_columns), marks)


def read_upload(
    kind: str,
    path: Path,
    source: str,
    course: str,
    *,
    date_order: DateOrder | None = None,
    concepts_from: moodle_quiz.ConceptSource | None = None,
    quiz: str | None = None,
    questions: Sequence[str] = (),
) -> Upload:
    if identifier(course) != course:
        raise InputError(f"A course's id is 1 to {MAX_ID_LENGTH} characters with no space at either end.")
    with snapshot() as db:
        source_id = sources.get_source(db, source).id
        known = courses.find_course(db, source_id, course)
        members = rosters.ids_and_names(db, known) if known and kind == "moodle-grades" else []
    times = Times(known.timezone if known else "UTC", date_order)
    kind = BY_SUFFIX.get((kind, path.suffix.lower()), kind)
    if kind in FRAMEWORKS:
        return FRAMEWORKS[kind](path)
    if kind == "moodle-questions":
        return moodle_quiz.read_question_xml(path, concepts_from)
    if kind == "moodle-grades":
        return moodle_quiz.read_quiz_grades(path, quiz, questions, members, times)
    return kinds.read_kind(kind, path, times)
