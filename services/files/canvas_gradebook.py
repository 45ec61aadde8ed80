"""Canvas's gradebook export, which has the ids that events carry, of both users and assignments."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _
from services.core.readings import Assessment
from services.core.uploads import Member, Upload
from services.files import cells
from services.files.gradebooks import GradebookMark, dated_scores, read_marks
from services.files.known_course import KnownCourse
from services.files.left_out import left_out
from services.files.people import first_name_first
from services.files.table import Table, read_table

ASSIGNMENT_HEADING = re.compile(r"(.*) \(([0-9]{1,20})\)")
DOWNLOAD_TIME = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d)(\d\d)_Grades")  # how its name starts
TEST_LOGIN = re.compile(r"[0-9a-f]{40}")


def is_canvas_gradebook(header: Sequence[str]) -> bool:
    has_names = "student" in header or "lastname" in header
    return (
        has_names
        and "id" in header
        and ("sis login id" in header or "sis user id" in header or _has_assignments(header))
    )


def _has_assignments(header: Sequence[str]) -> bool:
    return "section" in header and any(map(ASSIGNMENT_HEADING.fullmatch, header))


def read_canvas_roster(path: Path) -> Upload:
    """Read only the students, with their sections."""
    table, _points = _read_rows(path)
    written = table.optional("section", cells.name)
    single = set(written)
    members = [
        member._replace(sections=_sections(text, single) if text else ())
        for member, text in zip(_members(table), written, strict=True)
    ]
    return table.export(roster=members, roster_columns=["section"] if "section" in table.header else [])


def read_canvas_gradebook(path: Path, course: KnownCourse) -> Upload:
    table, points = _read_rows(path)
    if points is None:
        raise InputError(_("%(file)s lacks its row of Points Possible. Export it again.", file=path.name))
    members = _members(table)
    assessments, tops, pointless = {}, {}, []
    for column, possible in zip(table.header, points, strict=True):
        is_total = any(map(str.isalpha, possible))  # it says "(read only)"
        if is_total or not (found := ASSIGNMENT_HEADING.fullmatch(column)):
            continue
        title = cells.name(table.heading(column).rpartition("(")[0])
        if (top := _points(possible)) > 0:
            assessments[column], tops[column] = Assessment(found[2], title or None), top
        else:
            pointless.append(title)
    table.left_out += left_out(_("The assignment has no points"), pointless, unit="columns")
    marks = [
        GradebookMark(member.id, assessments[column].assessment, value, tops[column])
        for column, values in read_marks(table, list(tops)).items()
        for member, value in zip(members, values, strict=True)
        if value is not None
    ]
    named = {key for key, assessment in course.assessments.items() if assessment.name}
    return table.export(
        roster=members,
        assessments=[each for each in assessments.values() if each.assessment not in named],
        scores=dated_scores(table, marks, course, _download_time(path, course)),
    )


def _read_rows(path: Path) -> tuple[Table, list[str] | None]:
    """Return the table of real students, and the row of points possible."""
    table = read_table(path, ["id"], advice=" " + _("Download Canvas's gradebook with Grades > Export."))
    ids = table.texts("id")
    first_student = next((row for row, text in enumerate(ids) if text), len(ids))
    above = [table.row(row) for row in range(first_student)]
    points = next((row for row in above if "points possible" in map(cells.heading, row)), None)
    table.drop(range(first_student), _("It describes the columns, and holds no data"))
    # Student View's account has a made-up login, and no id from the student records.
    rows = zip(_names(table), table.texts("sis user id"), table.texts("sis login id"), strict=True)
    tests = [
        row
        for row, (name, sis_id, login) in enumerate(rows)
        if not sis_id
        and (name == "Test Student" or (row == len(table.lines) - 1 and TEST_LOGIN.fullmatch(login)))
    ]
    table.drop(tests, _("It is Canvas's test student"))
    return table, points


def _names(table: Table) -> list[str | None]:
    if "student" in table.header:
        return table.optional("student", lambda text: cells.name(first_name_first(text)))
    parts = zip(table.optional("firstname", cells.name), table.optional("lastname", cells.name), strict=True)
    return [" ".join(filter(None, pair)) or None for pair in parts]


def _members(table: Table) -> list[Member]:
    ids = table.ids("id", cells.numeric_id)
    table.agreed("id", ids, table.lines)  # a student has one row
    return list(map(Member, ids, _names(table)))


def _sections(text: str, single: set[str | None]) -> tuple[str, ...]:
    """Split "A, B, and C" where one of its parts is some student's only section. A name can hold "and"."""
    parts = re.split(r", and |, | and ", text)
    return tuple(sorted(set(parts))) if single.intersection(parts) else (text,)


def _points(text: str) -> float:
    try:
        return cells.exported_number(text)
    except cells.CellError:
        return 0


def _download_time(path: Path, course: KnownCourse) -> datetime | None:
    if not (found := DOWNLOAD_TIME.match(path.name)):
        return None
    try:
        return cells.time("".join(found.groups()), None, course.timezone).astimezone(UTC) + timedelta(
            minutes=1
        )
    except cells.CellError:
        return None
