"""A simulated statistics course, in which skill builds on prerequisites and on work."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from itertools import product
from statistics import fmean
from typing import Any

from services.local import moodle

WEEKS = 12
# One concept a week, each with the earlier ones that it builds on.
CONCEPTS = {
    "fractions": ("Fractions and percentages", ()),
    "averages": ("Mean and median", ("fractions",)),
    "spread": ("Standard deviation", ("averages",)),
    "probability": ("Basic probability", ("fractions",)),
    "conditional": ("Conditional probability", ("probability",)),
    "normal": ("The normal distribution", ("spread", "probability")),
    "sampling": ("Sampling distributions", ("normal",)),
    "intervals": ("Confidence intervals", ("sampling",)),
    "tests": ("Hypothesis tests", ("sampling", "conditional")),
    "t-tests": ("The t-test", ("tests", "intervals")),
    "correlation": ("Correlation", ("spread",)),
    "regression": ("Linear regression", ("correlation", "tests")),
}
QUESTIONS = {concept: range(100 * week, 100 * week + 10) for week, concept in enumerate(CONCEPTS, 1)}
_PRACTICE_QUESTIONS, _EXAM_QUESTIONS = range(10, 18), range(20, 22)  # added to a concept's first question
_PRACTICE_QUIZZES, _EXAM = 50, 99  # added to 100 times the course's id, as a weekly quiz's week is
_WEEKLY_VIEWS = {"page": 3.0, "resource": 2.0, "forum": 1.5}
_GIVEN = "Amara Ben Chloe Diego Elif Farid Grace Hana Ivan Jun Kofi Lena Mateo Nadia Omar Priya"
_FAMILY = "Abara Berg Costa Dubois Evans Fischer Gupta Haddad Ito Jensen Kim Lopez Novak Okafor"


@dataclass
class SimulatedStudent:
    id: int
    name: str
    ability: float
    effort: float
    fades_in_week: int
    skills: dict[str, float] = field(default_factory=dict)
    marks: list[float] = field(default_factory=list)

    def result(self, luck: float) -> str:
        return "pass" if sum(self.marks) / WEEKS + luck > 0.55 else "fail"


@dataclass
class SimulatedRun:
    """One run of the course: the tables that staff would upload, and what Moodle would send."""

    course: str
    tables: dict[str, list[dict[str, Any]]]
    statements: list[moodle.Statement]


def simulate(course: int, start: date, *, students: int, weeks: int) -> SimulatedRun:
    rng = random.Random(course)
    names = [" ".join(parts) for parts in product(_GIVEN.split(), _FAMILY.split())]
    people = [
        SimulatedStudent(
            id=1000 * course + number,
            name=name,
            ability=rng.gauss(0, 0.7),
            effort=rng.lognormvariate(0, 0.45),
            fades_in_week=rng.randrange(2, 9) if rng.random() < 0.18 else WEEKS,
        )
        for number, name in enumerate(rng.sample(names, students))
    ]
    opening = datetime.combine(start, time(), UTC)
    statements = [
        statement
        for week, student in product(range(weeks), people)
        for statement in _study_week(rng, course, student, week, opening + timedelta(weeks=week))
    ]
    roster = [
        {"student": s.id, "name": s.name, "result": s.result(rng.gauss(0, 0.06)) if weeks == WEEKS else ""}
        for s in people
    ]
    return SimulatedRun(
        str(course),
        _tables(course, start) | {"roster": roster},
        sorted(statements, key=lambda s: s["timestamp"]),
    )


def _study_week(
    rng: random.Random, course: int, student: SimulatedStudent, week: int, monday: datetime
) -> Iterator[moodle.Statement]:
    if rng.random() < 0.12:  # some change their ways, for better or worse
        student.effort = rng.lognormvariate(0.15, 0.5)
    effort = student.effort * 0.4 ** max(0, week - student.fades_in_week + 1)
    for module, usual in _WEEKLY_VIEWS.items():
        for _ in range(int(usual * effort * rng.uniform(0.5, 1.5) + rng.random())):
            yield moodle.viewed(
                course, student.id, module, week + 1, monday + timedelta(days=rng.uniform(0, 6.9))
            )

    concept = list(CONCEPTS)[week]
    earlier = CONCEPTS[concept][1]
    footing = fmean(student.skills[name] for name in earlier) if earlier else student.ability
    student.skills[concept] = (
        0.6 * footing + 0.4 * student.ability + 0.5 * math.log(effort + 0.1) + rng.gauss(0, 0.6)
    )
    if rng.random() > 1.6 * effort:
        return
    when = monday + timedelta(days=rng.uniform(3, 6.9))
    sitting = {"quiz": 100 * course + week + 1, "attempt": 100 * student.id + week}
    asked = [(concept, question) for question in QUESTIONS[concept][:5]]
    asked += [(name, rng.choice(QUESTIONS[name][5:])) for name in earlier]
    right = [rng.random() < chance_of_right(q, student.skills[name]) for name, q in asked]
    student.marks.append(fmean(right))
    yield moodle.completed_quiz(course, student.id, sum(right), len(right), when, **sitting)
    for (_, question), correct in zip(asked, right, strict=True):
        yield moodle.answered(course, student.id, question, correct, when, **sitting)


def chance_of_right(question: int, skill: float) -> float:
    """A question's last digit sets its difficulty."""
    return 1 / (1 + math.exp(0.3 * (question % 5) - 2.2 - 1.7 * skill))


def _tables(course: int, start: date) -> dict[str, list[dict[str, Any]]]:
    end = start + timedelta(weeks=WEEKS, days=-1)
    name = f"Introductory Statistics, {start:%B %Y}"
    return {
        "course": [{"start": start, "end": end, "name": name, "curriculum": "statistics"}],
        "concepts": [
            {"concept": key, "name": title, "url": f"{moodle.SITE}/mod/page/view.php?id={week}"}
            for week, (key, (title, _)) in enumerate(CONCEPTS.items(), 1)
        ],
        "links": [
            {"from": before, "to": key, "kind": "prerequisite"}
            for key, (_, earlier) in CONCEPTS.items()
            for before in earlier
        ],
        "assessments": list(_assessments(course, start)),
        "questions": list(_questions(course)),
    }


def _assessments(course: int, start: date) -> Iterator[dict[str, Any]]:
    """Each week has a test with one attempt, and a practice quiz that stays open. The exam is hidden."""

    def row(number: int, name: str, **terms: Any) -> dict[str, Any]:
        quiz = 100 * course + number
        return {
            "assessment": quiz,
            "name": name,
            "url": f"{moodle.SITE}/mod/quiz/view.php?id={quiz}",
            **terms,
        }

    for week in range(1, WEEKS + 1):
        monday = start + timedelta(weeks=week - 1)
        yield row(week, f"Week {week} test", opens=monday, closes=monday + timedelta(days=6), attempts=1)
        yield row(_PRACTICE_QUIZZES + week, f"Week {week} practice", opens=monday)
    yield row(_EXAM, "Final exam", visible="no", attempts=1)


def _questions(course: int) -> Iterator[dict[str, Any]]:
    """Events show which test holds a question. The file places those that nobody has answered."""
    for week, (concept, questions) in enumerate(QUESTIONS.items(), 1):
        yield from ({"question": question, "concept": concept} for question in questions)
        for offsets, number in ((_PRACTICE_QUESTIONS, _PRACTICE_QUIZZES + week), (_EXAM_QUESTIONS, _EXAM)):
            for offset in offsets:
                yield {
                    "question": questions[0] + offset,
                    "concept": concept,
                    "assessment": 100 * course + number,
                }
