"""Times every teacher's page through gunicorn, for classes of 2,000 and 30,000.

A class is 400 students of DBE-KT22 and copies of them. The first run of a size stores it under
.cache/teacher-pages, and later runs reuse it. Its days then fall behind, so delete it after a day or so.
"""

import argparse
import logging
import re
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from urllib.parse import urljoin

import httpx
import numpy as np
from sqlalchemy import text

from benchmarks.plan_loop import COURSE, open_plans, send_plans
from benchmarks.real_class import load_class, multiply_students
from benchmarks.speed.neighbours import stop_workers
from benchmarks.stack import SOURCE
from benchmarks.support import CACHE
from services.core.records import SourceKind
from services.flows.people import access
from services.flows.teaching import model_card
from services.local.client import wait_until_idle
from services.local.processes import stop_together
from services.local.stack import Stack, running_stack
from services.store.database import engine
from tests.support.pages import Page

REAL_STUDENTS = 400
TARGETS_MS = {2_000: 200, 30_000: 500}


def fill(stack: Stack, students: int) -> None:
    """Make a class in which a third have been sent a plan, and whose other plans are three weeks old."""
    stop_together([stack.processes.pop()])  # beat, which would train a model meanwhile
    access.add_source(SOURCE, SourceKind.MOODLE)
    load_class(stack, COURSE, REAL_STUDENTS)
    send_plans([plan for plan in open_plans() if plan.rank == 1][::3])
    wait_until_idle(stack)
    stop_workers(stack)
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        db.execute(text("UPDATE plans SET opened_at = opened_at - interval '3 weeks'"))
        multiply_students(students // REAL_STUDENTS - 1)
        db.execute(text("VACUUM ANALYZE"))


def _find_pages(http: httpx.Client, today: str) -> list[str]:
    """Find one page of each kind for the whole class, and Today for one section."""
    found, waiting = {"": today}, [today]
    while waiting:
        for link in Page.open(http, waiting.pop(0)).soup.select("a[href^='/teach/']"):
            url = urljoin(today, str(link["href"])).partition("#")[0]
            kind = re.sub(r"\d+|=.*", "", url.removeprefix(today))
            if kind not in found and ".csv" not in url and "section=" not in url:
                found[kind] = str(http.get(url, follow_redirects=True).url)  # a draft gets its key
                waiting.append(found[kind])
    return [*found.values(), f"{today}?section=A"]


def time_pages(students: int, repeats: int) -> None:
    home = CACHE / "teacher-pages" / str(students)
    with running_stack(home, 0) as stack, httpx.Client(timeout=300, trust_env=False) as http:
        logging.disable(logging.INFO)
        if not (home / "filled").exists():
            fill(stack, students)
            (home / "filled").touch()
        stop_workers(stack)
        model_card.recount_large_courses()  # as beat would have
        today = access.add_link(SOURCE, COURSE, timedelta(hours=1)).url
        print(f"{students:,} students; the target is {TARGETS_MS[students]} ms\n  median     p95      kB")
        for url in _find_pages(http, today):
            responses = [http.get(url).raise_for_status() for _ in range(repeats)]
            median, p95 = np.percentile([each.elapsed.total_seconds() * 1000 for each in responses], [50, 95])
            name = re.sub(r"/\d+", "/N", re.sub(r"=\w{40,}", "=KEY", url.replace(today, "/")))
            verdict = "" if p95 < TARGETS_MS[students] else "  (too slow)"
            print(
                f"{median:8.0f}{p95:8.0f}{len(responses[0].content) / 1000:8.0f}  {name}{verdict}", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", type=int, choices=TARGETS_MS, default=list(TARGETS_MS))
    parser.add_argument("--repeats", type=int, default=20)
    given = parser.parse_args()
    for students in given.sizes:
        with ProcessPoolExecutor(1) as pool:  # a process keeps to the first stack that it connects to
            pool.submit(time_pages, students, given.repeats).result()


if __name__ == "__main__":
    main()
