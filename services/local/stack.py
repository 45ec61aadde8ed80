"""Starts and stops the whole service under one home folder."""

import fcntl
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from services.core.errors import InputError, RecourseError
from services.core.settings import local_settings_file, settings
from services.flows.upkeep import operations
from services.local.processes import Process, free_port, stop_together
from services.local.servers import private_postgres, private_redis, running, write_private

# Slow work has workers of its own, so that it never holds up a live plan.
WORKERS = {queue: queue for queue in ("gpu", "cpu", "train", "weekly", "deliver", "fetch")}


@dataclass
class Stack:
    url: str
    processes: list[Process]

    def check(self) -> None:
        for process in self.processes:
            process.check()


def web_server(home: Path, port: int) -> Process:
    command = [sys.executable, "-m", "gunicorn", "-c", "python:webhooks.gunicorn", "-b", f"127.0.0.1:{port}"]
    return Process("web", command, home)


def celery_worker(home: Path, name: str, queues: str) -> Process:
    options = ["-Q", queues, "-c", "1", "-n", f"{name}@%h", "--without-gossip", "--without-mingle"]
    politely = ["nice"] if name in ("train", "weekly") else []
    command = [*politely, sys.executable, "-m", "celery", "-A", "worker", "worker", *options]
    # A cold stop is safe, since leases bring unfinished work back. It hangs if Redis goes at the same time.
    return Process(
        f"worker-{name}",
        command,
        home,
        {"C_FORCE_ROOT": "1"},
        stop_signal=signal.SIGQUIT,
        orphan_signal=signal.SIGKILL,
    )


def celery_beat(home: Path) -> Process:
    return Process("beat", [sys.executable, "-m", "celery", "-A", "worker", "beat"], home)


def serves(url: str) -> bool:
    try:
        return httpx.get(f"{url}/readyz", trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def running_stack(home: Path, port: int | None) -> Iterator[Stack]:
    """Run everything, and point this process's settings at it. With no port, 8000 if that is free."""
    home.mkdir(mode=0o711, parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        _lock(home, cleanup)
        port = _choose_port(port)
        postgres = cleanup.enter_context(running(private_postgres(home)))
        redis = cleanup.enter_context(running(private_redis(home)))
        url = f"http://127.0.0.1:{port}"
        public_url = os.environ.get("RECOURSE_PUBLIC_URL") or url
        _publish(home, DATABASE_URL=postgres.url, BROKER_URL=redis.url, PUBLIC_URL=public_url)
        operations.migrate()

        started: list[Process] = []
        cleanup.callback(stop_together, started)
        web = web_server(home, port)
        for process in (
            web,
            *(celery_worker(home, *worker) for worker in WORKERS.items()),
            celery_beat(home),
        ):
            process.start()
            started.append(process)
        web.wait_until(lambda: serves(url))
        yield Stack(url, [postgres.process, redis.process, *started])


def _lock(home: Path, cleanup: ExitStack) -> None:
    try:
        fcntl.flock(cleanup.enter_context((home / "lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise RecourseError(f"Recourse is already running in {home}.") from None


def _choose_port(wanted: int | None) -> int:
    try:
        return free_port(8000 if wanted is None else wanted)
    except OSError as error:
        if wanted is None:
            return free_port()
        raise InputError(f"Cannot listen on port {wanted}: {error.strerror}.") from None


def _publish(home: Path, **values: str) -> None:
    """Tell this process, its children and later commands where the stack is."""
    variables = {f"RECOURSE_{name}": value for name, value in values.items()}
    os.environ.update(variables, RECOURSE_HOME=str(home))
    write_private(local_settings_file(), "".join(f"{name}={value}\n" for name, value in variables.items()))
    settings.cache_clear()
