"""The service as its users call it, with every call timed under the name that the app has for it."""

import json
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx
import typer
from werkzeug.routing import Map, Rule

from benchmarks.commands import measure
from benchmarks.stack import SOURCE
from services import cli
from services.core.records import WorkKind
from services.core.settings import settings
from services.store.database import snapshot
from services.store.upkeep import backlog
from tests.support.service import Service
from webhooks import create_app

Timings = dict[tuple[str, str], list[float]]  # seconds, by name and case
REFUSED = "refused"


def everything() -> set[str]:
    from worker.tasks import SCHEDULERS

    requests = {
        _request_name(method, rule)
        for rule in _routes().iter_rules()
        for method in (rule.methods or set()) - {"HEAD", "OPTIONS"}
    }
    tasks = {f"job {kind}" for kind in WorkKind} | {f"schedule {name}" for name in SCHEDULERS}
    return set(_commands(typer.main.get_command(cli.app), "recourse")) | requests | tasks


def _commands(command: Any, name: str) -> Iterator[str]:
    if not hasattr(command, "commands"):
        yield name
    for word, each in getattr(command, "commands", {}).items():
        yield from _commands(each, f"{name} {word}")


def _request_name(method: str, rule: Rule) -> str:
    return f"{method} {re.sub('<[^>]*:', '<', str(rule))}"


@cache
def _routes() -> Map:
    return create_app().url_map


class Stopwatch(Service):
    """Commands run as processes, requests go to gunicorn, and Celery's tasks run here, one at a time."""

    def __init__(self) -> None:
        self.timings: Timings = defaultdict(list)
        self._case: str | None = ""
        self._names = everything()
        hooks = {"response": [self._note_response]}
        self.http = httpx.Client(base_url=settings().public_url, event_hooks=hooks, timeout=300)

    @contextmanager
    def case(self, case: str | None) -> Iterator[None]:
        """Names what is special about the calls within. With None, they are not recorded."""
        outer, self._case = self._case, case
        try:
            yield
        finally:
            self._case = outer

    def note(self, name: str, seconds: float) -> None:
        if self._case is not None:
            self.timings[name, self._case].append(seconds)

    def command(self, *arguments: object) -> str:
        output, seconds, _ = measure(*arguments)
        group, single = (" ".join(["recourse", *map(str, arguments[:words])]) for words in (2, 1))
        self.note(group if group in self._names else single, seconds)
        return output

    def run(self, *arguments: object) -> Any:
        return json.loads(self.command(*arguments, "--json"))

    def add_source(self, name: str = SOURCE, kind: str = "moodle") -> Any:
        return self.run("source", "rotate", name) if name == SOURCE else super().add_source(name, kind)

    def schedule(self, name: str) -> None:
        from worker.tasks import schedule

        started = time.perf_counter()
        schedule(name)
        self.note(f"schedule {name}", time.perf_counter() - started)

    def settle(self, *only: WorkKind) -> None:
        """Records, for each kind, the time for all that was waiting."""
        spent: dict[WorkKind, float] = defaultdict(float)
        while kind := next(filter(_waiting().__contains__, only or WorkKind), None):
            started = time.perf_counter()
            self.drain(kind)
            spent[kind] += time.perf_counter() - started
        if failures := self.sql("SELECT DISTINCT kind, error FROM jobs WHERE error IS NOT NULL"):
            raise RuntimeError(f"Jobs failed: {failures}")
        for kind, seconds in spent.items():
            self.note(f"job {kind}", seconds)

    def drop_jobs(self, but: str | None = None) -> None:
        """Those of every course but one, once their students have been queued."""
        with self.case("both runs" if but else None):
            self.settle(WorkKind.REPLAN)
        others = "SELECT id FROM courses WHERE key IS DISTINCT FROM :key"
        self.sql(f"DELETE FROM jobs WHERE course_id IN ({others})", key=but)

    @contextmanager
    def planning(self) -> Iterator[None]:
        """A worker for the forms that wait for a student's new plan."""
        done = threading.Event()

        def work() -> None:
            while not done.wait(0.02):
                for kind in sorted(_waiting() & {WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE}):
                    self.drain(kind)

        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(work)
            try:
                yield
            finally:
                done.set()
        working.result()

    def _note_response(self, response: httpx.Response) -> None:
        response.read()
        request = response.request
        if response.is_error and self._case != REFUSED:
            raise RuntimeError(f"{request.method} {request.url}: {response.status_code} {response.text}")
        rule, _ = _routes().bind("").match(request.url.path, request.method, return_rule=True)
        self.note(_request_name(request.method, rule), response.elapsed.total_seconds())


def _waiting() -> set[WorkKind]:
    with snapshot() as db:
        return backlog.waiting_kinds(db)
