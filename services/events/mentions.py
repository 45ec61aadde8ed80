"""Everyone whom an event names, wherever in it, so that erasing one of them can find it."""

import re
from collections.abc import Iterator
from typing import Any

from services.core.readings import Format
from services.events import caliper, canvas
from services.events.statement import agent_id
from services.events.values import dig, identifier, listed, person_id

_AGENT_KEYS = (b'"account"', b'"mbox', b'"openid"')
_USER_WORDS = (b"user", b"User", b"student")
# A key that holds a person's id, and the address of a page about a person.
_USER_KEY = re.compile(r"(?:user|student)[_-]?id$", re.IGNORECASE)
_USER_PAGE = re.compile(
    r"(?:/user(?:/view|/profile)?\.php\?(?:[^#]*&)?id|[?&](?:user|userid|studentid))=(\w+)"
)
# Where Caliper allows a person to be given by their IRI alone.
_CALIPER_KEYS = frozenset(
    {
        "actor",
        "annotator",
        "assignee",
        "commenter",
        "creators",
        "member",
        "members",
        "rater",
        "scoredBy",
        "user",
    }
)
_CANVAS_ENDINGS = ("user_id", "user_uuid", "student_id", "grader_id", "author_id", "assessor_id", "editor_id")


def others_named(format: Format, text: bytes, event: Any, person: str | None) -> list[str]:
    if format in ("snapshot", "fetched"):  # each is about one person at most
        return []
    if format == "xapi":
        has_one_agent = sum(map(text.count, _AGENT_KEYS)) < 2
        if person and has_one_agent and not any(map(text.__contains__, _USER_WORDS)):
            return []  # most statements name only their actor
        vouching = dig(event, "authority")  # the sender's account in a record store, whose names are its own
        named = {each for part in _objects(event) if part is not vouching for each in _xapi_people(part)}
    elif format == "caliper":
        named = {
            caliper.user_id(event, each) for part in _objects(event) for each in _caliper_people(event, part)
        }
    else:
        named = {canvas.user_id(event, each) for part in _objects(event) for each in _canvas_people(part)}
    return sorted(each for each in named if each and each != person)


def _objects(event: Any) -> Iterator[dict[str, Any]]:
    waiting = [event]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def _xapi_people(part: dict[str, Any]) -> Iterator[str | None]:
    yield agent_id(part)
    for key, value in part.items():
        if _USER_KEY.search(key) and (named := identifier(value)):
            yield person_id(named)
        elif isinstance(value, str) and value.startswith("http"):
            yield from _USER_PAGE.findall(value)


def _caliper_people(event: Any, part: dict[str, Any]) -> Iterator[Any]:
    if part.get("type") == "Person":
        yield part
    for key in _CALIPER_KEYS.intersection(part):
        yield from listed(part[key])
    for each in _canvas_people(part):
        yield canvas.local_id(each, caliper.canvas_home(event))


def _canvas_people(part: dict[str, Any]) -> Iterator[Any]:
    yield from (value for key, value in part.items() if key.endswith(_CANVAS_ENDINGS))
    yield dig(part, "user", "id")
