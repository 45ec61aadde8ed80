"""xAPI 1.0.3 and 2.0 statements: how a resent one is recognised, and what one means."""

from datetime import datetime
from hashlib import sha1
from typing import Any

from services.core.errors import InputError
from services.core.readings import (
    Activity,
    Answered,
    Assessment,
    EnrolmentChange,
    RawEvent,
    Reading,
)
from services.events import moodle, openedx
from services.events.statement import (
    ENGAGEMENT,
    NO_USE,
    Statement,
    Thing,
    agent_id,
    context_activities,
    last_word,
    thing,
)
from services.events.values import (
    NO_TIME,
    check_batch,
    dig,
    fingerprint,
    identifier,
    label,
    listed,
    moment,
    page_address,
    to_stored_json,
    web_address,
)
from services.events.xapi_courses import CourseDirectory, find_course

STANDINGS = {
    **dict.fromkeys(("registered", "enrolled"), EnrolmentChange(enrolled=True)),
    **dict.fromkeys(("unregistered", "leave"), EnrolmentChange(enrolled=False)),
    **dict.fromkeys(("completed", "passed"), EnrolmentChange(result="pass")),
    "failed": EnrolmentChange(result="fail"),
}
# Elsewhere these two verbs mean pausing a lesson.
MOODLE_STANDINGS = STANDINGS | {
    "suspended": EnrolmentChange(enrolled=False),
    "resumed": EnrolmentChange(enrolled=True),
}
SCORING = frozenset({"completed", "earned", "failed", "mastered", "passed", "scored"})
ACTIVITY_TYPES = {
    **dict.fromkeys(("assessment", "cmi.interaction", "interaction", "question"), "quiz"),
    **dict.fromkeys(("course", "link"), "navigation"),
    **dict.fromkeys(("media", "video"), "video"),
    "discussion": "forum",
    "page": "page",
}


def split(payload: Any) -> list[Any]:
    if not isinstance(payload, dict | list):
        raise InputError("The body must be a statement or an array of statements.")
    statements = listed(payload)
    check_batch(statements)
    return statements


def split_export(line: Any) -> list[Any]:
    """Unwrap a line of an export. Some record stores wrap each statement, or each page of them."""
    return split(dig(line, "statement") or dig(line, "statements") or line)


def with_id(payload: Any, put_id: str) -> dict[str, Any]:
    if not identifier(put_id):
        raise InputError("PUT needs a `statementId` parameter.")
    if not isinstance(payload, dict):
        raise InputError("PUT takes one statement; POST an array.")
    if (_stated_id(payload) or put_id).lower() != put_id.lower():
        raise InputError("The statement's id differs from the `statementId` parameter.")
    return payload | {"id": put_id}


def to_raw(body: Any, received_at: datetime, *, use_id: bool = True) -> RawEvent:
    """Fingerprints only what a replay repeats: Moodle rebuilds names, grades and context when it resends."""
    if not isinstance(body, dict):
        return RawEvent(NO_TIME, fingerprint(body), to_stored_json(body))
    own_id = _stated_id(body) if use_id else None
    # With neither a time nor an id, only a copy that arrives on the same day is taken for a resend.
    time = moment(body.get("timestamp") or body.get("stored")) or (
        NO_TIME if own_id else received_at.replace(hour=0, minute=0, second=0, microsecond=0)
    )
    places = [
        place
        for each in context_activities(body)
        if type(each) is dict and type(place := each.get("id")) is str and moodle.SECTION_PATH not in place
    ]
    places.sort()
    target = dig(body, "object", "id") or body.get("object")
    in_attempt = not own_id and moodle.ATTEMPT_PATH in "".join(
        [target if type(target) is str else "", *places]
    )
    identity = fingerprint(
        own_id and own_id.lower(),
        time,
        agent_id(body.get("actor")) or body.get("actor"),
        dig(body, "verb", "id"),
        target,
        places,
        None if in_attempt else _result(body),
    )
    return RawEvent(time, identity, to_stored_json(body))


def statement_id(body: Any, raw: RawEvent) -> str:
    """The sender's id, or one that is the same on every resend. Its time prefix keeps the index local."""
    if own_id := _stated_id(body):
        return own_id
    digits = raw.fingerprint.hex()
    seconds = int(raw.time.timestamp()) & 0xFFFFFFFF
    return f"{seconds:08x}-{digits[:4]}-4{digits[4:7]}-8{digits[7:10]}-{digits[10:22]}"


def read(body: Any, raw: RawEvent, received_at: datetime, directory: CourseDirectory) -> Reading:
    actor = dig(body, "actor")
    reading = Reading(id=statement_id(body, raw).lower(), person=agent_id(actor))
    verb_id = identifier(dig(body, "verb", "id"))
    if not verb_id or not isinstance(dig(body, "object"), dict):
        return reading.reject("malformed: a statement needs an actor, a verb and an object")
    context = [thing(each) for each in context_activities(body)]
    statement = Statement(last_word(verb_id), thing(body["object"]), context, body)
    if statement.verb == "voided":
        reading.voids = statement.object.id.lower()
        return reading if reading.voids else reading.reject("malformed: it names no statement to void")
    course, reading.course = find_course(statement, directory)
    if statement.verb not in ENGAGEMENT and statement.verb not in NO_USE:
        return reading.reject(f"unknown verb: {verb_id}")
    if dig(actor, "objectType") == "Group":
        return reading
    stated_time = body.get("timestamp") or body.get("stored")
    reading.time = moment(stated_time) if stated_time else received_at
    reading.person_name, reading.course_name = label(dig(actor, "name")), course.name
    if reading.person and (mailbox := identifier(dig(actor, "mbox"))):
        reading.alias = sha1(mailbox.encode(), usedforsecurity=False).hexdigest()
    return _read_dialect(statement, course, reading).checked()


def outermost_activity(body: Any) -> str:
    """Return the id of the widest thing that a statement is about."""
    around = listed(dig(body, "context", "contextActivities", "grouping"))
    around += listed(dig(body, "context", "contextActivities", "parent"))
    return next(filter(None, (thing(each).id for each in (*around, dig(body, "object")))), "")


def _stated_id(body: Any) -> str | None:
    return identifier(body["id"]) if isinstance(body, dict) and "id" in body else None


def _result(body: dict[str, Any]) -> list[Any]:
    """Tells apart two tries in one second. Record stores rewrite 1 as 1.0, so scores are floats."""
    if not (result := body.get("result")):
        return []
    raw = dig(result, "score", "raw")
    score = float(raw) if type(raw) is int and abs(raw) < 2**53 else raw
    return [dig(result, "success"), dig(result, "response"), dig(result, "duration"), score]


def _read_dialect(statement: Statement, course: Thing, reading: Reading) -> Reading:
    from_moodle = moodle.COURSE.search(course.id)
    standing = (MOODLE_STANDINGS if from_moodle else STANDINGS).get(statement.verb)
    if standing and course.id and statement.object.id == course.id:
        failed = statement.verb == "completed" and dig(statement.body, "result", "success") is False
        reading.facts = (STANDINGS["failed"] if failed else standing,)
        return reading
    if from_moodle:
        return moodle.read(statement, reading)
    if openedx.COURSE.search(course.id):
        return openedx.read(statement, reading)
    return _read_plain(statement, course, reading)


def _read_plain(statement: Statement, course: Thing, reading: Reading) -> Reading:
    target = statement.object
    if statement.verb in ENGAGEMENT:
        reading.facts = (Activity(ACTIVITY_TYPES.get(target.type, "resource")),)
    whole = dig(target.definition, "interactionType") == "compound"  # H5P sends its parts separately
    if statement.verb in ("answered", "evaluated") and not whole:
        if not target.id:
            return reading.reject("malformed: the answer names no question")
        if any(each.type == "survey" for each in statement.context):
            return reading
        quiz = next((each for each in statement.context if each.id and each.id != course.id), target)
        reading.facts = (
            Answered(target.id, statement.correct, quiz=quiz.id, response=statement.response),
            Activity("quiz"),
        )
        reading.descriptions = (target.as_question(target.id), _assessment(quiz))
    elif (whole or statement.verb in SCORING) and target.id not in ("", course.id):
        scores = statement.scores(target.id)
        reading.facts += scores
        reading.descriptions = (_assessment(target),) if scores else ()
    return reading


def _assessment(quiz: Thing) -> Assessment:
    url = web_address(dig(quiz.definition, "moreInfo")) or page_address(quiz.id)
    return Assessment(quiz.id, quiz.name, url)
