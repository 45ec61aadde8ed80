"""Statements as Moodle's logstore_xapi 5.1 sends them, for the demo, tests and benchmarks."""

from datetime import datetime
from typing import Any

SITE = "https://moodle.example.edu"
_VERBS = "http://adlnet.gov/expapi/verbs"
_TYPES = "http://adlnet.gov/expapi/activities"

Statement = dict[str, Any]


def answered(
    course: object,
    student: object,
    question: object,
    correct: bool,
    time: datetime,
    *,
    quiz: int = 1,
    attempt: int = 1,
    text: object = None,
    response: object = None,
) -> Statement:
    item = _activity(
        f"question/question.php?cmid={quiz}&id={question}",
        f"{_TYPES}/cmi.interaction",
        f"Question {question}",
    )
    if text:
        item["definition"] |= {"description": {"en": str(text)}, "interactionType": "choice"}
    statement = _statement(
        course, student, f"{_VERBS}/answered", item, time, _attempt(quiz, attempt), _quiz(quiz)
    )
    given = {} if response is None else {"response": str(response)}
    return statement | {"result": {**given, "completion": True, "success": correct}}


def completed_quiz(
    course: object,
    student: object,
    right: int,
    asked: int,
    time: datetime,
    *,
    quiz: int = 1,
    attempt: int = 1,
) -> Statement:
    statement = _statement(course, student, f"{_VERBS}/completed", _attempt(quiz, attempt), time, _quiz(quiz))
    score = {"raw": right, "min": 0, "max": asked, "scaled": 2 * right / asked - 1}
    return statement | {"result": {"completion": True, "success": True, "score": score}}


def viewed(course: object, student: object, module: str, module_id: int, time: datetime) -> Statement:
    item = _activity(
        f"mod/{module}/view.php?id={module_id}", f"{_TYPES}/module", f"{module.title()} {module_id}"
    )
    return _statement(course, student, "http://id.tincanapi.com/verb/viewed", item, time)


def _statement(
    course: object, student: object, verb: str, item: Statement, time: datetime, *parents: Statement
) -> Statement:
    in_course = _activity(
        f"course/view.php?id={course}", "https://w3id.org/xapi/cmi5/activitytype/course", f"Course {course}"
    )
    site = {
        "id": SITE,
        "definition": {"type": "http://id.tincanapi.com/activitytype/lms"},
        "objectType": "Activity",
    }
    return {
        "actor": {"account": {"homePage": SITE, "name": str(student)}},
        "verb": {"id": verb, "display": {"en": verb.rpartition("/")[2].title()}},
        "object": item,
        "timestamp": time.isoformat(timespec="seconds"),
        "context": {
            "platform": "Moodle",
            "language": "en",
            "contextActivities": {"category": [site], "parent": [*parents, in_course]},
        },
    }


def _attempt(quiz: int, attempt: int) -> Statement:
    return _activity(
        f"mod/quiz/attempt.php?attempt={attempt}&cmid={quiz}", f"{_TYPES}/attempt", f"Quiz {quiz} Attempt"
    )


def _quiz(quiz: int) -> Statement:
    return _activity(f"mod/quiz/view.php?id={quiz}", f"{_TYPES}/assessment", f"Quiz {quiz}")


def _activity(path: str, kind: str, name: str) -> Statement:
    return {
        "id": f"{SITE}/{path}",
        "definition": {"name": {"en": name}, "type": kind},
        "objectType": "Activity",
    }
