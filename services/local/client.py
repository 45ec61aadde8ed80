"""What the demo and the benchmarks do to a running stack: upload tables, send events, wait."""

import csv
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx
import orjson

from services.flows.people.access import Credentials
from services.flows.upkeep import operations
from services.local.stack import Stack


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


class Sender:
    """Posts statements as Moodle does."""

    def __init__(self, stack: Stack, source: Credentials) -> None:
        self._url = stack.url + httpx.URL(source.url).path + "/statements"
        headers = {"Content-Type": "application/json", "X-Experience-API-Version": "1.0.3"}
        auth = source.username, source.secret
        self._client = httpx.Client(auth=auth, headers=headers, timeout=60, trust_env=False)

    def post(self, statements: Iterable[Mapping[str, Any]]) -> None:
        self._client.post(self._url, content=orjson.dumps(list(statements))).raise_for_status()


def wait_until_idle(stack: Stack, report: Callable[[int], None] = lambda pending: None) -> None:
    while pending := operations.pending_jobs():
        report(pending)
        stack.check()
        time.sleep(0.2)
    report(0)
