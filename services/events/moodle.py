"""Statements from Moodle's logstore_xapi, 4.7 to 5.1."""

import re

from services.core.readings import Activity, Answered, Assessment, AttemptReport, Reading, Scored
from services.events.moodle_doubts import RESPONSE, is_abandoned, trusted_verdict
from services.events.statement import ENGAGEMENT, Statement, agent_id
from services.events.texts import one_line
from services.events.values import dig, listed, ordinal, truth, web_address

COURSE = re.compile(r"/course/view\.php\?id=(\d+)")
MODULE = re.compile(r"/mod/(\w+)/(?:view\.php\?id=(\d+))?")
ATTEMPT = re.compile(r"/mod/quiz/attempt\.php\?attempt=(\d+)")
CMID = re.compile(r"[?&]cmid=(\d+)")
QUESTION = re.compile(r"/question/question\.php\?(?:.*&)?id=(\d+)")
LESSON_PAGE = re.compile(r"/mod/lesson/view\.php\?id=\d+&pageid=(\d+)")
ATTEMPT_PATH = "/mod/quiz/attempt.php"
SECTION_PATH = "/course/section.php"  # a replay names the section that the module is in by then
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
    if module and kind == "quiz" and statement.verb == "completed":
        if ending := _end_of_attempt(statement, module.assessment):
            reading.facts += ending
            reading.descriptions = (module,)
    elif (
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


def _attempt(statement: Statement) -> int:
    """Read the id of the quiz attempt, or 0 if the statement names none."""
    things = (statement.object, *statement.context)
    return ordinal(next((found[1] for thing in things if (found := ATTEMPT.search(thing.id))), 0))


def _end_of_attempt(statement: Statement, quiz: str) -> tuple[Scored | AttemptReport, ...]:
    attempt, scores = _attempt(statement), statement.scores(quiz)
    if is_abandoned(statement) or truth(dig(statement.body, "result", "completion")) is False:
        return (AttemptReport(quiz, attempt, "abandoned"),) if attempt else ()
    if not (attempt and scores):
        return scores
    return (*scores, AttemptReport(quiz, attempt, "finished", scores[0].share_earned))


def _is_written_essay(statement: Statement) -> bool:
    """Say whether the answer waits for a teacher's mark. An essay that was left blank does not."""
    is_essay = dig(statement.object.definition, "interactionType") == "long-fill-in"
    return is_essay and dig(statement.body, "result", "response") != "" and statement.correct is None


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
    attempt = _attempt(statement)
    reading.facts = (
        Answered(
            question,
            statement.correct if kind == "lesson" else trusted_verdict(statement),
            attempt=attempt,
            quiz=quiz.assessment if quiz else None,
            response=_response(statement),
        ),
        Activity(kind or "quiz"),
    )
    reading.descriptions = (statement.object.as_question(question),)
    if quiz:
        reading.descriptions += (quiz,)
        if attempt and _is_written_essay(statement):
            reading.facts += (AttemptReport(quiz.assessment, attempt, "needs marking"),)
    return reading
