"""An invented course as the files that `recourse import` reads."""

import random
from pathlib import Path
from string import ascii_lowercase

import orjson

from benchmarks.speed.courses import Invented, Rows
from services.local.client import write_table

GRADES_OPTIONS = ("--quiz", 99, "--questions", "0,1,2,3,4")


def write_tables(course: Invented, folder: Path) -> dict[str, Path]:
    return {kind: write_table(folder / f"{kind}.csv", rows) for kind, rows in course.tables.items()}


def write_statements(course: Invented, folder: Path) -> Path:
    (path := folder / "statements.jsonl").write_bytes(b"\n".join(map(orjson.dumps, course.statements)))
    return path


def write_exports(course: Invented, folder: Path) -> dict[str, Path]:
    """The syllabus and a quiz's marks, as an LMS or a standards body exports them."""
    concepts = course.tables["concepts"]
    parent = {link["to"]: link["from"] for link in course.tables["links"]}
    outcomes = [
        {"vendor_guid": key, "object_type": "outcome", "title": name, "parent_guids": parent.get(key)}
        for key, name in map(dict.values, concepts)
    ]
    competencies = [
        {f"Column {n}": cell for n, cell in enumerate((parent.get(key), key, name, *[""] * 9))}
        for key, name in map(dict.values, concepts)
    ]
    (bank := folder / "bank.xml").write_text(_question_bank(course.tables["questions"]))
    (case := folder / "case.json").write_bytes(_case_package(concepts, course.tables["links"]))
    return {
        "moodle-questions": bank,
        "case": case,
        "canvas-outcomes": write_table(folder / "outcomes.csv", outcomes),
        "moodle-competencies": write_table(folder / "competencies.csv", competencies),
        "moodle-grades": write_table(folder / "grades.csv", _grades(course)),
    }


def _question_bank(pairs: Rows) -> str:
    questions = (
        f'<!-- question: {key + 1}  --><question type="truefalse"><name><text>Question {key}</text></name>'
        f"<tags><tag><text>{concept}</text></tag></tags></question>"
        for key, concept in dict(map(dict.values, pairs)).items()
    )
    return f"<quiz>{''.join(questions)}</quiz>"


def _case_package(concepts: Rows, links: Rows) -> bytes:
    items = [{"identifier": each["concept"], "fullStatement": each["name"]} for each in concepts]
    associations = [
        {
            "associationType": "precedes",
            "originNodeURI": {"identifier": link["from"]},
            "destinationNodeURI": {"identifier": link["to"]},
        }
        for link in links
    ]
    return orjson.dumps({"CFDocument": {"title": "Map"}, "CFItems": items, "CFAssociations": associations})


def _grades(course: Invented) -> Rows:
    sitting = {
        "First name": "A",
        "Last name": "Student",
        "State": "Finished",
        "Completed": f"{course.tables['course'][0]['start']} 09:00",
    }
    return [
        {"student": student, **sitting, "Grade/5.00": 2} | {f"Q. {n} /1.00": 1 - n % 2 for n in range(1, 6)}
        for student in course.column("roster", "student")
    ]


def write_question_texts(course: Invented, folder: Path) -> Path:
    """The questions with no concepts, and with texts that share some made-up words within each concept."""
    rows = []
    for question, concept in dict(map(dict.values, course.tables["questions"])).items():
        own_words = ["".join(random.Random(f"{concept} {n}").choices(ascii_lowercase, k=7)) for n in range(8)]
        text = "What is the " + " of the ".join(random.Random(question).sample(own_words, 4)) + "?"
        rows.append({"question": question, "text": text, "assessment": question // 30})
    return write_table(folder / "texts.csv", rows)
