"""The web server's memory and probes under eight batches of 30 MiB at once, and under stalled uploads.

python -m benchmarks.operations.overload
"""

import json
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import orjson
import psutil

from services.core.records import SourceKind
from services.flows.people import access
from services.local import moodle
from services.local.stack import running_stack

BATCH_BYTES = 30 * 2**20


def large_batch(number: int) -> bytes:
    now, text = datetime.now(UTC), "Which of these rows does an outer join keep? " * 14
    one = len(orjson.dumps(moodle.answered(2, 1000, 10, False, now, text=text))) + 4
    statements = [
        moodle.answered(2, 1000 * number + place // 50, place % 50, False, now, text=text)
        for place in range(min(BATCH_BYTES // one, 20_000))
    ]
    return orjson.dumps(statements)


@contextmanager
def watching(url: str) -> Iterator[dict[str, float]]:
    """Yield the web processes' greatest memory and the slowest probe, which fill in as the block runs."""
    web = [
        each for each in psutil.Process().children(recursive=True) if "gunicorn" in " ".join(each.cmdline())
    ]
    worst, done = {"memory_mb": 0.0, "probe_s": 0.0}, threading.Event()

    def weigh() -> None:
        while not done.wait(0.02):
            worst["memory_mb"] = max(worst["memory_mb"], sum(each.memory_info().rss for each in web) / 1e6)

    def probe() -> None:
        while not done.wait(0.1):
            started = time.monotonic()
            httpx.get(f"{url}/healthz", trust_env=False, timeout=60).raise_for_status()
            worst["probe_s"] = max(worst["probe_s"], time.monotonic() - started)

    with ThreadPoolExecutor() as pool:
        watchers = [pool.submit(weigh), pool.submit(probe)]
        try:
            yield worst
        finally:
            done.set()
        for watcher in watchers:
            watcher.result()


def send_at_once(source: access.Credentials, batches: list[bytes]) -> Counter[int]:
    def send(batch: bytes) -> int:
        options: dict[str, Any] = {"auth": ("", source.secret), "timeout": 120, "trust_env": False}
        return httpx.post(f"{source.url}/statements", content=batch, **options).status_code

    with ThreadPoolExecutor(len(batches)) as pool:
        return Counter(pool.map(send, batches))


def stall(source: access.Credentials, uploads: int) -> Counter[int]:
    """Begin uploads and never finish them. Returns the statuses with which the server ends them."""
    url = httpx.URL(source.url)
    head = f"POST {url.path}/statements HTTP/1.1\r\nHost: {url.host}\r\n"
    head += f"Authorization: Bearer {source.secret}\r\n"
    with ExitStack() as cleanup:
        clients = [
            cleanup.enter_context(socket.create_connection((url.host, url.port))) for _ in range(uploads)
        ]
        for client in clients:
            client.sendall(f"{head}Content-Length: {BATCH_BYTES}\r\n\r\n[".encode())
        return Counter(int(client.recv(100).split()[1]) for client in clients)


def main() -> None:
    batches = [large_batch(number) for number in range(8)]
    with TemporaryDirectory() as home, running_stack(Path(home), 0):
        source = access.add_source("moodle", SourceKind.MOODLE)
        url = source.url.partition("/ingest")[0]
        with watching(url) as stalled:
            ended = stall(source, 16)
        print(json.dumps({"case": "16 stalled uploads", "replies": ended, **stalled}))
        with watching(url) as loaded:
            replies = send_at_once(source, batches)
        print(
            json.dumps(
                {"case": f"8 batches of {len(batches[0]) / 2**20:.0f} MiB", "replies": replies, **loaded}
            )
        )


if __name__ == "__main__":
    main()
