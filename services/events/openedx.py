"""Statements from Open edX's event-routing-backends."""

import json
import re
from contextlib import suppress

from services.core.readings import Activity, Answered, Assessment, Reading
from services.events.statement import ENGAGEMENT, Statement
from services.events.texts import one_line
from services.events.values import dig, ordinal, web_address

COURSE = re.compile(r"/courses?/((?:course|ccx)-v1:[^/?#]+)")
BLOCK = re.compile(r"/xblock/((?:ccx-)?block-v1:[^/?#]+)")
ATTEMPT = "http://id.tincanapi.com/extension/attempt-id"
FIRST_PART = "_2_1"
ACTIVITY_TYPES = {"video": "video", "discussion": "forum"}


def block_id(iri: str) -> str:
    return found[1] if (found := BLOCK.search(iri)) else iri


def read(statement: Statement, reading: Reading) -> Reading:
    verb, target = statement.verb, statement.object
    if verb in ("evaluated", "answered"):
        return _answer(statement, reading)
    if verb == "earned" and target.type != "course":
        reading.facts = statement.scores(block_id(target.id))
    elif verb == "asked" or (verb == "terminated" and target.type.endswith("-assessment")):
        reading.facts = (Activity("problem"),)
    # A submission also yields one or two `attempted`; its `evaluated` is the one that counts.
    elif verb in ENGAGEMENT and verb != "attempted" and "type@problem" not in target.id:
        reading.facts = (Activity(ACTIVITY_TYPES.get(target.type, "navigation")),)
    return reading


def _answer(statement: Statement, reading: Reading) -> Reading:
    target = statement.object
    if not target.id:
        return reading.reject("malformed: the answer names no question")
    if dig(statement.body, "object", "objectType") == "GroupActivity":  # its parts come separately
        reading.facts = (Activity("problem"),)
        return reading
    problem = next((thing for thing in statement.context if target.id.startswith(f"{thing.id}_")), target)
    question, part = block_id(problem.id), target.id.removeprefix(problem.id)
    attempt = ordinal(dig(target.definition, "extensions", ATTEMPT))
    # No statement names the subsection, so the problem stands in for the quiz.
    reading.facts = (
        Answered(question, statement.correct, part, attempt, quiz=question, response=_response(statement)),
    )
    if not part:
        reading.facts += (Activity("problem"),)
    title = problem.as_question(question)
    if part == FIRST_PART and not title.text:
        title = title._replace(text=target.as_question(question).text)
    reading.descriptions = (title, Assessment(question, problem.name, web_address(problem.id)))
    return reading


def _response(statement: Statement) -> str | None:
    """Read a response. Several choices come as a JSON list, and some problems send only their fields' ids."""
    response = statement.response
    if response and response.startswith('["'):
        with suppress(ValueError, RecursionError):
            return one_line("; ".join(map(str, json.loads(response))))
    return None if response and response.startswith("{'") else response
