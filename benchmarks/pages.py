"""Times every teacher's page and API list over HTTP, for a small and a large course.

The large one is OULAD's BBB 2014J, reviewed in week 8, whose students are given DBE-KT22's answers in turn.
"""

import argparse
import json
import re
import tempfile
import time
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from benchmarks.commands import recourse
from benchmarks.datasets import load_dbe_kt22
from benchmarks.oulad import write_run
from benchmarks.stack import SOURCE, add_syllabus, benchmark_stack, import_answers
from benchmarks.support import data_dir
from services.flows.inbound import imports
from services.local.client import wait_until_idle
from services.local.stack import Stack

PAGES = ["", "students", "groups", "class", "setup/", "setup/questions", "setup/concepts", "setup/uploads"]
PAGES += ["setup/notifications", "export/plans.csv", "export/groups.csv", "export/mastery.csv"]
LINKED = {
    "a student": r"students/\d+(?=\")",
    "share": r"students/\d+/plans/\d+/share",
    "write to a group": r"groups/\d+/write",
}


def import_run(presentation: str, course: str, students: int | None = None) -> list[str]:
    """Returns the students. With a number, only so many are taken, and none of them leaves."""
    with tempfile.TemporaryDirectory() as folder:
        paths = write_run(data_dir() / "oulad", "BBB", presentation, Path(folder))
        chosen = pd.read_csv(paths["roster"], dtype=str)["student"][:students]
        for kind, path in paths.items():
            if students and kind != "course":
                table = pd.read_csv(path, dtype=str).drop(columns=["left", "result"], errors="ignore")
                early = table["time"] < "2014-12" if "time" in table else True
                table[table["student"].isin(chosen) & early].to_csv(path, index=False)
            imports.import_file(kind, path, SOURCE, course)
    return list(chosen)


def add_course(stack: Stack, students: int) -> str:
    course, data = str(students), load_dbe_kt22(data_dir())
    add_syllabus(course, data)
    keys = import_run("2014J", course, students)
    import_answers(course, dict(zip(keys, cycle(data.histories.values()))))
    wait_until_idle(stack)
    recourse("refresh", "--source", SOURCE, "--course", course, "--as-of", "2014-11-26")
    return course


def time_pages(stack: Stack, course: str, token: str, requests: int) -> dict[str, int]:
    """Each page's 95th percentile, in milliseconds."""
    root = recourse("link", "--source", SOURCE, "--course", course)["url"]
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as client:
        html = client.get(root).text + client.get(f"{root}groups").text
        urls = {page or "today": root + page for page in PAGES}
        urls |= {name: root + found[0] for name, path in LINKED.items() if (found := re.search(path, html))}
        urls |= {
            f"api/{what}": f"{stack.url}/api/v1/{what}?source={SOURCE}&course={course}"
            for what in ("plans", "groups", "risks")
        }

        def milliseconds(url: str) -> float:
            started = time.perf_counter()
            client.get(url).raise_for_status()
            return 1000 * (time.perf_counter() - started)

        return {
            name: round(np.quantile([milliseconds(url) for _ in range(requests)], 0.95))
            for name, url in urls.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--requests", type=int, default=40)
    options = parser.parse_args()
    with benchmark_stack() as (stack, _):
        import_run("2013J", "earlier")
        token = recourse("token", "add", "benchmark")["token"]
        courses = [add_course(stack, students) for students in options.students]
        print(
            json.dumps(
                {course: time_pages(stack, course, token, options.requests) for course in courses}, indent=1
            )
        )


if __name__ == "__main__":
    main()
