"""A thousand students submit a quiz of twenty questions at once, while another course sends single answers.

Students are DBE-KT22's, with the answers before the quiz imported, and the model is DKT. A last phase times
single answers while a model trains and the weekly job runs.
"""

import argparse
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count

from sqlalchemy import text

from benchmarks.datasets import Dataset, load_dbe_kt22
from benchmarks.operations.support import dkt_weights, log_lines, pin_model, quiz, spread
from benchmarks.stack import SOURCE, add_syllabus, benchmark_stack, import_answers, import_rows
from benchmarks.support import data_dir
from services.core.learning import Answer, History
from services.core.records import WorkKind
from services.flows import course_settings
from services.flows.transaction import transaction
from services.flows.upkeep import operations
from services.local import simulation
from services.local.client import Sender, wait_until_idle
from services.local.stack import Stack
from services.store import jobs
from services.store.database import snapshot

LARGE, OTHER, QUESTIONS = "1", "2", 20
_PLANNED = text("""
    SELECT max((inputs->>'answers')::int) FROM people JOIN enrolments ON person_id = people.id
    JOIN plans ON enrolment_id = enrolments.id WHERE people.key = :student AND state = 'open'
""")
_RUNNING = text("SELECT kind FROM jobs WHERE ticket IS NOT NULL AND enrolment_id IS NULL")


class Bystander:
    """A student of the other course who keeps getting one question wrong."""

    def __init__(self, sender: Sender, history: History) -> None:
        self.sender, self.answers = sender, count(len(history) + 1)
        self.wrong = Answer(history[-1].question, history[-1].concepts, False, 0)
        import_answers(OTHER, {"bystander": history})
        for _ in range(2):  # from now on, each wrong answer leaves a plan open
            sender.post(quiz(OTHER, "bystander", [self.wrong], next(self.answers)))

    def seconds_to_plan(self) -> float:
        answers, started = next(self.answers), time.monotonic()
        self.sender.post(quiz(OTHER, "bystander", [self.wrong], answers))
        while True:
            with snapshot() as db:
                if db.scalar(_PLANNED, {"student": "bystander"}) == answers:
                    return time.monotonic() - started
            time.sleep(0.05)


def split_at_quiz(data: Dataset, students: int) -> dict[str, tuple[History, History]]:
    """Each student's last twenty distinct questions, and all that came before them."""
    split = {}
    for student, history in data.histories.items():
        last: dict[str | None, Answer] = {}
        for position in reversed(range(len(history))):
            last.setdefault(history[position].question, history[position])
            if len(last) == QUESTIONS:
                split[student] = history[:position], list(last.values())
                break
    assert len(split) >= students, f"Only {len(split)} students answered enough questions."
    return dict(list(split.items())[:students])


def burst(stack: Stack, sender: Sender, quizzes: dict[str, History], bystander: Bystander) -> dict:
    bodies = [quiz(LARGE, student, answers, 1) for student, answers in quizzes.items()]
    waits, over = [], threading.Event()

    def interrupt() -> None:
        while not over.wait(0.5):
            waits.append(bystander.seconds_to_plan())

    def is_planned() -> bool:
        # A check of the course's questions rests between runs, and is no student's plan.
        waiting = """
            SELECT FROM jobs JOIN courses ON courses.id = course_id
            WHERE key = :course AND kind <> 'check_questions'
        """
        with snapshot() as db:
            return not db.scalar(
                text(f"SELECT EXISTS ({waiting}) OR EXISTS (SELECT FROM pending_events)"), {"course": LARGE}
            )

    with ThreadPoolExecutor(1) as beside, ThreadPoolExecutor(8) as senders:
        interrupting, started = beside.submit(interrupt), time.monotonic()
        list(senders.map(sender.post, bodies))
        accepted = time.monotonic() - started
        while not is_planned():
            stack.check()
            time.sleep(0.2)
        planned = time.monotonic() - started
        over.set()
        interrupting.result()
    with snapshot() as db:
        plans = db.scalar(text("SELECT count(*) FROM plans WHERE state = 'open'"))
    timings = {"accepted_s": round(accepted, 1), "planned_s": round(planned, 1), "open_plans": plans}
    return timings | {"other_course": spread(waits), "worker_seconds": worker_seconds(stack)}


def worker_seconds(stack: Stack) -> dict[str, float]:
    """The time in each stage's batches of live work."""
    lines = [line for process in stack.processes for line in log_lines(process.log)]
    done = [line for line in lines if line["event"] == "Batch done" and line["events"]]
    return {
        work: round(sum(line["seconds"] for line in done if line["work"] == work), 1)
        for work in (WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE)
    }


def beside_slow_work(stack: Stack, sender: Sender, bystander: Bystander) -> dict:
    today = datetime.now(UTC).date()
    for number, weeks_ago, weeks in ((11, 30, simulation.WEEKS), (12, 6, 6)):
        run = simulation.simulate(number, today - timedelta(weeks=weeks_ago), students=150, weeks=weeks)
        for kind, rows in run.tables.items():
            import_rows(kind, rows, run.course)
        for start in range(0, len(run.statements), 5000):
            sender.post(run.statements[start : start + 5000])
    wait_until_idle(stack)
    with transaction() as db:
        jobs.enqueue_course(db, WorkKind.TRAIN_TRACING, course_settings.get_course(SOURCE, LARGE).id, {})
        jobs.enqueue_course(
            db, WorkKind.WEEKLY, course_settings.get_course(SOURCE, "12").id, {"as_of": today}
        )
    waits, deadline = [], time.monotonic() + 20
    while time.monotonic() < deadline:
        time.sleep(0.3)
        with snapshot() as db:
            if {WorkKind.TRAIN_TRACING, WorkKind.WEEKLY} <= set(db.scalars(_RUNNING)):
                waits.append(bystander.seconds_to_plan())
    return spread(waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    data = load_dbe_kt22(data_dir())
    weights, split = dkt_weights(data), split_at_quiz(data, parser.parse_args().students)
    with benchmark_stack() as (stack, sender):
        for course in (LARGE, OTHER):
            add_syllabus(course, data)
        pin_model(LARGE, weights)
        import_answers(LARGE, {student: before for student, (before, _) in split.items()})
        bystander = Bystander(sender, max(data.histories.values(), key=len)[:100])
        wait_until_idle(stack)
        print(
            json.dumps(
                {"idle": spread(bystander.seconds_to_plan() for _ in range(10))} | vars(operations.status())
            )
        )
        result = burst(stack, sender, {student: last for student, (_, last) in split.items()}, bystander)
        print(json.dumps({"burst": result} | vars(operations.status())), flush=True)
        print(json.dumps({"beside_training_and_weekly": beside_slow_work(stack, sender, bystander)}))


if __name__ == "__main__":
    main()
