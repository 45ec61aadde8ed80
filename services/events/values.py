"""Lenient access to senders' JSON: a value of the wrong shape reads as absent, and never raises."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any

import orjson

from services.core.errors import InputError, TooLargeError
from services.core.readings import MAX_ATTEMPT_LIMIT, YEARS

MAX_BATCH = 20_000
MAX_DEPTH = 254  # orjson's own limit
MAX_ID_LENGTH = 500  # at four bytes a character, still fits a PostgreSQL index entry
MAX_NAME_LENGTH = 300
MAX_URL_LENGTH = 2000
WEB_ADDRESS = re.compile(r"https?://[^\s/?#]+(?:[/?#].*)?", re.IGNORECASE)
MERE_NAME = re.compile(r"/(?:xapi|expapi|tincan)/|//(?:[\w.-]+\.)?(?:adlnet\.gov|tincanapi\.com|w3id\.org)/")
NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
CONTROL = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


def parse_json(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    # orjson refuses half an emoji or a NaN, and one of those must not cost its whole batch.
    try:
        return json.loads(data.decode("utf-8-sig", "replace"))
    except RecursionError:
        raise TooLargeError(TOO_DEEP) from None
    except ValueError as error:
        raise InputError(f"Not valid JSON: {error}.") from None


def to_json(value: Any, option: int | None = None) -> bytes:
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError as error:
        if "Recursion" not in str(error):
            with suppress(RecursionError):
                return json.dumps(value, sort_keys=True, default=str).encode()
    raise TooLargeError(TOO_DEEP)


def to_stored_json(value: Any) -> bytes:
    """Write an event as JSON, copied out of orjson's buffer, which is several times as long."""
    return bytes(memoryview(to_json(value)))


def fingerprint(*parts: Any) -> bytes:
    return blake2b(to_json(parts, orjson.OPT_SORT_KEYS), digest_size=16).digest()


def check_batch(events: list[Any]) -> None:
    if len(events) > MAX_BATCH:
        raise TooLargeError(f"The batch has {len(events):,} events; the limit is {MAX_BATCH:,}.")


def dig(value: Any, *keys: str) -> Any:
    try:
        for key in keys:
            value = value[key]
    except (KeyError, TypeError):
        return None
    return value


def listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def identifier(value: Any) -> str | None:
    if type(value) is int:
        value = str(value)
    if (
        isinstance(value, str)
        and len(value) <= MAX_ID_LENGTH
        and (value.isprintable() or not CONTROL.search(value))
    ):
        return value.strip() or None
    return None


def person_id(text: str) -> str:
    """Letter case is no part of an email address."""
    return text.lower() if "@" in text and "/" not in text else text


def label(value: Any) -> str | None:
    """A name for people to read, from text or a language map."""
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    if not isinstance(value, str):
        return None
    text = value[:MAX_NAME_LENGTH]
    return (text if text.isprintable() else UNSTORABLE.sub("", text)).strip() or None


def web_address(value: Any) -> str | None:
    """An http(s) address, which is the only kind that is safe to link to."""
    is_address = isinstance(value, str) and len(value) <= MAX_URL_LENGTH and WEB_ADDRESS.fullmatch(value)
    return value if is_address and not CONTROL.search(value) else None


def page_address(iri: Any) -> str | None:
    """An activity's id, if it looks like the address of a page rather than a mere name."""
    address = web_address(iri)
    return address if address and not MERE_NAME.search(address) else None


def attempt_limit(value: Any) -> int | None:
    """A limit on attempts. Senders write no limit as 0 or -1."""
    return limit if 0 < (limit := ordinal(value)) <= MAX_ATTEMPT_LIMIT else None


def number(value: Any) -> float | None:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if abs(result) < 1e15 and not isinstance(value, bool) else None


def ordinal(value: Any) -> int:
    return max(int(number(value) or 0), 0)


def truth(value: Any) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower())
    return value if isinstance(value, bool) else None


def moment(value: Any) -> datetime | None:
    """An ISO 8601 time, in UTC when it names no zone."""
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    if time.year not in YEARS:
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
