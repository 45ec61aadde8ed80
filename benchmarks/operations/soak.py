"""Steady traffic over many courses, each with a DKT model of its own, and two workers on each live queue.

Reports each process's memory over time, how the workers shared the work, and whether any was done twice.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.datasets import Dataset, load_dbe_kt22
from benchmarks.operations.support import dkt_weights, log_lines, pin_model, quiz, webhook_receiver
from benchmarks.stack import SOURCE, benchmark_stack, import_rows
from benchmarks.support import data_dir
from services.core.secrets import new_secret
from services.flows.outbound import channels
from services.flows.people import access
from services.flows.upkeep import operations
from services.local.client import wait_until_idle
from services.local.processes import Process, stop_together
from services.local.stack import Stack, celery_worker


@contextmanager
def further_workers(stack: Stack) -> Iterator[None]:
    """Each has a folder of its own, as on another machine."""
    with tempfile.TemporaryDirectory() as gpu_home, tempfile.TemporaryDirectory() as cpu_home:
        workers = [celery_worker(Path(gpu_home), "gpu2", "gpu"), celery_worker(Path(cpu_home), "cpu2", "cpu")]
        for worker in workers:
            worker.environment = {**worker.environment, "RECOURSE_HOME": str(worker.home)}
            worker.start()
        stack.processes += workers
        try:
            yield
        finally:
            stop_together(workers)


def add_course(course: str, data: Dataset, weights: bytes) -> None:
    pairs = [{"question": q, "concept": c} for q, own in data.syllabus.questions.items() for c in own]
    import_rows("questions", pairs, course)
    import_rows("links", [{"from": a, "to": b, "kind": kind} for a, b, kind in data.syllabus.links], course)
    pin_model(course, weights)


def megabytes(process: Process) -> int:
    """Resident memory with its children's, less mapped files, which the kernel drops when it likes."""
    parent = psutil.Process(process.child.pid)
    usage = [each.memory_info() for each in (parent, *parent.children(recursive=True))]
    return round(sum(each.rss - each.shared for each in usage) / 1e6)


def shares(stack: Stack) -> dict[str, Any]:
    """For each stage, the events that each worker's log names, and those named more than once."""
    handled: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for process in stack.processes:
        for line in log_lines(process.log):
            if line["event"] in ("Events interpreted", "Batch done") and line["events"]:
                handled[line.get("work", "interpret")][process.name] += line["events"]
    return {
        stage: {name: len(events) for name, events in by_worker.items()}
        | {"twice": sum(map(len, by_worker.values())) - len(set().union(*by_worker.values()))}
        for stage, by_worker in handled.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--courses", type=int, default=500)
    parser.add_argument("--rate", type=float, default=1.5, help="quizzes of five answers a second")
    options = parser.parse_args()
    data, rng = load_dbe_kt22(data_dir()), random.Random(0)
    distinct = (
        list({answer.question: answer for answer in each}.values()) for each in data.histories.values()
    )
    weights, histories = dkt_weights(data), [each for each in distinct if len(each) > 50]
    os.environ |= {"RECOURSE_SECRET_KEY": new_secret(), "no_proxy": "*"}

    with benchmark_stack() as (stack, sender), further_workers(stack), webhook_receiver() as (url, arrived):
        courses = [str(number) for number in range(1, options.courses + 1)]
        for course in courses:
            add_course(course, data, weights)
        channels.set_webhook(SOURCE, url)
        pages = {course: access.add_link(SOURCE, course, timedelta(days=1)).url for course in courses}
        browser = httpx.Client(headers={"Authorization": f"Bearer {access.add_token('soak')}"}, timeout=60)
        wait_until_idle(stack)
        ours = [process for process in stack.processes if process.name != "postgres"]
        memory: dict[str, list[int]] = defaultdict(list)
        quizzes, started = int(options.minutes * 60 * options.rate), time.monotonic()
        for number in range(1, quizzes + 1):
            time.sleep(max(0, started + number / options.rate - time.monotonic()))
            course, first = courses[number % len(courses)], rng.randrange(45)
            sender.post(quiz(course, rng.randrange(3), rng.choice(histories)[first : first + 5], number))
            if number % 5 == 0:
                api = f"{stack.url}/api/v1/plans?source={SOURCE}&course={course}"
                for address in (pages[course], api, f"{stack.url}/metrics"):
                    browser.get(address).raise_for_status()
            if number % (quizzes // 10) == 0:
                for process in ours:
                    memory[process.name].append(megabytes(process))
        minutes = round((time.monotonic() - started) / 60, 1)
        wait_until_idle(stack)
        webhooks = {"arrived": len(arrived), "twice": arrived.total() - len(arrived)}
        print(
            json.dumps(
                {"minutes": minutes, "model_bytes": len(weights), "webhooks": webhooks}
                | vars(operations.status())
            )
        )
        for name, result in (memory | shares(stack)).items():
            print(f"{name:16}{result}")


if __name__ == "__main__":
    main()
