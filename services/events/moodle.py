"""Statements from Moodle's logstore_xapi, 4.7 to 5.1."""

import re

from services.core.readings import Activity, Answered, Assessment, Reading
from services.events.statement import ENGAGEMENT, Statement, agent_id
from services.events.texts import one_line
from services.events.values import dig, listed, ordinal, web_address

COURSE = re.compile(r"/course/view\.php\?id=(\d+)")
MODULE = re.compile(r"/mod/(\w+)/(?:view\.php\?id=(\d+))?")
ATTEMPT = re.compile(r"/mod/quiz/attempt\.php\?attempt=(\d+)")
CMID = re.compile(r"[?&]cmid=(\d+)")
QUESTION = re.compile(r"/question/question\.php\?(?:.*&)?id=(\d+)")
LESSON_PAGE = re.compile(r"/mod/lesson/view\.php\?id=\d+&pageid=(\d+)")
ATTEMPT_PATH = "/mod/quiz/attempt.php"
SECTION_PATH = "/course/section.php"  # a replay names the section that the module is in by then
RESPONSE = "http://learninglocker.net/xapi/cmi/{}/response"
SURVEYS = frozenset({"choice", "feedback", "questionnaire", "survey"})
ANONYMOUS = "anonymous"


def read(statement: Statement, reading: Reading) -> Reading:
    if reading.person == ANONYMOUS:
        return Reading(id=reading.id)
    kind, module = _module(statement)
    if statement.verb == "answered" and kind not in SURVEYS:
        return _answer(statement, reading, kind, module)
    instructor = agent_id(dig(statement.body, "context", "instructor"))
    by_another = instructor not in (None, reading.person)
    if statement.verb == "receive" and by_another:  # a teacher opened the student's attempt
        return reading
    if statement.verb in ENGAGEMENT and (kind or statement.verb == "viewed"):
        reading.facts = (Activity(kind or "navigation"),)
    # A quiz's `scored` is manual marking, which the plugin reads from the wrong question.
    marked = statement.verb == "scored" and kind != "quiz"
    if (
        module
        and (marked or statement.verb == "completed")
        and (scores := statement.scores(module.assessment))
    ):
        reading.facts += scores
        reading.descriptions = (module,)
        if marked and by_another:
            reading.teacher = instructor
    return reading


def _module(statement: Statement) -> tuple[str | None, Assessment | None]:
    """Find the kind of course module that the statement is about, and the module as an assessment."""
    kind = module = name = site = None
    for thing in (statement.object, *statement.context):
        if found := MODULE.search(thing.id):
            kind, module, site = found[1], found[2] or module, thing.id[: found.start()]
            if found[2] and found.end() == len(thing.id):
                name = thing.name
                break
    if not module and (found := CMID.search(statement.object.id)):
        module = found[1]
    if not module:
        return kind, None
    return kind, Assessment(module, name, web_address(site and f"{site}/mod/{kind}/view.php?id={module}"))


def _response(statement: Statement) -> str | None:
    """Read the response. `result.response` turns the choice 2/6 into 26, but an extension keeps it."""
    extensions = dig(statement.body, "result", "extensions")
    given = dig(extensions, RESPONSE.format("choice")) or dig(extensions, RESPONSE.format("matching"))
    if isinstance(given, dict):
        given = [f"{left} -> {right}" if right else left for left, right in given.items()]
    return one_line("; ".join(each for each in listed(given) if isinstance(each, str))) or statement.response


def _answer(statement: Statement, reading: Reading, kind: str | None, quiz: Assessment | None) -> Reading:
    question = statement.object.id
    if found := QUESTION.search(question):
        question = found[1]
    elif found := LESSON_PAGE.search(question):
        question = f"lesson-{found[1]}"
    if not question:
        return reading.reject("malformed: the answer names no question")
    attempt = next((found[1] for thing in statement.context if (found := ATTEMPT.search(thing.id))), 0)
    reading.facts = (
        Answered(
            question,
            statement.correct,
            attempt=ordinal(attempt),
            quiz=quiz.assessment if quiz else None,
            response=_response(statement),
        ),
        Activity(kind or "quiz"),
    )
    reading.descriptions = (statement.object.as_question(question),)
    if quiz:
        reading.descriptions += (quiz,)
    return reading
