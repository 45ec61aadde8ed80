"""Moodle's gradebook export. It names students and activities, and gives the ids of neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _
from services.core.uploads import Upload
from services.files.choices import Choices
from services.files.gradebooks import GradebookMark, ask_full_marks, dated_scores, read_marks
from services.files.known_course import KnownCourse
from services.files.left_out import left_out
from services.files.people import People
from services.files.rows import DELIMITERS
from services.files.table import Table, read_table

GRADEBOOK_DELIMITERS = DELIMITERS + ":"
ITEM_HEADING = re.compile(r"(.+) \((real|percentage|letter)\)", re.IGNORECASE)
DOWNLOADED = "last downloaded from this course"
MODULES = {"assignment": "assign", "h5p": "h5pactivity", "external tool": "lti", "scorm package": "scorm"}


def is_moodle_gradebook(header: Sequence[str]) -> bool:
    return "first name" in header and (DOWNLOADED in header or any(map(ITEM_HEADING.fullmatch, header)))


def read_moodle_gradebook(path: Path, choices: Choices, course: KnownCourse) -> Upload:
    advice = " " + _("Download Grades > Export with Moodle's language set to English.")
    table = read_table(path, ["first name"], advice=advice, delimiters=GRADEBOOK_DELIMITERS)
    if not is_moodle_gradebook(table.header):
        raise InputError(_("%(file)s has no columns such as 'Quiz: Week 1 (Real)'.", file=path.name) + advice)
    downloaded = max(filter(None, table.optional(DOWNLOADED, table.time_parser(DOWNLOADED))), default=None)
    students = People(course.members).in_moodle_report(table)
    table.agreed("first name", students, table.lines)  # a student has one row
    columns_of = _columns_of_assessments(table, course)
    known_tops = _full_marks(course)
    chosen: dict[str, tuple[str, float | None]] = {}  # each assessment's column and full marks
    for key, columns in columns_of.items():
        if "real" in columns and (key in known_tops or "percentage" not in columns):
            chosen[key] = columns["real"], known_tops.get(key)
        else:
            chosen[key] = columns["percentage"], 100
    values = read_marks(table, [column for column, _top in chosen.values()])
    unstated = [key for key, (column, top) in chosen.items() if not top and set(values[column]) - {None}]
    names = [course.assessments[key].name or key for key in unstated]
    retry = " " + _("Or export it again with Percentage ticked.")
    given = dict(zip(unstated, ask_full_marks(table, names, choices.out_of, retry), strict=True))
    marks = [
        GradebookMark(student, key, value, top)
        for key, (column, stated) in chosen.items()
        if (top := stated or given.get(key))
        for student, value in zip(students, values[column], strict=True)
        if value is not None
    ]
    return table.export(scores=dated_scores(table, marks, course, downloaded))


def _columns_of_assessments(table: Table, course: KnownCourse) -> dict[str, dict[str, str]]:
    """Find the real and percentage columns of each assessment that the course knows, by the name."""
    columns_of: dict[str, dict[str, str]] = defaultdict(dict)  # by the item's title
    for column in table.header:
        if ITEM_HEADING.fullmatch(column) and (found := ITEM_HEADING.fullmatch(table.heading(column))):
            columns_of[found[1]][found[2].lower()] = column
    key_of = {title: _assessment_of(title, course) for title in columns_of}
    claims, repeats = Counter(key_of.values()), Counter(table.header)
    matched, unmatched, lettered = {}, [], []
    for title, columns in columns_of.items():
        key = key_of[title]
        if not key and title.lower().endswith(" total") and ": " not in title:
            continue
        if not key or claims[key] > 1 or any(repeats[column] > 1 for column in columns.values()):
            unmatched.append(title)
        elif columns.keys() == {"letter"}:
            lettered.append(title)
        else:
            matched[key] = columns
    reason = _(
        "The name is not that of exactly one assessment of this course. Import the course's log or an "
        "assessments file first, which give their ids"
    )
    table.left_out += left_out(reason, unmatched, unmatched=True, unit="columns")
    reason = _("It has only letters. Export it again with Percentage ticked")
    table.left_out += left_out(reason, lettered, unit="columns")
    return matched


def _assessment_of(title: str, course: KnownCourse) -> str | None:
    """Find an item such as "Quiz: Week 1". One that is kept by hand has no type before its name."""
    kind, _colon, name = title.partition(": ")
    found = course.assessments_named(title) or (course.assessments_named(name) if name else [])
    if len(found) > 1:
        module = MODULES.get(kind.lower(), kind.lower())
        found = [each for each in found if f"/mod/{module}/" in (each.url or "")]
    return found[0].assessment if len(found) == 1 else None


def _full_marks(course: KnownCourse) -> dict[str, float]:
    """Return the full marks of the assessments for which Moodle has always given the same."""
    tops = defaultdict(set)
    for each in course.load_scores():
        if each.from_lms and each.score is not None:
            tops[each.assessment].add(each.max_score)
    return {key: found.pop() for key, found in tops.items() if len(found) == 1}
