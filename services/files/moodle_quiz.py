"""Moodle's question bank export (XML) and a quiz's grades export."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from services.core.errors import InputError
from services.core.language import _, ngettext
from services.core.uploads import AnswerRow, Member, Named, ScoreRow, Upload
from services.events import texts
from services.events.values import MAX_ID_LENGTH, identifier, label
from services.files import cells, moodle_categories
from services.files.choices import ConceptSource
from services.files.frameworks import related_links
from services.files.left_out import left_out
from services.files.table import Table, check_size, read_table

QUESTION_COMMENT = re.compile(r"\s*question:\s*(\d+)\s*")
NO_TOPIC = re.compile(r"\$\w+\$|top")
DIFFICULTY = re.compile(
    r"(difficulty\W*)?(very )?(easy|medium|moderate|hard|difficult)|(difficulty|level)\W*\d", re.I
)
MARK_HEADING = re.compile(r"(?:q\. ?(\S.*?)|grade) ?/ ?([\d.,]+)")
ID_COLUMNS = ("student", "username", "id number", "email address")
BLANK = "-"
NO_MARK = (BLANK, "requires grading", "not yet graded")
UNMARKED_STATES = ("in progress", "overdue", "submitted", "never submitted")
SKIP = "-"
# Question types that mark the answers in their text with brackets, and what to show in their place.
DELIMITED_TYPES = {"gapfill": texts.GAP, "wordselect": r"\1"}


class _BankEntry(NamedTuple):
    question: Named
    text: str | None
    category: list[Named]  # outermost first
    tags: list[Named]


def read_question_xml(path: Path, concepts_from: ConceptSource | None = None) -> Upload:
    """Read a question bank. A question's concept is its category, unless tags are asked for.

    A bank with no category of its own has only its tags to go by, less those that rate difficulty.
    """
    entries = _read_entries(path)
    use_tags = concepts_from == "tags" or not (concepts_from or any(entry.category for entry in entries))
    concepts: dict[str, Named] = {}
    question_map, pairs = [], []
    for question, _text, category, tags in entries:
        topics = [tag for tag in tags if concepts_from or not DIFFICULTY.fullmatch(tag.id)]
        concepts |= {concept.id: concept for concept in (topics if use_tags else category)}
        pairs += [] if use_tags else [(outer.id, inner.id) for outer, inner in pairwise(category)]
        question_map += [(question.id, concept.id) for concept in (topics if use_tags else category[-1:])]
    questions = [entry.question for entry in entries]
    mapped = {question for question, _concept in question_map}
    return Upload(
        rows=len(questions),
        left_out=left_out(
            _("The question has no category or tag of its own, so it gets no concept"),
            {each.id: each.name or each.id for each in questions if each.id not in mapped}.values(),
        ),
        concepts=list(concepts.values()),
        links=related_links(list(concepts.values()), pairs),
        questions=questions,
        question_map=list(dict.fromkeys(question_map)),
        question_texts={entry.question.id: entry.text for entry in entries if entry.text},
        from_question_bank=True,
    )


def _read_entries(path: Path) -> list[_BankEntry]:
    root = _parse_xml(path)
    defaults = _described_as_default(root)
    entries = []
    category: list[Named] = []
    question_id = None
    for element in root:
        if element.tag != "question":  # the id is only in the comment before each question
            found = QUESTION_COMMENT.fullmatch(element.text or "")
            question_id = found[1] if found else question_id
            continue
        name = label(element.findtext("name/text"))
        key, question_id = question_id or name, None
        if element.get("type") == "category":
            category = category_concepts([each for each in _category_path(element) if each not in defaults])
        elif key and element.get("type") not in ("description", "random"):
            tagged = [*element.iterfind("tags/tag/text"), *element.iterfind("coursetags/tag/text")]
            tags = [Named(tag, tag) for each in tagged if (tag := label(each.text))]
            question = Named(key, name and texts.without_answers(name))
            entries.append(_BankEntry(question, _question_text(element), category, tags))
    return entries


def _described_as_default(root: ElementTree.Element) -> set[str]:
    """Name the outermost categories whose descriptions show that Moodle made them."""
    return {
        names[0]
        for element in root.iterfind("question[@type='category']")
        if len(names := _category_path(element)) == 1
        and moodle_categories.has_default_description(names[0], element.findtext("info/text") or "")
    }


def _question_text(question: ElementTree.Element) -> str | None:
    text = question.findtext("questiontext/text") or ""
    if question.find("questiontext[@format='plain_text']") is None:
        text = texts.shown_text(text)
    if question.get("type") in DELIMITED_TYPES:
        start, end = map(re.escape, (question.findtext("delimitchars") or "[]").ljust(2, "]")[:2])
        text = re.sub(f"{start}([^{end}]*){end}", DELIMITED_TYPES[question.attrib["type"]], text)
    return texts.question_text(text)


def _parse_xml(path: Path) -> ElementTree.Element:
    check_size(path)
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    try:
        root = ElementTree.parse(path, parser).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(_("%(file)s is not valid XML: %(reason)s.", file=path.name, reason=error)) from None
    if root.tag != "quiz":
        raise InputError(
            _("%(file)s is not Moodle question XML: it does not start with <quiz>.", file=path.name)
        )
    return root


def _category_path(category: ElementTree.Element) -> list[str]:
    """Name each level of the path, outermost first. Moodle doubles a slash that is part of a name."""
    levels = re.split(r"(?<!/)/(?!/)", category.findtext("category/text") or "")
    names = [" ".join(level.replace("//", "/").split()) for level in levels[:50]]
    return [
        name
        for name in names
        if name and not (NO_TOPIC.fullmatch(name) or moodle_categories.has_default_name(name))
    ]


def category_concepts(names: Sequence[str]) -> list[Named]:
    """Return a concept for each of these nested categories. Its id is its path."""
    return [Named("/".join(names[: end + 1])[-MAX_ID_LENGTH:], name) for end, name in enumerate(names)]


def read_quiz_grades(
    path: Path,
    quiz: str | None,
    questions: Sequence[str],
    members: Sequence[Member],
    times: cells.Times,
) -> Upload:
    """Read a quiz's grades. The export has no ids of questions or users, so the caller supplies both."""
    if not quiz:
        raise InputError(_("A grades export needs --quiz, the id in the quiz's URL, and --questions."))
    if not all(map(identifier, (quiz, *questions))):
        raise InputError(
            ngettext(
                "Each id in --quiz and --questions is plain text of up to %(count)s character.",
                "Each id in --quiz and --questions is plain text of up to %(count)s characters.",
                MAX_ID_LENGTH,
            )
        )
    advice = " " + _("Download the quiz's Results > Grades report with Moodle's language set to English.")
    table = read_table(path, ("first name", "completed"), times, advice=advice)
    marked = {column: found for column in table.header if (found := MARK_HEADING.fullmatch(column))}
    slots = [column for column in marked if marked[column][1]]
    if all(marked[column][1].isdecimal() for column in slots):  # a teacher's own, such as 1a, have no order
        slots.sort(key=lambda column: int(marked[column][1]))
    if not slots and any(column.startswith("response ") for column in table.header):
        raise InputError(
            _(
                "%(file)s is the quiz's Responses report, which has no mark for each question. "
                "Download Results > Grades instead.",
                file=path.name,
            )
        )
    if len(slots) != len(questions) or not slots:
        raise InputError(
            ngettext(
                "%(file)s, line %(line)s: there is %(count)s column such as 'Q. 1 /1.00', "
                "but --questions gives %(ids)s. Give one for each, in order, or %(skip)s to skip it.",
                "%(file)s, line %(line)s: there are %(count)s columns such as 'Q. 1 /1.00', "
                "but --questions gives %(ids)s. Give one for each, in order, or %(skip)s to skip it.",
                len(slots),
                file=path.name,
                line=table.header_line,
                ids=ngettext("%(count)s id", "%(count)s ids", len(questions)),
                skip=SKIP,
            )
        )
    time, number = table.time_parser("completed"), table.number_parser(*marked)
    # Unfinished attempts and the row of averages have no time.
    ends = table.optional("completed", cells.or_blank(cells.happened(time)))
    finished = {row: end for row, end in enumerate(ends) if end}
    students = _identify(table, list(finished), members)
    question_of = dict(zip(slots, questions, strict=True))
    # An attempt can have ended and not be marked yet, and then all its cells look blank.
    states = table.optional("status" if "status" in table.header else "state", str.lower)
    answers, scores = [], []
    for column, found in marked.items():
        try:
            top = float(found[2].replace(",", "."))
        except ValueError:
            raise InputError(
                _(
                    "%(file)s, column '%(column)s': the maximum is not a number.",
                    file=path.name,
                    column=column,
                )
            ) from None
        marks = table.optional(column, lambda text: None if text.lower() in NO_MARK else number(text))
        blanks = table.optional(column, lambda text: text == BLANK)
        for row, finish in finished.items():
            left_blank = blanks[row] and column in question_of and states[row] not in UNMARKED_STATES
            if (
                (mark := 0 if left_blank else marks[row]) is None
                or top <= 0
                or question_of.get(column) == SKIP
            ):
                continue
            if column in question_of:
                answers.append(
                    AnswerRow(students[row], finish, question_of[column], mark >= top, quiz, to_minute=True)
                )
            else:
                scores.append(ScoreRow(students[row], finish, quiz, mark, top))
    return Upload(
        len(ends),
        left_out=left_out(
            _("It is not a finished attempt"), (table.place(row) for row, end in enumerate(ends) if not end)
        ),
        from_grades_report=True,
        answers=answers,
        answer_details=("quiz", "to_minute"),
        scores=scores,
    )


def _identify(table: Table, rows: list[int], members: Sequence[Member]) -> dict[int, str]:
    """Find each row's student by an id or alias, or else by a name unique in the course and the file."""
    by_id = {key.lower(): member.id for member in members for key in (member.id, *member.aliases)}
    namesakes = Counter(member.name.lower() for member in members if member.name)
    by_name = {
        each.name.lower(): each.id for each in members if each.name and namesakes[each.name.lower()] == 1
    }
    surname = "surname" if "surname" in table.header else "last name"
    names = [
        cells.tidy(" ".join(pair))
        for pair in zip(table.texts("first name"), table.texts(surname), strict=True)
    ]
    ids = list(zip(*(table.optional(column, cells.identifier) for column in ID_COLUMNS), strict=True))
    holders = Counter(name for name, _ids in {(names[row], ids[row]) for row in rows})
    students = {}
    for row in rows:
        stated, username, id_number, email = ids[row]
        # A registry number can equal someone else's Moodle id, so it counts only as a declared alias.
        known = [by_id.get((each or "").lower()) for each in (email, username)]
        known.append(student if (student := by_id.get((id_number or "").lower())) != id_number else None)
        known.append(by_name.get(names[row].lower()) if holders[names[row]] == 1 else None)
        if not (student := stated or next(filter(None, known), None)):
            problem = _(
                "%(name)s is not exactly one student of this course; add a `student` column with "
                "their Moodle id, or have an operator import a roster with their email address as `alias`",
                name=repr(names[row]),
            )
            raise table.error(row, "first name", problem)
        students[row] = student
    return students
