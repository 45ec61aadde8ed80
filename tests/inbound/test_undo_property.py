"""Any sequence of imports, events, edits and undos leaves what the surviving imports alone would have.

Set RECOURSE_UNDO_SEEDS to try more sequences than the suite does.
"""

import os
import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import pytest

from services.core.readings import Assessment
from services.files.choices import Choices
from services.flows import course_settings
from services.flows.inbound import undoing
from services.flows.inbound.file_reading import read_upload
from services.flows.inbound.uploads import apply_upload
from services.flows.teaching.course_setup import apply_edit
from services.local import moodle
from services.local.client import write_table
from tests.support.course import advice
from tests.support.inbound import at, deliver

STUDENTS, ALIASES = ["1", "2", "3", "4"], ["a@lms.test", "b@lms.test"]
QUESTIONS, CONCEPTS, QUIZZES = ["11", "12", "13", "14", "15"], ["add", "mul", "pow"], ["1", "2"]
MINUTES = [0, 7, 24 * 60 + 3]
OF_PEOPLE = (
    "JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id WHERE e.course_id = :id"
)
SCORE = (
    "(SELECT key FROM assessments WHERE id = assessment_id), score, max_score, occurred_at, event_id IS NULL"
)
STATE = {
    "people": "SELECT key, name FROM people WHERE source_id = :source",
    "aliases": """
        SELECT alias, key FROM aliases a JOIN people p ON p.id = person_id WHERE a.source_id = :source""",
    "enrolments": """
        SELECT key, role, joined_at, left_at, result, confirmed, roster_name, roster_sections, last_active_at
        FROM enrolments JOIN people p ON p.id = person_id WHERE course_id = :id""",
    "answers": f"""
        SELECT key, question, quiz, correct, occurred_at, attempt, response, merged, event_id IS NULL
        FROM answers {OF_PEOPLE}""",
    "counts": f"SELECT key, answers, unmapped FROM answer_counts {OF_PEOPLE} AND answers > 0",
    # Earlier days are a record, which depends on when live answers arrived.
    "mastery": f"SELECT DISTINCT ON (key) key, day, needs_help FROM mastery {OF_PEOPLE} ORDER BY 1, 2 DESC",
    "activity": f"SELECT key, type, occurred_at, count FROM activity {OF_PEOPLE}",
    "scores": f"SELECT key, {SCORE} FROM scores {OF_PEOPLE}",
    "assessments": """
        SELECT key, name, due_at, closes_at, attempts, visible FROM assessments WHERE course_id = :id""",
    "placements": "SELECT quiz, question FROM quiz_questions WHERE course_id = :id",
    "questions": "SELECT key, name, text, concepts FROM questions WHERE course_id = :id",
    "concepts": "SELECT key, name, url FROM concepts WHERE course_id = :id",
    "links": "SELECT source, target, kind FROM links JOIN courses USING (curriculum_id) WHERE id = :id",
    "course": """
        SELECT name, starts_on, ends_on, timezone, (SELECT key FROM curricula WHERE id = curriculum_id)
        FROM courses WHERE id = :id""",
}


class File(NamedTuple):
    kind: str
    content: list[dict] | str
    choices: Choices = Choices()
    by_teacher: bool = False


def make_file(chance, kind):
    pick, by_teacher = chance.choice, chance.random() < 0.3
    ids = STUDENTS if by_teacher else STUDENTS + ALIASES

    def some(items):
        return chance.sample(items, chance.randint(1, len(items)))

    def time():
        return f"{at(pick(MINUTES) + pick([0, 60])):%Y-%m-%d %H:%M}{pick(['', 'Z'])}"

    def table(keys, **optional):
        columns = some(list(optional))
        return File(
            kind,
            [key | {name: pick(optional[name]) for name in columns} for key in keys],
            by_teacher=by_teacher,
        )

    match kind:
        case "answers":
            keys = [
                {"student": student, "question": question, "time": time(), "correct": pick("001")}
                for student in some(ids)
                for question in some(QUESTIONS)
            ]
            return table(keys, assessment=[*QUIZZES, ""], response=["yes", ""], unused=[""])
        case "activity":
            return table([{"student": it, "type": "forum", "time": time()} for it in some(ids)], count=[1, 5])
        case "scores":
            keys = [
                {"student": it, "assessment": pick(QUIZZES), "score": pick("159"), "max": 10, "time": time()}
                for it in some(ids)
            ]
            return table(keys, due=["2025-03-09", "2025-03-10 12:00", ""])
        case "roster" | "aliases":
            keys = [{"student": student} for student in some(STUDENTS)]
            if kind == "aliases":
                return File(
                    "roster", [key | {"alias": it} for key, it in zip(keys, some(ALIASES), strict=False)]
                )
            roles = ["student", "student", "teacher", ""]
            left, results = ["", "2025-04-01"], ["pass", ""]
            return table(keys, name=["Al", "Bo", ""], role=roles, left=left, result=results, section="AB")
        case "assessments":
            keys = [{"assessment": quiz} for quiz in some([*QUIZZES, "3"])]
            closing = ["2099-01-01", "2025-04-01", ""]
            return table(keys, name=["Test", ""], closes=closing, attempts=["", 9], visible=["yes", "no", ""])
        case "questions":
            keys = [{"question": question} for question in some(QUESTIONS)]
            return table(keys, concept=CONCEPTS, assessment=[*QUIZZES, ""], text=["Why?", "How?"])
        case "concepts":
            keys = [{"concept": concept} for concept in some(CONCEPTS)]
            return File(kind, [key | {"name": key["concept"] + pick("12")} for key in keys])
        case "links":
            keys = [{"from": a, "to": b} for a, b in some([("add", "mul"), ("mul", "pow")])]
            return table(keys, kind=["prerequisite", "related", "none"])
        case "course":
            by_teacher, keys = False, [{"start": pick(["2025-03-01", "2025-02-01"]), "end": "2025-06-01"}]
            return table(keys, timezone=["CET", "Asia/Tokyo"], name=["Maths"], curriculum=["maths", "sums"])
        case "moodle-questions":
            category = (
                f'<question type="category"><category><text>top/{pick("XY")}</text></category></question>'
            )
            question = (
                '<!-- question: {0} --><question type="essay"><name><text>Q{0}</text></name></question>'
            )
            return File(kind, f"<quiz>{category}{''.join(map(question.format, some(QUESTIONS)))}</quiz>")
    rows = [
        {"student": student, "First name": "", "Completed": f"{at(minute + 60):%Y-%m-%d %H:%M}"}
        | {"Grade/2.00": pick("012"), "Q. 1 /1.00": pick("01"), "Q. 2 /1.00": pick("01")}
        for student in some(STUDENTS)
        for minute in some(MINUTES)
    ]
    return File(kind, rows, Choices(quiz="1", questions=chance.sample(QUESTIONS[:3], 2)), by_teacher)


def make_attempt(chance, number):
    student, time = chance.choice(STUDENTS + ALIASES), at(chance.choice(MINUTES)) + timedelta(seconds=number)
    marks = {question: chance.random() < 0.4 for question in QUESTIONS[:3]}
    sent = [moodle.answered(2, student, *mark, time, attempt=number) for mark in marks.items()]
    sent.append(moodle.completed_quiz(2, student, sum(marks.values()), 3, time, attempt=number))
    return [each | {"actor": {"mbox": f"mailto:{student}"}} if "@" in student else each for each in sent]


def make_steps(chance):
    kinds = "answers answers activity scores roster roster aliases aliases assessments questions questions"
    kinds += " concepts links course moodle-questions moodle-grades moodle-grades"
    steps = [make_file(chance, kind) for kind in kinds.split()]
    steps += [make_attempt(chance, number) for number in range(1, 7)]
    steps.append(Assessment(chance.choice(QUIZZES), name="By hand", attempts=20))
    chance.shuffle(steps)
    for file in chance.sample([step for step in steps if isinstance(step, File)], 8):
        place = next(place for place, step in enumerate(steps) if step is file)
        steps.insert(chance.randint(place + 1, len(steps)), {"undo": file})
    return steps


def play(service, name, steps, folder):
    """Play the steps in a source of their own, and return its state and its plans."""
    source, import_ids = service.add_source(name), {}
    deliver(service, source, moodle.viewed(2, 9, "page", 1, at(0)))
    for number, step in enumerate(steps):
        course = course_settings.get_course(name, "2")
        if isinstance(step, File):
            path = folder / "file"
            path.write_text(step.content) if isinstance(step.content, str) else write_table(
                path, step.content
            )
            upload = replace(
                read_upload(step.kind, path, name, "2", step.choices), by_teacher=step.by_teacher
            )
            import_ids[id(step)] = apply_upload(course.source_id, "2", upload).id
        elif isinstance(step, dict):
            undoing.undo_import(course, import_ids[id(step["undo"])])
        elif isinstance(step, Assessment):
            apply_edit(course, assessments=[step])
        else:
            deliver(service, source, step)
        if number % 12 == 11:  # so that there are plans for later undos to correct
            service.settle()
    service.settle()
    values = {"id": course.id, "source": course.source_id}
    state = {table: Counter(map(str, service.sql(query, **values))) for table, query in STATE.items()}
    return state, sorted(advice(service.items("plans", source=name)), key=str)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RECOURSE_UNDO_SEEDS", 3))))
def test_imports_and_undos_leave_what_the_surviving_imports_would(service, tmp_path, seed):
    steps = make_steps(random.Random(seed))
    undone = {id(step["undo"]) for step in steps if isinstance(step, dict)}
    surviving = [step for step in steps if not isinstance(step, dict) and id(step) not in undone]
    state, plans = play(service, "undone", steps, tmp_path)
    wanted_state, wanted_plans = play(service, "surviving", surviving, tmp_path)

    differences = {
        table: {"extra": state[table] - wanted, "missing": wanted - state[table]}
        for table, wanted in wanted_state.items()
        if state[table] != wanted
    }
    assert differences == {}
    assert plans == wanted_plans
    assert state["answers"]
