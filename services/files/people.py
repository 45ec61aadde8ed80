"""Finding the course's people in a file that does not give their ids."""

import re
from collections import Counter
from collections.abc import Sequence

from services.core.language import _
from services.core.uploads import Member
from services.files import cells
from services.files.choices import ChoiceNeededError, Option, Unmatched
from services.files.table import Table

# Two words or more, with no digit, slash or @ sign.
PERSONAL_NAME = re.compile(r"(?=.*\w[.,]?[ ,]+\w)[^\d_/@:<>=]+")
MOODLE_ID_COLUMNS = ("student", "username", "id number", "email address")


def first_name_first(name: str) -> str:
    """Turn "Oak, Ida" into "Ida Oak"."""
    last, comma, first = name.partition(",")
    return " ".join((f"{first} {last}" if comma and "," not in first else name).split())


def _compared(name: str) -> str:
    return first_name_first(cells.tidy(name)).casefold()


def moodle_names(table: Table) -> list[str]:
    surname = "surname" if "surname" in table.header else "last name"
    parts = zip(table.optional("first name", cells.name), table.optional(surname, cells.name), strict=True)
    return [" ".join(filter(None, pair)) for pair in parts]


class People:
    def __init__(self, members: Sequence[Member], unmatched: Unmatched | None = None) -> None:
        self._members, self._unmatched = members, unmatched
        self._by_id = {key.lower(): member.id for member in members for key in (member.id, *member.aliases)}
        self._by_name: dict[str, str | None] = {}  # None for a name that several have
        for member in members:
            if member.name:
                name = _compared(member.name)
                self._by_name[name] = None if name in self._by_name else member.id

    def replace_names(self, table: Table) -> None:
        """Put ids in place of the names in a `student` column, and drop the rows that match nobody."""
        texts = table.texts("student")
        strangers = {
            text: cell
            for text, cell in dict(zip(texts, table.optional("student", cells.name), strict=True)).items()
            if cell and not cell.isdecimal() and cell.lower() not in self._by_id
        }
        names = {
            text: self._by_name[key]
            for text, cell in strangers.items()
            if (key := _compared(cell)) in self._by_name
        }
        ids_are_names = any(PERSONAL_NAME.fullmatch(member.id) for member in self._members)
        if self._unmatched != "add" and not ids_are_names:
            alike = [
                text
                for text, cell in strangers.items()
                if PERSONAL_NAME.fullmatch(cell) or (names and (" " in cell or cell.isalpha()))
            ]
            if alike and not (self._members or self._unmatched):
                raise _ask_if_ids(table, alike[0])
            names = dict.fromkeys(alike) | names
        if names:
            unknown = [row for row, text in enumerate(texts) if not names.get(text, True)]
            texts[:] = [names.get(text) or text for text in texts]
            _drop_unmatched(table, unknown, texts)

    def in_moodle_report(self, table: Table, *, ask: bool = False) -> list[str]:
        """Return each row's student, and drop the rows that have none. With `ask`, that needs consent.

        A row is matched by an id or alias, or else by a name that is unique in the course and in the file.
        """
        names = moodle_names(table)
        ids = list(zip(*(table.optional(column, cells.person) for column in MOODLE_ID_COLUMNS), strict=True))
        holders = Counter(name for name, _ids in set(zip(names, ids, strict=True)))
        students = []
        for name, (stated, username, id_number, email) in zip(names, ids, strict=True):
            known = [stated, *(self._by_id.get((each or "").lower()) for each in (email, username))]
            # A registry number can equal someone else's Moodle id, so it counts only as a declared alias.
            known.append(
                student if (student := self._by_id.get((id_number or "").lower())) != id_number else None
            )
            known.append(self._by_name.get(_compared(name)) if holders[name] == 1 else None)
            students.append(next(filter(None, known), None))
        unknown = [row for row, student in enumerate(students) if not student]
        if unknown and ask and self._unmatched != "skip":
            raise _ask_to_skip(table, unknown[0], names[unknown[0]])
        _drop_unmatched(table, unknown, names)
        return list(filter(None, students))


def _drop_unmatched(table: Table, rows: list[int], names: list[str]) -> None:
    reason = _("The name is not that of exactly one student of this course")
    table.drop(rows, reason, (names[row] or table.place(row) for row in rows), unmatched=True)


def _ask_if_ids(table: Table, text: str) -> ChoiceNeededError:
    name = repr(cells.name(text))
    problem = _(
        "%(name)s looks like a name, and this course has no students to match it to; give the ids that the "
        "LMS uses, or pass --unmatched add if these are they",
        name=name,
    )
    question = _(
        "%(name)s looks like a name, and this course has no students yet. Is it the id that the LMS uses?",
        name=name,
    )
    answers = [Option("skip", _("No: leave such rows out")), Option("add", _("Yes: add these students"))]
    refusal = table.error(table.texts("student").index(text), "student", problem)
    return ChoiceNeededError(str(refusal), "unmatched", question, answers)


def _ask_to_skip(table: Table, row: int, name: str) -> ChoiceNeededError:
    problem = _(
        "%(name)s is not exactly one student of this course; add a `student` column with their Moodle id, "
        "have an operator import a roster with their email address as `alias`, or pass --unmatched skip",
        name=repr(name),
    )
    question = _(
        "%(name)s is not exactly one student of this course. To include them, add a `student` column with "
        "their Moodle id. Go on without those who cannot be matched?",
        name=repr(name),
    )
    answers = [Option("skip", _("Yes: leave them out"))]
    return ChoiceNeededError(str(table.error(row, "first name", problem)), "unmatched", question, answers)
