"""Replays DBE-KT22 through the running service: time from acknowledgement to stored plan, with DKT.

Most students are imported as an earlier run and trained on. The rest arrive as Moodle statements: one at a
time at a steady rate in one course, and as one shuffled backlog in another. Plans are read from the API.
"""

import argparse
import json
import random
import threading
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime

import httpx
import numpy as np
from sqlalchemy import text

from benchmarks.commands import recourse
from benchmarks.datasets import Dataset, load_dbe_kt22
from benchmarks.stack import SOURCE, add_syllabus, benchmark_stack, import_answers
from benchmarks.support import data_dir
from services.core.advice import StudyPlan
from services.core.learning import Answer
from services.local import moodle
from services.local.client import Sender, wait_until_idle
from services.local.stack import Stack
from services.store.database import engine

EARLIER, SINGLY, BACKLOG = "1", "2", "3"
# The most answers that each student's open plans rest on.
_PLANNED = text("""
    SELECT people.key, max((inputs->>'answers')::int) FROM plans
    JOIN enrolments ON enrolments.id = enrolment_id JOIN people ON people.id = person_id
    JOIN courses ON courses.id = course_id WHERE courses.key = :course AND state = 'open' GROUP BY people.key
""")

Sent = tuple[str, Answer]


def statement(course: str, student: str, answer: Answer) -> moodle.Statement:
    when = datetime.fromtimestamp(answer.time, UTC)
    return moodle.answered(course, student, answer.question, answer.correct, when)


def held_out_answers(data: Dataset, students: list[str]) -> list[Sent]:
    """In the order in which they happened. Repeats within a second look like resends to any receiver."""
    distinct = {(a.time, student, a.question): a for student in students for a in data.histories[student]}
    return [(student, answer) for (_, student, _), answer in sorted(distinct.items())]


def send_singly(
    stack: Stack, sender: Sender, before: list[Sent], live: list[Sent], rate: float
) -> dict[str, float]:
    """Send `live` at a steady rate, and time each answer until a stored plan includes it."""
    counts = Counter(student for student, _ in before)
    sightings: dict[str, list[tuple[int, float]]] = defaultdict(list)
    acknowledged, finished = [], threading.Event()

    def watch() -> None:
        with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            while not finished.wait(0.02):
                rows, now = db.execute(_PLANNED, {"course": SINGLY}).all(), time.monotonic()
                for student, answers in rows:
                    if not sightings[student] or sightings[student][-1][0] != answers:
                        sightings[student].append((answers, now))

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.monotonic()
    for number, (student, answer) in enumerate(live):
        time.sleep(max(0, started + number / rate - time.monotonic()))
        sender.post([statement(SINGLY, student, answer)])
        counts[student] += 1
        acknowledged.append((student, counts[student], time.monotonic()))
    achieved_rate = len(live) / (time.monotonic() - started)
    wait_until_idle(stack)
    time.sleep(0.1)
    finished.set()
    watcher.join()
    waits = [
        next(seen for answers, seen in sightings[student] if answers >= count) - at
        for (student, count, at), has_plan in zip(acknowledged, leads_to_plan(before, live), strict=True)
        if has_plan and any(answers >= count for answers, _ in sightings[student])
    ]
    quantiles = np.quantile(waits, [0.5, 0.95, 0.99, 1]).round(3).tolist()
    summary = {
        "answers": len(live),
        "answers_per_second": round(achieved_rate, 1),
        "led_to_a_plan": len(waits),
    }
    return summary | dict(zip(("p50_s", "p95_s", "p99_s", "max_s"), quantiles, strict=True))


def leads_to_plan(before: list[Sent], live: list[Sent]) -> list[bool]:
    """Whether the student needs help just after each live answer, by the planner that the workers used."""
    import torch

    from services.flows.course_settings import get_course
    from services.flows.students.planners import planner_for

    with engine().connect() as db:
        planner, _ = planner_for(db, get_course(SOURCE, SINGLY), torch.device("cpu"))
    histories, prefixes = defaultdict(list), []
    for student, answer in before + live:
        histories[student].append(answer)
        prefixes.append((student, len(histories[student])))
    return [
        bool(trace.needs) for trace in planner.trace([histories[s][:n] for s, n in prefixes[len(before) :]])
    ]


def read_plans(stack: Stack, token: str, course: str) -> list[StudyPlan]:
    url, plans = f"{stack.url}/api/v1/plans?source={SOURCE}&course={course}", []
    while url:
        page = (
            httpx.get(url, headers={"Authorization": f"Bearer {token}"}, trust_env=False)
            .raise_for_status()
            .json()
        )
        plans += map(StudyPlan.model_validate, page["items"])
        url = page["next"]
    return plans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=120, help="how many are held out and replayed")
    parser.add_argument("--timed", type=int, help="time only this many answers from mid-term; default all")
    parser.add_argument("--rate", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data, rng = load_dbe_kt22(data_dir()), random.Random(options.seed)
    held_out = rng.sample(sorted(data.histories), options.students)
    answers = held_out_answers(data, held_out)
    timed = min(options.timed or len(answers), len(answers))
    first = (len(answers) - timed) // 2
    before, live, after = answers[:first], answers[first : first + timed], answers[first + timed :]

    with benchmark_stack() as (stack, sender):
        for course in (EARLIER, SINGLY, BACKLOG):
            add_syllabus(course, data)
        import_answers(EARLIER, {s: history for s, history in data.histories.items() if s not in held_out})
        trained = recourse(
            "train", "tracing", "--source", SOURCE, "--course", EARLIER, "--kind", "dkt", "--pin"
        )
        sender.post(statement(SINGLY, *each) for each in before)
        wait_until_idle(stack)
        latency = send_singly(stack, sender, before, live, options.rate)
        sender.post(statement(SINGLY, *each) for each in after)
        wait_until_idle(stack)
        started = time.monotonic()
        sender.post(statement(BACKLOG, *each) for each in rng.sample(answers, len(answers)))
        wait_until_idle(stack)
        backlog = {"answers": len(answers), "seconds": round(time.monotonic() - started, 1)}
        token = recourse("token", "add", "benchmark")["token"]
        singly, at_once = (read_plans(stack, token, course) for course in (SINGLY, BACKLOG))

    circumstances = {"id", "revision", "opened_at", "updated_at", "inputs"}
    same = [p.model_dump(exclude=circumstances) for p in singly] == [
        p.model_dump(exclude=circumstances) for p in at_once
    ]
    for plan in rng.sample(singly, 5):
        print(f"Student {plan.student}: {plan.instruction()}. {plan.expectation()}")
    reached = round(float(np.mean([plan.reaches_goal for plan in singly])), 3)
    plans = {"open": len(singly), "reach_their_goal": reached, "same_singly_and_as_backlog": same}
    print(
        json.dumps(
            {"auc": trained["metrics"]["auc"], "singly": latency, "backlog": backlog, "plans": plans},
            indent=1,
        )
    )


if __name__ == "__main__":
    main()
