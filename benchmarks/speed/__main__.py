"""Times every command, route and task on an invented course, in a database full of other courses.

The first run of a size fills that database under .cache/speed. Delete the folder after a change of schema.
"""

import argparse
import json
import logging
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.speed import following_up, neighbours, operating, setting_up, visiting
from benchmarks.speed.courses import invent
from benchmarks.speed.stopwatch import Stopwatch, everything
from benchmarks.support import CACHE
from services.local.stack import running_stack
from tests.support.lms import running_lms
from tests.support.pages import Page


class Size(NamedTuple):
    scale: int  # of the course
    events: int  # of other courses


SIZES = {"small": Size(1, 100_000), "large": Size(10, 1_000_000), "crowded": Size(1, 10_000_000)}


def time_everything(size: str, seed: int) -> None:
    scale, events = SIZES[size]
    runs = {"scale": scale, "seed": seed, "curriculum": "timed"}
    earlier = invent(11, weeks_ago=30, weeks_sent=0, **runs)
    course = invent(12, weeks_ago=7, weeks_sent=2, **runs)
    os.environ["no_proxy"] = "*"
    with neighbours.copy_of(events) as home, TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with running_stack(home, 0) as stack, running_lms(watch := Stopwatch()) as lms:
            neighbours.stop_workers(stack)
            logging.disable(logging.INFO)
            operating.start_as_a_worker_does()
            operating.load(watch, earlier, course, folder)
            operating.train_and_plan(watch, course)
            visiting.call_the_api(watch, course)
            visiting.send_events(watch, course, seed)
            pages = visiting.connect(watch, lms, course, invent(13, weeks_ago=0, weeks_sent=0, **runs))
            visiting.read_pages(watch, lms, course, pages)
            operating.run_schedulers(watch, course)
            operating.check_fairness(watch, earlier, folder)
            today = Page.open(watch.http, pages)
            setting_up.upload_and_undo(watch, course, today, folder)
            setting_up.edit_concepts(watch, course, today)
            setting_up.suggest_concepts(watch, course, folder)
            setting_up.act_as_student(watch, course)
            following_up.take_a_plan_back(watch, pages)
            setting_up.run_pilot(watch, course, today)
            setting_up.place_statements(watch)
            watch.run("moodle-plugin", "--out", folder / "plugin.zip")
            operating.look_after(watch, course)
            visiting.submit_forms(watch, course, pages, folder)
            following_up.converse(watch, course, pages)
            operating.import_exports(watch, course, folder)
            operating.disconnect(watch, lms, course)
        operating.explain(watch, course, folder)
        operating.start_up(watch, home)
        if size == "small":  # it brings its own data
            os.environ["RECOURSE_HOME"] = str(folder / "demo")
            watch.command("demo", "--exit", "--port", 0)
    timings = {", ".join(filter(None, key)): seconds for key, seconds in watch.timings.items()}
    missed = sorted(everything() - {name for name, _ in watch.timings})
    _results(size, seed).write_text(json.dumps({"timings": timings, "missed": missed}))


def report(seed: int) -> None:
    """Milliseconds for each size that has been run with this seed, the slowest first."""
    runs = {size: json.loads(path.read_text()) for size in SIZES if (path := _results(size, seed)).exists()}
    timings = [run["timings"] for run in runs.values()]
    names = sorted(
        set().union(*timings), key=lambda name: -max(median(own.get(name, [0])) for own in timings)
    )
    print("".join(f"{size:>17}" for size in runs), " median (worst)")
    for name in names:
        print("".join(_cell(own.get(name)).rjust(17) for own in timings), "", name)
    print("Not timed:", ", ".join(sorted(set.intersection(*(set(run["missed"]) for run in runs.values())))))


def _cell(seconds: list[float] | None) -> str:
    if not seconds:
        return "-"
    return f"{1000 * median(seconds):,.0f}" + (f" ({1000 * max(seconds):,.0f})" if len(seconds) > 1 else "")


def _results(size: str, seed: int) -> Path:
    return CACHE / "speed" / f"{size}-{seed}.json"


def _in_a_process(function: Callable[..., None], *arguments: Any) -> None:
    """A process keeps to the first stack that it connects to."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=["small", "large"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fill", action="store_true", help="only fill the databases")
    given = parser.parse_args()
    for size in given.sizes:
        if not neighbours.is_filled(SIZES[size].events):
            _in_a_process(neighbours.fill, SIZES[size].events)
        if not given.fill:
            _in_a_process(time_everything, size, given.seed)
    if not given.fill:
        report(given.seed)


if __name__ == "__main__":
    main()
