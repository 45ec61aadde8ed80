"""A small course: adding (1x) and multiplying (2x) come before powers (3x); poetry (4x) stands apart."""

from datetime import UTC, datetime, timedelta

from services.local import moodle

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
CONCEPTS = {"add": "Adding", "mul": "Multiplying", "pow": "Powers", "poem": "Poetry"}
QUESTIONS = [
    {"question": 10 * block + number, "concept": concept}
    for block, concept in enumerate(CONCEPTS, 1)
    for number in range(2 if concept == "pow" else 6)
]
STRUGGLE = [(10, True), (20, False), (21, False), (40, True), (30, False), (31, False), (30, False)]
ALL_RIGHT = [(question, True) for question, _ in STRUGGLE]


def set_up(service, *, course="2", source="lms", mapped=True):
    names = [
        {"concept": key, "name": name, "url": f"https://lms.example/{key}"} for key, name in CONCEPTS.items()
    ]
    links = [
        {"from": "add", "to": "mul", "kind": "prerequisite"},
        {"from": "mul", "to": "pow", "kind": "prerequisite"},
    ]
    service.import_rows("concepts", names, course=course, source=source)
    service.import_rows("links", links, course=course, source=source)
    if mapped:
        service.import_rows("questions", QUESTIONS, course=course, source=source)
        open_practice(service, course, source)


def open_practice(service, course, source):
    """Put every question in a quiz that anyone can take, as often as they like."""
    quiz = {"assessment": "practice", "name": "Practice quiz", "url": "https://lms.example/practice"}
    service.import_rows("assessments", [quiz | {"visible": "yes"}], course=course, source=source)
    placed = [{"question": row["question"], "assessment": "practice"} for row in QUESTIONS]
    service.import_rows("questions", placed, course=course, source=source)


def answers(student, marks, *, course="2", hours=0):
    """One statement a minute for (question, correct) pairs."""
    return [
        moodle.answered(course, student, question, correct, START + timedelta(hours=hours, minutes=number))
        for number, (question, correct) in enumerate(marks)
    ]


def advice(plans):
    """What must not depend on how or when the answers arrived."""
    fields = ("student", "rank", "target", "mastery", "mastery_after", "reaches_goal", "steps", "evidence")
    return [{name: plan[name] for name in fields} for plan in plans]


def play_run(service, source, run):
    """Upload and send a simulated run."""
    for kind, rows in run.tables.items():
        service.import_rows(kind, rows, source=source["username"], course=run.course)
    for start in range(0, len(run.statements), 2000):
        service.post(source, run.statements[start : start + 2000]).raise_for_status()
