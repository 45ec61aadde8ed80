"""Moodle's log export, read as the activity that its events would have given.

Its columns are found by their places, and its rows are understood by their descriptions. Moodle translates
the headings and the names of events, but writes every description in English.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from services.core.errors import InputError
from services.core.language import _
from services.core.readings import Assessment
from services.core.uploads import ActivityRow, Member, Upload
from services.files import cells
from services.files.choices import Choices, DateOrder
from services.files.known_course import KnownCourse
from services.files.table import Table, read_table

COLUMNS = ("time", "name", "affected user", "context", "component", "event", "description", "origin", "ip")
ENGLISH_HEADINGS = {"user full name": "name", "event context": "context", "event name": "event"}
GUEST = "1"  # the id of the guest account on every site
DEED = re.compile(r"The user with (?:the )?id '([0-9]{1,18})' (?:has )?(.*)", re.DOTALL)
MODULE = re.compile(r"'?(\w+)'? (?:activity )?with (?:the )?course module id '([0-9]{1,18})'")
COURSE_VIEW = re.compile(
    r"viewed the (?:section number '\d+' of the course|section|(course)) with id '(\d+)'"
)
TYPES = {"assignment": "assign", "database": "data", "h5p": "h5pactivity"}  # where the words differ
GRADED_TYPES = ("assign", "h5pactivity", "lesson", "lti", "quiz", "scorm", "workshop")
# The deeds that the Moodle plugin reports. They are a little more than logstore_xapi's.
TAKING_PART = re.compile(
    r"(added|answered|created|downloaded|ended|launched|made|reviewed|started|submitted|viewed) "
    r"(?!the submission (status|confirmation|form)|their submission|an? (online text|file) submission)"
)
STAFF_WORK = re.compile(
    r"viewed the (live )?log report|viewed the (grader report|grading (table|form)|edit page|report ')"
    r"|exported grades|(created|updated|deleted) (the '\w+' activity|the course|section number|a new slot)"
    r"|graded the submission|manually graded|created the (override|chapter|field|page break)"
    r"|downloaded (all the submissions|the report)|viewed the (batch set|subscribers list|essay grade)"
)
DAY_WITHOUT_ZERO = {"dmy": re.compile(r"[1-9]/0\d/"), "mdy": re.compile(r"0\d/[1-9]/")}


class _Deed(NamedTuple):
    user: str
    type: str | None  # of activity; None if the deed is not taking part
    module: str | None
    course: str | None
    is_staff_work: bool


def is_log_header(header: Sequence[str]) -> bool:
    return {"time", "event name", "description"} <= set(header)


def is_log_row(row: Sequence[str]) -> bool:
    return len(row) == len(COLUMNS) and bool(DEED.match(row[COLUMNS.index("description")]))


def read_moodle_log(path: Path, choices: Choices, course: KnownCourse) -> Upload:
    advice = " " + _("Download the course's Reports > Logs as CSV or xlsx.")
    table = read_table(path, ("time", "name", "context", "description"), rename=_rename, advice=advice)
    table.times = cells.Times(course.timezone, choices.date_order or _date_order(table))
    deed_of = {text: _read_deed(text) for text in dict.fromkeys(table.texts("description"))}
    known = list(filter(None, deed_of.values()))
    if table.lines and not known:
        raise InputError(_("%(file)s has no rows of a Moodle log.", file=path.name) + advice)
    _check_course(path, known, course)
    assessments = _new_assessments(table, deed_of, course)
    names = _keep_students_activity(table, deed_of, course)
    times = table.required("time", cells.happened(table.time_parser("time")))
    counts = Counter(
        (deed.user, time, deed.type)
        for text, time in zip(table.texts("description"), times, strict=True)
        if (deed := deed_of[text]) and deed.type
    )
    has_seconds = any(time.second for time in times)  # one click can write several rows
    return table.export(
        activity=[ActivityRow(*key, 1 if has_seconds else count) for key, count in counts.items()],
        roster=[Member(user, names.get(user)) for user in dict.fromkeys(key[0] for key in counts)],
        assessments=assessments,
    )


def _rename(header: list[str]) -> list[str]:
    if is_log_header(header):
        return [ENGLISH_HEADINGS.get(heading, heading) for heading in header]
    return list(COLUMNS) if len(header) == len(COLUMNS) and all(header) else []


def _date_order(table: Table) -> DateOrder | None:
    """Return the order that the dates prove. Moodle drops the day's leading zero, and keeps the month's."""
    dates = {text[:10] for text in table.texts("time")}
    shown: list[DateOrder] = [
        order for order in ("dmy", "mdy") if any(map(DAY_WITHOUT_ZERO[order].match, dates))
    ]
    return cells.date_order(dates) or (shown[0] if len(shown) == 1 else None)


def _read_deed(description: str) -> _Deed | None:
    if not (found := DEED.match(" ".join(description[:500].split()))):
        return None
    user, what = found.groups()
    if view := COURSE_VIEW.match(what):
        return _Deed(user, "navigation", None, view[1] and view[2], is_staff_work=False)
    is_staff_work = bool(STAFF_WORK.match(what))
    module = MODULE.search(what)
    kind = module and TYPES.get(module[1].lower(), module[1].lower())
    takes_part = TAKING_PART.match(what) and not is_staff_work
    return _Deed(
        user,
        kind if takes_part else None,
        module[2] if module and kind in GRADED_TYPES else None,
        None,
        is_staff_work,
    )


def _check_course(path: Path, deeds: Sequence[_Deed], course: KnownCourse) -> None:
    courses = {deed.course for deed in deeds if deed.course}
    if len(courses) > 1:
        raise InputError(_("%(file)s is the log of several courses. Download that of one.", file=path.name))
    members = {member.id for member in course.members}
    if members and courses - {course.key} and members.isdisjoint(deed.user for deed in deeds):
        raise InputError(
            _(
                "%(file)s is the log of another course, whose id is %(id)s. Nobody in it is in this course.",
                file=path.name,
                id=courses.pop(),
            )
        )


def _new_assessments(table: Table, deed_of: dict[str, _Deed | None], course: KnownCourse) -> list[Assessment]:
    """Name the graded activities that the course lacks a name for, so that a gradebook can find their ids."""
    names: dict[str, str] = {}
    for text, context in zip(table.texts("description"), table.optional("context", cells.name), strict=True):
        if (deed := deed_of[text]) and deed.module and context and ": " in context:
            names.setdefault(deed.module, context.partition(": ")[2])
    named = {key for key, assessment in course.assessments.items() if assessment.name}
    return [Assessment(key, name) for key, name in names.items() if key not in named]


def _keep_students_activity(
    table: Table, deed_of: dict[str, _Deed | None], course: KnownCourse
) -> dict[str, str]:
    """Drop every other row, and return each user's name."""
    deeds, names = (
        [deed_of[text] for text in table.texts("description")],
        table.optional("name", cells.or_blank(cells.name)),
    )
    seen: dict[str, set[str]] = defaultdict(set)
    for deed, name in zip(deeds, names, strict=True):
        if deed and name and " as " not in name:
            seen[deed.user].add(name)
    # Staff who log in as a student are named as in "Tess Ash as Ida Oak", which is longer in any language.
    own_name = {user: min(sorted(written), key=len) for user, written in seen.items()}
    staff = {deed.user for deed in deed_of.values() if deed and deed.is_staff_work}
    staff |= {GUEST} - {member.id for member in course.members}
    idle, by_staff = _("It is not taking part in the course"), _("It is by staff or a guest")

    def reason(deed: _Deed | None, name: str | None) -> str | None:
        if not (deed and deed.type):
            return idle
        return by_staff if deed.user in staff or name != own_name.get(deed.user) else None

    reasons = list(map(reason, deeds, names))
    for why, column in ((idle, "event"), (by_staff, "name")):
        rows, examples = (
            [row for row, each in enumerate(reasons) if each == why],
            table.optional(column, cells.name),
        )
        table.drop(rows, why, (examples[row] or table.place(row) for row in rows))
        reasons = [each for each in reasons if each != why]
    return own_name
