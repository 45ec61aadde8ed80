"""What changes to a course cost: new questions in an unmapped class, an upload in a burst, and many runs."""

import json
import time
from datetime import UTC, datetime

from sqlalchemy import text

from benchmarks.operations.support import spread, webhook_receiver
from benchmarks.stack import SOURCE, benchmark_stack, import_rows
from services.flows.outbound import channels
from services.local import moodle, simulation
from services.local.client import Sender, wait_until_idle
from services.local.stack import Stack
from services.store.database import snapshot

CLASS, LATECOMERS = 1000, 100
_WEBHOOKS = text("""
    SELECT people.key, created_at FROM deliveries
    JOIN people ON people.id = person_id JOIN courses ON courses.id = course_id WHERE courses.key = :course
""")


def webhooks(course: str) -> list[tuple[str, datetime]]:
    with snapshot() as db:
        return [(student, queued) for student, queued in db.execute(_WEBHOOKS, {"course": course})]


def new_questions(stack: Stack, sender: Sender) -> dict:
    """In an unmapped class where half need help, a hundred more each fail a question not seen before."""
    now = datetime.now(UTC)
    sender.post(
        moodle.answered("1", student, question, student % 2 == 1, now)
        for student in range(CLASS)
        for question in range(5)
    )
    wait_until_idle(stack)
    before, sent = len(webhooks("1")), {}
    for number in range(LATECOMERS):
        student, sent[f"late-{number}"] = f"late-{number}", datetime.now(UTC)
        sender.post([moodle.answered("1", student, 100 + number, False, sent[student])])
        time.sleep(0.05)
    wait_until_idle(stack)
    waits = [(queued - sent[student]).total_seconds() for student, queued in webhooks("1") if student in sent]
    return {"webhooks": len(webhooks("1")) - before, "wait": spread(waits)}


def upload_in_a_burst(stack: Stack, sender: Sender) -> dict:
    """Upload a concept and a link while a thousand live plans are on their way."""
    import_rows("questions", [{"question": question, "concept": "sums"} for question in range(10)], "2")
    wait_until_idle(stack)
    now = datetime.now(UTC)
    sender.post(moodle.answered("2", student, q, False, now) for student in range(CLASS) for q in (0, 1))
    while not (done := len(webhooks("2"))):
        time.sleep(0.01)
    import_rows("concepts", [{"concept": "products"}], "2")
    import_rows("links", [{"from": "sums", "to": "products"}], "2")
    wait_until_idle(stack)
    return {"announced_before_upload": done, "announced": len({student for student, _ in webhooks("2")})}


def set_up_runs(stack: Stack, count: int) -> float:
    """Time setting up this many runs of one curriculum, each with its students' answers."""
    run, started = (
        simulation.simulate(1, datetime(2025, 1, 6, tzinfo=UTC).date(), students=10, weeks=1),
        time.monotonic(),
    )
    tables = run.tables | {"course": [run.tables["course"][0] | {"curriculum": f"of {count}"}]}
    tables["answers"] = [
        {"student": s, "question": 100, "correct": 0, "time": "2025-01-07"} for s in range(10)
    ]
    for number in range(count):
        for kind, rows in tables.items():
            import_rows(kind, rows, f"{count}-{number}")
    wait_until_idle(stack)
    return round(time.monotonic() - started, 1)


def main() -> None:
    with benchmark_stack() as (stack, sender), webhook_receiver() as (url, _):
        channels.set_webhook(SOURCE, url)
        print(json.dumps({"new_questions": new_questions(stack, sender)}), flush=True)
        print(json.dumps({"upload_in_a_burst": upload_in_a_burst(stack, sender)}), flush=True)
        print(json.dumps({"seconds_to_set_up": {count: set_up_runs(stack, count) for count in (30, 300)}}))


if __name__ == "__main__":
    main()
