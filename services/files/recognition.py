"""Telling which kind a file is, so that nobody has to know."""

from collections.abc import Callable, Sequence
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _
from services.files import canvas_gradebook, canvas_quiz, moodle_gradebook, moodle_grades, moodle_log
from services.files.catalogue import FILE_KINDS
from services.files.choices import ChoiceNeededError, Option
from services.files.file_types import file_type
from services.files.table import possible_headers

EXPORT_HEADERS: dict[str, Callable[[Sequence[str]], bool]] = {
    "canvas-gradebook": canvas_gradebook.is_canvas_gradebook,
    "canvas-quiz": canvas_quiz.is_student_analysis,
    "canvas-outcomes": lambda header: "vendor_guid" in header and "object_type" in header,
    "moodle-log": moodle_log.is_log_header,
    "moodle-gradebook": moodle_gradebook.is_moodle_gradebook,
    "moodle-grades": moodle_grades.is_quiz_report,
    "moodle-competencies": lambda header: "parent id number" in header and "short name" in header,
}
BY_TYPE = {"xml": ("moodle-questions", b"<quiz"), "json": ("case", b'"CF')}  # with a sign of that kind
TABLES = {key: kind for key, kind in FILE_KINDS.items() if kind.columns}
OUR_COLUMNS = {column for kind in TABLES.values() for column in (*kind.columns, *kind.optional_columns)}


def settle_kind(path: Path, chosen: str | None) -> str:
    """Return the kind to read a file as. Asks if that is unknown, or is not the kind that was chosen."""
    if not path.stat().st_size:
        raise InputError(_("%(file)s is empty. Download or save it again.", file=path.name))
    found = _recognise(path, chosen)
    if chosen is None:
        if found:
            return found
        problem = _(
            "%(file)s is of no kind that can be told by its headings. Say which it is.", file=path.name
        )
        raise ChoiceNeededError(
            problem,
            "kind",
            _("What is in %(file)s?", file=path.name),
            _options([key for key, kind in FILE_KINDS.items() if not kind.operator_only]),
        )
    if found is None or found == chosen:
        return chosen
    if chosen in FILE_KINDS[found].serves_as:
        return found
    titles = {"file": path.name, "found": _(FILE_KINDS[found].title), "chosen": _(FILE_KINDS[chosen].title)}
    mismatch = _("%(file)s looks like “%(found)s”, and not like “%(chosen)s”.", **titles)
    problem = mismatch + " " + _("Import it as %(kind)s.", kind=found)
    raise ChoiceNeededError(problem, "kind", mismatch + " " + _("Read it as that?"), _options([found]))


def _options(kinds: Sequence[str]) -> list[Option]:
    return [Option(key, _(FILE_KINDS[key].title)) for key in kinds]


def _recognise(path: Path, chosen: str | None) -> str | None:
    """Name the file's kind, if it shows one. A table that has the chosen kind's columns is of that kind."""
    if (sort := file_type(path)) in BY_TYPE:
        return _recognise_document(path, sort, chosen)
    wanted = set(TABLES[chosen].columns) if chosen in TABLES else None
    other = None
    for header in possible_headers(path, moodle_gradebook.GRADEBOOK_DELIMITERS):
        export = next((kind for kind, fits in EXPORT_HEADERS.items() if fits(header.names)), None)
        # The Student column of Canvas's gradebook holds names, so there our heading is a coincidence.
        if wanted and wanted <= set(header.names) and export != "canvas-gradebook":
            return chosen
        export = export or ("moodle-log" if moodle_log.is_log_row(header.written) else None)
        if export and (not wanted or export == "canvas-gradebook"):
            return export
        may_be_ours = header.delimiter != ":" and (wanted or not chosen or header.line == 1)
        ours = _our_table(header.names) if may_be_ours else None
        # A file that lacks one of the chosen kind's columns can still look like a simpler kind.
        is_incomplete = (
            ours and wanted and set(TABLES[ours].columns) < wanted and not _explains(ours, header.names)
        )
        other = other or export or (None if is_incomplete else ours)
    return other


def _recognise_document(path: Path, sort: str, chosen: str | None) -> str:
    kind, sign = BY_TYPE[sort]
    with path.open("rb") as file:
        if chosen == kind or chosen in FILE_KINDS[kind].serves_as or sign in file.read(2**16):
            return kind
    raise InputError(
        _(
            "%(file)s is %(type)s, and not a table. Download the same data as CSV or xlsx.",
            file=path.name,
            type=sort.upper(),
        )
    )


def _explains(kind: str, header: Sequence[str]) -> bool:
    return set(header) <= {"", *TABLES[kind].columns, *TABLES[kind].optional_columns}


def _our_table(header: Sequence[str]) -> str | None:
    """Name the one kind of our tables that has all of these headings that are ours, and needs no other."""
    ours = OUR_COLUMNS.intersection(header)
    fitting = [
        key for key, kind in TABLES.items() if set(kind.columns) <= ours and _explains(key, list(ours))
    ]
    return fitting[0] if len(fitting) == 1 else None
