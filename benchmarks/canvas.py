"""Fetching a large course from the tests' stand-in Canvas: the requests, and a Live Event's way to a plan."""

import argparse
import json
import os
import random
import time
from statistics import median

import httpx
from sqlalchemy import text

from benchmarks.stack import benchmark_stack
from services.core.records import SourceKind
from services.flows.inbound import connecting, fetching
from services.flows.people import access
from services.flows.transaction import transaction
from services.local.client import wait_until_idle
from services.local.stack import Stack
from tests.support.canvas import Canvas, running_canvas
from tests.support.canvas_course import CanvasCourse, ago

QUESTIONS, BANK_SIZE, EVENTS = 10, 20, 10
FIRST_STUDENT = 100


def run(statement: str, **values: object) -> object:
    with transaction() as db:
        return db.scalar(text(statement), values)


def fill(course: CanvasCourse, students: int, quizzes: int) -> None:
    """Have everyone take every quiz. Every other quiz draws its questions from its bank."""
    chance = random.Random(0)
    users = range(FIRST_STUDENT, FIRST_STUDENT + students)
    for user in users:
        course.enrol(user)
    for week in range(quizzes):
        bank, is_drawn = course.add_bank(f"Topic {week + 1}", BANK_SIZE), week % 2
        title = f"Week {week + 1}"
        quiz = (
            course.add_quiz(title, draws=(bank, QUESTIONS))
            if is_drawn
            else course.add_quiz(title, bank[:QUESTIONS])
        )
        for user in users:
            marks = [chance.random() < 0.8 for _ in range(QUESTIONS)]
            drawn = chance.sample(bank, QUESTIONS) if is_drawn else ()
            course.take(quiz, user, marks, drawn=drawn, at=ago(days=quizzes - week))


def count_requests(stack: Stack, canvas: Canvas, since: int) -> int:
    """Wait for the course to be fetched, and count the requests after the first `since`."""
    while not run("SELECT fetched_at IS NOT NULL AND due_at > now() FROM course_fetches"):
        stack.check()
        time.sleep(0.1)
    return len(canvas.calls) - since


def fetch_again(stack: Stack, canvas: Canvas, forgetting: list[str]) -> int:
    """Count the requests of the next fetch, once it has forgotten when it last did these things."""
    since = len(canvas.calls)
    run(
        "UPDATE course_fetches SET due_at = now(), state = state - CAST(:times AS text[]) RETURNING 1",
        times=forgetting,
    )
    fetching.queue_due()
    return count_requests(stack, canvas, since)


def time_events(stack: Stack, canvas: Canvas, address: str) -> tuple[list[float], list[int]]:
    """Have students fail a new quiz in turn, and time each from the event until their plan is stored."""
    course, seconds, requests = canvas.course, [], []
    quiz = course.add_quiz("Surprise test", course.add_bank("Surprises", QUESTIONS))
    fetch_again(stack, canvas, [])
    has_plan = """
        SELECT count(*) FROM plans JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id
        WHERE key = :key AND target = 'Surprises'
    """
    for user in course.students()[:EVENTS]:
        wait_until_idle(stack)
        course.take(quiz, user, [False] * QUESTIONS)
        started, since = time.monotonic(), len(canvas.calls)
        httpx.post(address, json=course.quiz_submitted(quiz, user)).raise_for_status()
        while not run(has_plan, key=str(user)):
            if time.monotonic() - started > 120:
                raise TimeoutError(f"Student {user} got no plan.")
            time.sleep(0.05)
        seconds.append(time.monotonic() - started)
        requests.append(len(canvas.calls) - since)
    return seconds, requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--quizzes", type=int, default=20)
    parser.add_argument("--delay", type=float, default=0.3, help="seconds added to each reply after an event")
    parser.add_argument("--requests-only", action="store_true")
    options = parser.parse_args()
    os.environ["no_proxy"] = "*"
    with running_canvas() as canvas, benchmark_stack() as (stack, _):
        fill(canvas.course, options.students, options.quizzes)
        source, started = access.add_source("canvas", SourceKind.CANVAS), time.monotonic()
        connecting.connect("canvas", canvas.url, canvas.token, None, None)
        figures: dict[str, object] = {"requests_first_read": count_requests(stack, canvas, 0)}
        figures["seconds_first_read"] = round(time.monotonic() - started, 1)
        figures["pages_of_work"] = sum("grouped" in call for call in canvas.calls)
        figures["answers"] = run("SELECT count(*) FROM answers")
        figures["requests_idle_poll"] = fetch_again(stack, canvas, [])
        daily = ["full_read_at", "banks_read_at"]
        figures["requests_daily_read"] = fetch_again(stack, canvas, daily)
        if not options.requests_only:
            wait_until_idle(stack)
            canvas.mishap = lambda: time.sleep(options.delay)
            seconds, requests = time_events(stack, canvas, f"{source.url}?secret={source.secret}")
            figures["requests_for_an_event"] = median(requests)
            figures["seconds_event_to_plan"] = {
                "median": round(median(seconds), 1),
                "most": round(max(seconds), 1),
            }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
