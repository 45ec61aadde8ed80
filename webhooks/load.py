"""Limits on what one web process takes on at once, so that its memory is bounded and its probes answer."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from flask import Flask, g, request
from werkzeug.exceptions import RequestTimeout, ServiceUnavailable

from services.core.language import _

THREADS = 32
CLIENT_SECONDS = 30  # how long a client may send nothing in the middle of a request
LARGE_BYTES = 256 * 2**10
_BLOCK_BYTES = 2**20


class Allowance:
    """So much of something, which requests borrow and give back."""

    def __init__(self, total: int, *, wait_seconds: float) -> None:
        self.total, self._left, self._wait_seconds = total, total, wait_seconds
        self._returned = threading.Condition()

    def take(self, amount: int = 1) -> Callable[[], None]:
        """Wait for an amount, or refuse the request. Returns the function that gives it back."""
        with self._returned:
            if not self._returned.wait_for(lambda: self._left >= amount, self._wait_seconds):
                raise ServiceUnavailable(
                    _("Recourse is busy, and has stored none of this. Try again shortly.")
                )
            self._left -= amount
        return lambda: self._give_back(amount)

    @contextmanager
    def borrow(self) -> Iterator[None]:
        give_back = self.take()
        try:
            yield
        finally:
            give_back()

    def _give_back(self, amount: int) -> None:
        with self._returned:
            self._left += amount
            self._returned.notify_all()


# Threads that wait, for a client or for their turn. The rest stay free for probes and pages.
_waiting_threads = Allowance(THREADS - 8, wait_seconds=1)
_large_requests = Allowance(4, wait_seconds=10)
# Reading JSON takes about ten times its size in memory.
_bytes_in_memory = Allowance(33 * 2**20, wait_seconds=60)


class _ClientStream:
    """A request's body, read on one of the threads that may wait."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        with _waiting_threads.borrow():
            try:
                return self._stream.read(size)
            except BlockingIOError:  # the socket's time limit
                raise RequestTimeout(_("The request stopped arriving, so none of it was stored.")) from None


def register(app: Flask) -> None:
    app.before_request(_admit)
    app.teardown_request(_release)


def read_body() -> bytes:
    """Read the request's body. A large one waits on disk until there is memory to work on it."""
    if not _is_large():
        return request.get_data()
    with tempfile.TemporaryFile() as spool:
        while block := request.stream.read(_BLOCK_BYTES):
            spool.write(block)
        g.borrowed.append(_bytes_in_memory.take(min(spool.tell(), _bytes_in_memory.total)))
        spool.seek(0)
        return spool.read()


def _is_large() -> bool:
    is_chunked = "Transfer-Encoding" in request.headers  # and so of any length
    return is_chunked or (request.content_length or 0) > LARGE_BYTES


def _admit() -> None:
    request.environ["wsgi.input"] = _ClientStream(request.environ["wsgi.input"])
    if _is_large():
        with _waiting_threads.borrow():
            g.borrowed = [_large_requests.take()]


def _release(_error: BaseException | None) -> None:
    for give_back in g.pop("borrowed", ()):
        give_back()
