"""A term's traffic as Moodle 5.1 sends it, and a client light enough to share two cores with the server."""

import base64
import random
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from urllib.parse import urlsplit
from uuid import UUID

import orjson

from services.local import moodle

CONNECTIONS = 8
COURSES, STUDENTS, QUESTIONS = 20, 200, 10  # students in each course, and questions in each quiz
START = datetime(2025, 1, 6, tzinfo=UTC)
WORDS = "a table holds rows whose key names exactly one of them and may refer to the key of another".split()  # noqa: SIM905


@dataclass
class Endpoint:
    url: str
    username: str
    secret: str


def traffic(seed: int = 0) -> Iterator[moodle.Statement]:
    """Visits of ten page views and a ten-question quiz. Statements have no ids, and average 1.8 kB."""
    rng = random.Random(seed)
    for visit in count(1):
        course, at = rng.randrange(COURSES), START + timedelta(seconds=12 * visit)
        student, quiz = course * STUDENTS + rng.randrange(STUDENTS), course * 10 + rng.randrange(10)
        for page in range(10):
            yield _in_full(moodle.viewed(course, student, "page", page, at + timedelta(seconds=page)), rng)
        at += timedelta(seconds=11)
        yield _in_full(
            moodle.completed_quiz(course, student, 7, QUESTIONS, at, quiz=quiz, attempt=visit), rng
        )
        for question in range(quiz * QUESTIONS, (quiz + 1) * QUESTIONS):
            answer = moodle.answered(
                course, student, question, rng.random() < 0.7, at, quiz=quiz, attempt=visit
            )
            texts = [" ".join(rng.choices(WORDS, k=length)) for length in (30, 5, 5, 5, 5)]
            answer["object"]["definition"] |= {
                "description": {"en": texts[0]},
                "interactionType": "choice",
                "choices": [{"id": str(n), "description": {"en": text}} for n, text in enumerate(texts[1:])],
            }
            answer["result"]["response"] = texts[1]
            yield _in_full(answer, rng)


def _in_full(statement: moodle.Statement, rng: random.Random) -> moodle.Statement:
    """Adds what the plugin sends and Recourse has no use for."""
    context = statement["context"]
    section = {"name": {"en": "Section 1"}, "type": "http://id.tincanapi.com/activitytype/section"}
    context["contextActivities"]["parent"].insert(
        -1, {"id": f"{moodle.SITE}/course/section.php?id=1", "definition": section, "objectType": "Activity"}
    )
    context["registration"] = str(UUID(int=rng.getrandbits(128), version=4))
    context["extensions"] = {
        "http://lrs.learninglocker.net/define/extensions/info": {
            "event_function": r"\src\transformer\events\mod_quiz\attempt_submitted\handler",
            "event_name": r"\mod_quiz\event\attempt_submitted",
            "http://moodle.org": "5.0.1 (Build: 20250609)",
            "https://github.com/xAPI-vle/moodle-logstore_xapi": "5.1.0",
        }
    }
    statement["actor"]["name"] = f"Student {statement['actor']['account']['name']}"
    return statement


def bodies(statements: Iterator[moodle.Statement], requests: int, batch: int) -> list[bytes]:
    return [orjson.dumps(list(islice(statements, batch))) for _ in range(requests)]


def post_all(endpoint: Endpoint, requests: list[bytes]) -> float:
    """Seconds until every request is acknowledged. Each connection has one request open at a time."""
    address = urlsplit(f"{endpoint.url}/statements")
    credentials = base64.b64encode(f"{endpoint.username}:{endpoint.secret}".encode()).decode()
    head = (
        f"POST {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Basic {credentials}\r\n"
        "Content-Type: application/json\r\nX-Experience-API-Version: 1.0.3\r\nContent-Length: %d\r\n\r\n"
    ).encode()
    waiting = iter([head % len(body) + body for body in requests])

    def post_in_turn(_: int) -> None:
        with (
            socket.create_connection((address.hostname, address.port)) as link,
            link.makefile("rb") as replies,
        ):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for request in waiting:
                link.sendall(request)
                status, *headers = iter(lambda: replies.readline().strip().lower(), b"")
                length = next(
                    int(each.partition(b":")[2]) for each in headers if each.startswith(b"content-length")
                )
                reply = replies.read(length)
                if status.split()[1] != b"200":
                    raise RuntimeError(f"{endpoint.url} answered {status!r}: {reply[:500]!r}")

    started = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(post_in_turn, range(CONNECTIONS)))
    return time.perf_counter() - started
