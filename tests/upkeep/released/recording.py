"""Reading what `record.py` wrote, and comparing today's answers with it."""

import json
import lzma
import math
from functools import cache
from pathlib import Path

import psycopg

from services.core.settings import settings

# Models give slightly different numbers on another processor.
TOLERANCE = 1e-3


def load_database(lms):
    """Fill an empty schema with the release's tables and rows, pointed at this LMS."""
    with psycopg.connect(settings().database_url.get_secret_value(), client_encoding="utf8") as connection:
        connection.execute(_with_todays_addresses("database.sql.xz", lms))


def read_recording(lms):
    """The release's secrets, links and answers. `Recorder.record` lists the parts."""
    return json.loads(_with_todays_addresses("recording.json.xz", lms))


def differences(released, now, *, ignoring=(), tolerance=0, path=""):
    """Each way in which `now` fails to hold a recorded value. New fields are no difference.

    `ignoring` holds the ends of paths, such as "updated_at" or "jobs.backfill".
    """
    if any(path.endswith(f".{end}") for end in ignoring):
        return []
    if isinstance(released, dict) and isinstance(now, dict):
        parts = [(value, now.get(name, "(missing)"), f"{path}.{name}") for name, value in released.items()]
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        parts = [(old, new, path) for old, new in zip(released, now, strict=True)]
    else:
        both_floats = isinstance(released, float) and isinstance(now, float)
        same = (
            math.isclose(released, now, abs_tol=tolerance)
            if both_floats
            else now in _wordings(released, path)
        )
        return [] if same else [f"{path}: {released!r:.300} became {now!r:.300}"]
    return [
        difference
        for old, new, inner in parts
        for difference in differences(old, new, ignoring=ignoring, tolerance=tolerance, path=inner)
    ]


def _wordings(released, path):
    """The release showed a quiz with no name as its key, "quiz:7". That name is now "Quiz 7"."""
    is_name = path.endswith(("name", ".csv.target", ".csv.steps", ".csv.concept")) and isinstance(
        released, str
    )
    return (released, released.replace("quiz:", "Quiz ")) if is_name else (released,)


def _with_todays_addresses(name, lms):
    text = _read(name).replace("http://lms.invalid", lms.url)
    return text.replace("http://recourse.invalid", settings().public_url)


@cache
def _read(name):
    return lzma.decompress(Path(__file__).with_name(name).read_bytes()).decode()
