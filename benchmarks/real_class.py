"""A class of DBE-KT22's students, as if its fifteenth week ended now, and copies of them to make it larger.

The answers are real. The names and sections are invented, and a quiz's mark is its share of right answers.
"""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Column, Table, text

from benchmarks.commands import recourse
from benchmarks.datasets import load_dbe_kt22
from benchmarks.plan_loop import FIRST_DAY, quiz_numbers, split_class
from benchmarks.stack import SOURCE, add_syllabus, import_rows
from benchmarks.support import data_dir
from services.core.learning import Answer
from services.local.client import wait_until_idle
from services.local.stack import Stack
from services.store.database import engine
from services.store.tables import metadata

WEEKS_GONE, WEEKS, SECTIONS = 15, 18, "ABCD"
_GIVEN = "Amara Ben Chloé Diego Elif Farid Grace Hana Ivan Jun Kofi Lena Mateo Nadia Omar Priya Quinn Rosa"
_FAMILY = "Abara Berg Costa Dubois Evans Fischer Gupta Haddad Ito Jensen Kim López Novak O'Neill Park Rossi"
_IDS_OF_A_COPY = 10**6
_NOT_COPIED = {"jobs", "page_links", "aliases", "snapshots", "deliveries"}


def load_class(stack: Stack, course: str, students: int) -> None:
    """Import the first students of the class of 2020, and wait for their plans and their weekly review."""
    data, quiz_of, rng = load_dbe_kt22(data_dir()), quiz_numbers(), random.Random(0)
    start = datetime.now(UTC) - timedelta(weeks=WEEKS_GONE)
    until = (FIRST_DAY + timedelta(weeks=WEEKS_GONE)).timestamp()

    def moved(answer: Answer) -> datetime:
        return datetime.fromtimestamp(answer.time, UTC) + (start - FIRST_DAY)

    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    tables["course"] = [{"start": start.date(), "end": (start + timedelta(weeks=WEEKS)).date()}]
    tables["assessments"] = [{"assessment": quiz, "name": f"Quiz {quiz}"} for quiz in set(quiz_of.values())]
    tables["questions"] = [{"question": question, "assessment": quiz} for question, quiz in quiz_of.items()]
    for student, history in list(split_class(data)[0].items())[:students]:
        name = f"{rng.choice(_GIVEN.split())} {rng.choice(_FAMILY.split())}"
        tables["roster"].append({"student": student, "name": name, "section": rng.choice(SECTIONS)})
        by_quiz = defaultdict(list)
        for answer in history:
            if answer.time < until:
                by_quiz[quiz_of[answer.question or ""]].append(answer)
        for quiz, answers in by_quiz.items():
            sitting = {"student": student, "assessment": quiz}
            tables["answers"] += [
                sitting | {"question": each.question, "correct": each.correct, "time": moved(each)}
                for each in answers
            ]
            score = {"score": sum(each.correct for each in answers), "max": len(answers)}
            tables["scores"].append(sitting | score | {"time": moved(answers[-1])})
    add_syllabus(course, data)
    for kind, rows in tables.items():
        import_rows(kind, rows, course)
    wait_until_idle(stack)
    for weeks_ago in (5, 1, 0):  # so that groups have a past, and some weekly plans an outcome
        day = (datetime.now(UTC) - timedelta(weeks=weeks_ago)).date()
        recourse("refresh", "--source", SOURCE, "--course", course, "--as-of", day)


def multiply_students(copies: int) -> None:
    """Copy everyone in the database, with all that is stored of them, into the same courses."""
    tables = _personal_tables()
    with engine().begin() as db:
        db.execute(text("SET LOCAL session_replication_role = replica"))  # no checks of foreign keys
        for table in tables:
            names = ", ".join(f'"{column.name}"' for column in table.c)
            values = ", ".join(_copied(column, tables) for column in table.c)
            each = f"generate_series(1, {copies}) AS copy, {table.name}"
            db.execute(text(f"INSERT INTO {table.name} ({names}) SELECT {values} FROM {each} ORDER BY copy"))
            if "id" in table.c:
                sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
                db.execute(text(f"SELECT setval({sequence}, max(id)) FROM {table.name}"))


def _personal_tables() -> list[Table]:
    """List `people`, and the tables whose every row belongs to a person, directly or not."""
    found = [metadata.tables["people"]]
    for table in metadata.sorted_tables:
        owners = {key.column.table for key in table.foreign_keys if not key.parent.nullable}
        if table.name not in _NOT_COPIED and owners & set(found):
            found.append(table)
    return found


def _copied(column: Column, tables: list[Table]) -> str:
    if str(column) == "people.key":
        return "key || '-' || copy"
    if column.name == "id" or any(key.column.table in tables for key in column.foreign_keys):
        return f"{column.name} + copy * {_IDS_OF_A_COPY}"
    return f'"{column.name}"'
