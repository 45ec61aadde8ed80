"""Invented courses of any size, whose graph, question map and students all follow from a seed."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from services.local import moodle

WEEKS = 12
QUIZ_LENGTH = 6
Rows = list[dict[str, Any]]


@dataclass
class Invented:
    """One run. Its first weeks are in tables, and its last in Moodle's statements."""

    key: str
    tables: dict[str, Rows] = field(default_factory=lambda: defaultdict(list))
    statements: list[moodle.Statement] = field(default_factory=list)
    quiz_of: dict[int, int] = field(default_factory=dict)  # of each question in those statements

    def column(self, table: str, name: str) -> list[Any]:
        return list(dict.fromkeys(row[name] for row in self.tables[table]))


def invent(key: int, *, scale: int, seed: int, curriculum: str, weeks_ago: int, weeks_sent: int) -> Invented:
    """A unit of scale is 200 students, 18 concepts, 180 questions, and one student's 300 extra answers."""
    course, rng = Invented(str(key)), random.Random(f"{seed} {key}")
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(weeks=weeks_ago)
    dates = {"start": start.date(), "end": (start + timedelta(weeks=WEEKS, days=-1)).date()}
    course.tables["course"].append(dates | {"curriculum": curriculum})
    _add_syllabus(course, 18 * scale, random.Random(f"{seed} {curriculum}"))
    for number in range(200 * scale):
        student, ability, effort = 10**5 * key + number, rng.gauss(0.6, 0.9), rng.lognormvariate(0, 0.6)
        for week in range(weeks := min(weeks_ago, WEEKS)):
            views = [rng.choice(("page", "forum", "resource")) for _ in range(int(rng.random() * 9 * effort))]
            length = QUIZ_LENGTH * (rng.random() < 1.3 * effort) + 300 * scale // weeks * (number == 0)
            marks = list(_quiz(rng, 180 * scale, week, length, ability + math.log(effort) / 2))
            add = _add_statements if week >= weeks - weeks_sent else _add_rows
            add(course, student, week, start + timedelta(weeks=week, days=rng.uniform(0, 5)), views, marks)
        passed = "pass" if ability + math.log(effort) + rng.gauss(0, 0.7) > 0 else "fail"
        listed = {"student": student, "name": f"Student {student}"}
        course.tables["roster"].append(listed | {"result": passed if weeks_ago >= WEEKS else ""})
    course.statements.sort(key=lambda statement: statement["timestamp"])
    return course


def _add_syllabus(course: Invented, concepts: int, rng: random.Random) -> None:
    for concept in range(concepts):
        course.tables["concepts"].append({"concept": f"c{concept}", "name": f"Concept {concept}"})
        earlier = rng.sample(range(concept), min(concept, rng.randint(1, 3)))
        for other in earlier:
            kind = rng.choice(("prerequisite", "prerequisite", "related"))
            course.tables["links"].append({"from": f"c{other}", "to": f"c{concept}", "kind": kind})
        for question in range(10 * concept, 10 * concept + 10):
            for each in (concept, *earlier[: rng.random() < 0.3]):
                course.tables["questions"].append({"question": question, "concept": f"c{each}"})


def _quiz(
    rng: random.Random, questions: int, week: int, length: int, skill: float
) -> Iterator[tuple[int, bool]]:
    """Questions from around where the course has got to. A question's last digit sets its difficulty."""
    first = int(rng.uniform(week, week + 1) * (questions - 30) / WEEKS)
    for question in rng.choices(range(first, first + 30), k=length):
        yield question, rng.random() < 1 / (1 + math.exp(0.3 * (question % 10) - 1.4 - skill))


def _add_rows(
    course: Invented, student: int, week: int, at: datetime, views: list[str], marks: list[tuple[int, bool]]
) -> None:
    tables, who = course.tables, {"student": student}
    tables["activity"] += (who | {"type": kind, "time": _after(at, 150 * n)} for n, kind in enumerate(views))
    for n, (question, right) in enumerate(marks):
        tables["answers"].append(who | {"question": question, "correct": right, "time": _after(at, n)})
    if marks:
        score = {"score": sum(right for _, right in marks), "max": len(marks)}
        tables["scores"].append(who | {"assessment": week + 1, "time": at} | score)


def _add_statements(
    course: Invented, student: int, week: int, at: datetime, views: list[str], marks: list[tuple[int, bool]]
) -> None:
    sent, who, sitting = course.statements, (course.key, student), {"quiz": week + 1, "attempt": student}
    sent += (moodle.viewed(*who, kind, week, _after(at, 150 * n)) for n, kind in enumerate(views))
    sent += (moodle.answered(*who, *mark, _after(at, n), **sitting) for n, mark in enumerate(marks))
    course.quiz_of |= {question: week + 1 for question, _ in marks}
    if marks:
        sent.append(moodle.completed_quiz(*who, sum(right for _, right in marks), len(marks), at, **sitting))


def _after(time: datetime, minutes: int) -> datetime:
    return time + timedelta(minutes=minutes)
