"""Recourse and Ralph, each with two web processes and a database of its own."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from benchmarks import commands
from benchmarks.intake.load import Endpoint
from benchmarks.support import CACHE
from services.local.processes import Process, free_port, stop_together
from services.local.servers import private_postgres, private_redis, running
from services.local.stack import celery_worker, serves, web_server

RALPH = "ralph-malph[lrs,cli,backend-mongo]==5.1.0"


@dataclass
class Recourse:
    home: Path
    environment: dict[str, str]

    def run(self, *arguments: object) -> Any:
        return commands.recourse(*arguments, environment=self.environment)

    def add_source(self, name: str) -> Endpoint:
        return _endpoint(self.run("source", "add", name, "--kind", "moodle"))

    def rotate_secret(self, name: str) -> Endpoint:
        return _endpoint(self.run("source", "rotate", name))

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.environment["RECOURSE_DATABASE_URL"], autocommit=True)

    def wait_until_interpreted(self) -> None:
        with self.connect() as db:
            while db.execute("SELECT FROM pending_events ORDER BY backfill, event_id LIMIT 1").rowcount:
                time.sleep(0.05)

    def wait_until_worker_rests(self) -> None:
        """Wait for the `cpu` worker's jobs that follow from interpreting."""
        with self.connect() as db:
            while db.execute("SELECT FROM jobs WHERE kind IN ('replan', 'follow_class')").rowcount:
                time.sleep(0.05)

    @contextmanager
    def interpreting(self) -> Iterator[None]:
        worker = celery_worker(self.home, "cpu", "cpu")
        with _started(worker, self.environment):
            yield


def _endpoint(printed: dict[str, str]) -> Endpoint:
    return Endpoint(printed["url"], printed["username"], printed["secret"])


@contextmanager
def _started(process: Process, environment: dict[str, str]) -> Iterator[None]:
    process.environment = {**process.environment, **environment}
    process.start()
    try:
        yield
    finally:
        stop_together([process])


@contextmanager
def recourse(home: Path) -> Iterator[Recourse]:
    """The web server of `recourse up`, on its PostgreSQL and Redis, with no worker yet."""
    home.mkdir(mode=0o711, parents=True, exist_ok=True)
    with running(private_postgres(home)) as postgres, running(private_redis(home)) as redis:
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        settings = {
            "DATABASE_URL": postgres.url,
            "BROKER_URL": redis.url,
            "PUBLIC_URL": url,
            "HOME": str(home),
        }
        service = Recourse(home, {f"RECOURSE_{name}": value for name, value in settings.items()})
        service.run("migrate")
        with _started(web := web_server(home, port), service.environment):
            web.wait_until(lambda: serves(url))
            yield service


def install_ralph() -> None:
    if not (CACHE / "mongodb/bin/mongod").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("Install micromamba, which this benchmark uses to get MongoDB from conda-forge.")
        create = ["micromamba", "create", "-y", "-p", CACHE / "mongodb", "-c", "conda-forge", "mongodb"]
        subprocess.run(create, check=True)
    if not (CACHE / "ralph/bin/ralph").exists():
        uv = [sys.executable, "-m", "uv"]
        subprocess.run([*uv, "venv", "--clear", "-p", sys.executable, CACHE / "ralph"], check=True)
        subprocess.run([*uv, "pip", "install", "-p", CACHE / "ralph", RALPH, "requests"], check=True)


@contextmanager
def ralph(home: Path, *, indexed: bool) -> Iterator[Endpoint]:
    """Ralph looks ids up before it stores, and makes no index for that; `indexed` gives it one."""
    (home / "mongo").mkdir(parents=True)
    mongo_port, port, programs = free_port(), free_port(), CACHE / "ralph/bin"
    mongo_url = f"mongodb://127.0.0.1:{mongo_port}"
    environment = {
        "RALPH_APP_DIR": str(home),
        "RALPH_RUNSERVER_BACKEND": "mongo",  # faster here than async_mongo
        "RALPH_BACKENDS__LRS__MONGO__CONNECTION_URI": mongo_url,
    }
    user = "auth -u bench -p bench -s all -M mailto:bench@example.com -w".split()  # noqa: SIM905
    subprocess.run([programs / "ralph", *user], env=environment, check=True, capture_output=True)
    mongod = [CACHE / "mongodb/bin/mongod", "--dbpath", home / "mongo", "--port", str(mongo_port), "--quiet"]
    uvicorn = [
        programs / "uvicorn",
        "ralph.api:app",
        "--port",
        str(port),
        "--workers",
        "2",
        "--no-access-log",
    ]
    with ExitStack() as cleanup:
        for name, command, listens_on in (("mongo", mongod, mongo_port), ("ralph", uvicorn, port)):
            cleanup.enter_context(_started(process := Process(name, command, home), environment))
            process.wait_until(lambda port=listens_on: _listening(port))
        process.wait_until(lambda: process.log.read_text().count("startup complete") == 2)
        if indexed:
            statements = f"pymongo.MongoClient({mongo_url!r}).statements.marsha"
            index = f"import pymongo; {statements}.create_index('_source.id')"
            subprocess.run([programs / "python", "-c", index], check=True)
        yield Endpoint(f"http://127.0.0.1:{port}/xAPI", "bench", "bench")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
