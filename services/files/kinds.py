"""Our own kinds of table."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from services.core.errors import InputError
from services.core.language import N_, _, format_number
from services.core.readings import Assessment, FinalResult, Role
from services.core.uploads import (
    ActivityRow,
    AnswerRow,
    CourseRow,
    LinkKind,
    Member,
    Named,
    ScoreRow,
    Upload,
    fault_in_dates,
)
from services.events import texts
from services.files import cells
from services.files.catalogue import FILE_KINDS
from services.files.left_out import left_out
from services.files.people import People
from services.files.table import Table, read_table

MAX_COUNT = 10**8  # for one student, type and time
LINK_KINDS: dict[LinkKind, str] = {"prerequisite": "prerequisite", "related": "related", "none": "none"}
ROLES: dict[Role, str] = {
    "student": "student, learner",
    "teacher": "teacher, instructor, editingteacher, non-editing teacher, ta, assistant, tutor, staff",
    "other": "other, observer, designer, manager, guest",
}
RESULTS: dict[FinalResult, str] = {
    "pass": "pass, passed, distinction",
    "fail": "fail, failed",
    "withdrawn": "withdrawn, withdrew",
}


def read_kind(
    kind: str, path: Path, times: cells.Times = cells.UTC_TIMES, people: People | None = None
) -> Upload:
    table = read_table(path, FILE_KINDS[kind].columns, times)
    if people and "student" in FILE_KINDS[kind].columns:
        people.replace_names(table)
    return table.upload(**READERS[kind](table))


def _students(table: Table) -> list[str]:
    return table.ids("student", cells.person)


def _times(table: Table) -> list[datetime]:
    return table.required("time", cells.happened(table.time_parser("time")))


def _named(table: Table, ids: list[str]) -> list[Named]:
    names = table.agreed("name", ids, table.optional("name", cells.name))
    urls = table.agreed("url", ids, table.optional("url", cells.url))
    return [Named(each, names.get(each), urls.get(each)) for each in dict.fromkeys(ids)]


def _concepts(table: Table) -> dict[str, Any]:
    concepts = table.required("concept", cells.identifier)
    descriptions = table.agreed("description", concepts, table.free_text("description", texts.one_line))
    return {"concepts": _named(table, concepts), "concept_descriptions": descriptions}


def _links(table: Table) -> dict[str, Any]:
    pairs = list(
        zip(table.required("from", cells.identifier), table.required("to", cells.identifier), strict=True)
    )
    kinds = [kind or "prerequisite" for kind in table.optional("kind", cells.choice(LINK_KINDS))]
    loops = (source for source, target in pairs if source == target)
    table.left_out += left_out(_("It links a concept to itself"), loops)
    return {"links": table.agreed("kind", pairs, kinds)}


def _questions(table: Table) -> dict[str, Any]:
    questions = table.ids("question")
    concepts = table.optional("concept", cells.identifier)
    contents = {
        "questions": _named(table, questions),
        "question_map": list(
            dict.fromkeys(pair for pair in zip(questions, concepts, strict=True) if pair[1])
        ),
        "question_texts": table.agreed("text", questions, table.optional("text", texts.question_text)),
    }
    assessments_of: dict[str, set[str]] = {}
    if "assessment" in table.header:
        for question, assessment in zip(questions, table.optional_ids("assessment"), strict=True):
            assessments_of.setdefault(question, set()).update([assessment] if assessment else [])
    if table.unused and table.used.intersection(table.header) == {"question"}:  # surely a misnamed column
        raise InputError(
            _(
                "%(file)s, line %(line)s: the header lacks the column 'concept', 'assessment' or 'text'.",
                file=table.path.name,
                line=table.header_line,
            )
        )
    return contents | {"assessments_of": assessments_of}


def _assessments(table: Table) -> dict[str, Any]:
    keys, time = table.ids("assessment"), table.time_parser("opens", "due", "closes")
    readers: dict[str, tuple[str, Callable[[str], Any]]] = {  # each detail's column and parser
        "name": ("name", cells.name),
        "url": ("url", cells.or_blank(cells.whole_url)),
        "opens_at": ("opens", _unless_unset(time)),
        "due_at": ("due", _unless_unset(cells.deadline(time))),
        "closes_at": ("closes", _unless_unset(cells.deadline(time))),
        "attempts": ("attempts", cells.attempt_limit),
        "visible": ("visible", cells.or_blank(cells.visibility)),
    }
    values = {
        detail: table.agreed(column, keys, table.optional(column, parse))
        for detail, (column, parse) in readers.items()
        if column in table.header
    }
    rows = {key: row for row, key in enumerate(keys)}
    blanks = frozenset(values) - {"visible"}  # a blank cell never shows what is hidden
    assessments = [
        Assessment(key, **{detail: values[detail].get(key) for detail in values}, blanks=blanks)
        for key in rows
    ]
    for each in assessments:
        if each.closes_before_opening:
            raise table.error(rows[each.assessment], "closes", _("it closes before it opens"))
    return {
        "assessments": assessments,
        "assessment_lines": {key: table.lines[row] for key, row in rows.items()},
        "shows_assessments": "visible" in values or "opens_at" in values,
    }


def _unless_unset(parse: Callable[[str], datetime]) -> Callable[[str], datetime | None]:
    """Make a parser read 0, which is how Moodle stores a time that is not set, as a blank."""
    return cells.or_blank(lambda text: None if text == "0" else parse(text))


def _answers(table: Table) -> dict[str, Any]:
    correct = table.required("correct", cells.boolean)
    quizzes, responses = table.optional_ids("assessment"), table.free_text("response", texts.one_line)
    rows = map(AnswerRow, _students(table), _times(table), table.ids("question"), correct, quizzes, responses)
    details = {"quiz": "assessment", "response": "response"}
    return {
        "answers": list(rows),
        "answer_details": [name for name, column in details.items() if column in table.header],
    }


def _activity(table: Table) -> dict[str, Any]:
    number = table.number_parser("count")
    counts = table.optional("count", lambda text: cells.count(text, number))
    types = table.required("type", lambda text: cells.identifier(text).lower())
    keys = zip(_students(table), _times(table), types, strict=True)
    totals: Counter[tuple[str, datetime, str]] = Counter()
    for key, value in zip(keys, counts, strict=True):
        totals[key] += 1 if value is None else value
    if max(totals.values(), default=0) > MAX_COUNT:
        raise table.error(
            counts.index(max(filter(None, counts))),
            "count",
            _("it adds up to over %(limit)s", limit=format_number(MAX_COUNT)),
        )
    return {"activity": [ActivityRow(*key, total) for key, total in totals.items()]}


def _scores(table: Table) -> dict[str, Any]:
    number, time = table.number_parser("score", "max"), table.time_parser("time", "due")

    def positive(text: str) -> float:
        if (value := number(text)) <= 0:
            raise cells.CellError(N_("%(cell)s is not above 0"))
        return value

    assessments = table.required("assessment", cells.identifier)
    keys = list(zip(_students(table), table.required("time", cells.happened(time)), assessments, strict=True))
    tops = table.agreed("max", keys, table.required("max", positive))
    marks = table.optional("score", cells.or_blank(number))  # blank: not marked yet
    scores = table.agreed("score", keys, marks)
    # Extensions give some students a later date than the assessment's own.
    due_dates: dict[str, Counter[datetime]] = {}
    for assessment, due in zip(assessments, table.optional("due", cells.or_blank(time)), strict=True):
        if due:
            due_dates.setdefault(assessment, Counter())[due] += 1
    unmarked = (table.place(row) for row, mark in enumerate(marks) if mark is None)
    table.left_out += left_out(_("There is no score yet"), unmarked)
    return {
        "scores": [ScoreRow._make((*key, score, tops[key])) for key, score in scores.items()],
        "due_dates": {assessment: dates.most_common(1)[0][0] for assessment, dates in due_dates.items()},
    }


def _roster(table: Table) -> dict[str, Any]:
    students = _students(table)
    parsers: dict[str, Callable[[str], Any]] = {
        "name": cells.name,
        "role": cells.choice(ROLES),
        "left": cells.or_blank(table.time_parser("left")),
        "result": cells.or_blank(cells.choice(RESULTS)),
    }
    values = {
        column: table.agreed(column, students, table.optional(column, parse))
        for column, parse in parsers.items()
    }
    aliases: dict[str, list[str]] = {student: [] for student in students}
    for alias, student in table.agreed("alias", *_alias_pairs(table, students)).items():
        if alias in aliases and alias != student:
            row = students.index(alias)
            problem = _(
                "%(alias)s is also given as an alias of %(student)s", alias=repr(alias), student=repr(student)
            )
            raise table.error(row, "student", problem)
        aliases[student].append(alias)
    sections: dict[str, set[str]] = {student: set() for student in students}
    for student, section in zip(students, table.optional("section", cells.or_blank(cells.name)), strict=True):
        if section:
            sections[student].add(section)
    return {
        "roster": [
            Member(
                student,
                **{column: values[column].get(student) for column in values},
                aliases=tuple(ids),
                sections=tuple(sorted(sections[student])),
            )
            for student, ids in aliases.items()
        ],
        "roster_columns": [
            column for column in ("role", "left", "result", "section") if column in table.header
        ],
    }


def _alias_pairs(table: Table, students: list[str]) -> tuple[list[str | None], list[str | None]]:
    aliases = table.optional("alias", cells.person)
    return aliases, [student if alias else None for student, alias in zip(students, aliases, strict=True)]


def _course(table: Table) -> dict[str, Any]:
    if len(table.lines) != 1:
        line = table.lines[1] if table.lines else table.header_line + 1
        raise InputError(
            _("%(file)s, line %(line)s: a course file has exactly one row.", file=table.path.name, line=line)
        )
    time = table.time_parser("start", "end")
    start, end = (table.required(column, time)[0].date() for column in ("start", "end"))
    if fault := fault_in_dates(start, end):
        raise table.error(0, "end", fault)
    name = table.optional("name", cells.name)[0]
    curriculum = table.optional("curriculum", cells.identifier)[0]
    return {"course": CourseRow(start, end, name, curriculum, table.optional("timezone", cells.timezone)[0])}


READERS: dict[str, Callable[[Table], dict[str, Any]]] = {
    "concepts": _concepts,
    "links": _links,
    "questions": _questions,
    "assessments": _assessments,
    "answers": _answers,
    "activity": _activity,
    "scores": _scores,
    "roster": _roster,
    "course": _course,
}
