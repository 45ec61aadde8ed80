"""Limits on what one web process takes on at once, so that its memory is bounded and its probes answer."""

import tempfile
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Request
from werkzeug.exceptions import RequestTimeout, ServiceUnavailable
from werkzeug.wsgi import get_content_length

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

    def take(self, amount: int = 1) -> None:
        """Wait for an amount, or refuse the request."""
        with self._returned:
            if not self._returned.wait_for(lambda: self._left >= amount, self._wait_seconds):
                raise ServiceUnavailable(
                    _("Recourse is busy, and has stored none of this. Try again shortly.")
                )
            self._left -= amount

    def give_back(self, amount: int = 1) -> None:
        with self._returned:
            self._left += amount
            self._returned.notify_all()


# Threads that wait, for a client or for their turn. The rest stay free for probes and pages.
_waiting_threads = Allowance(THREADS - 8, wait_seconds=1)
_large_requests = Allowance(4, wait_seconds=10)
# Reading JSON takes about ten times its size in memory.
_bytes_in_memory = Allowance(33 * 2**20, wait_seconds=60)


class _ClientStream:
    """A request's body. The limits apply once it is read, so a sender with no secret uses none of them."""

    def __init__(self, environ: WSGIEnvironment) -> None:
        self._stream, self.length = environ["wsgi.input"], get_content_length(environ) or 0
        self.is_large = self.length > LARGE_BYTES or "HTTP_TRANSFER_ENCODING" in environ  # of any length
        self.borrowed: dict[Allowance, int] = {}

    def borrow(self, allowance: Allowance, amount: int) -> None:
        allowance.take(amount)
        self.borrowed[allowance] = amount

    def read(self, size: int = -1) -> bytes:
        _waiting_threads.take()
        try:
            if self.is_large and _large_requests not in self.borrowed:
                self.borrow(_large_requests, 1)
            return self._stream.read(size)
        except BlockingIOError:  # the socket's time limit
            raise RequestTimeout(_("The request stopped arriving, so none of it was stored.")) from None
        finally:
            _waiting_threads.give_back()


def within_limits(app: WSGIApplication) -> WSGIApplication:
    def limited(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["wsgi.input"] = stream = _ClientStream(environ)
        try:
            return app(environ, start_response)
        finally:
            for allowance, amount in stream.borrowed.items():
                allowance.give_back(amount)

    return limited


def read_body(request: Request) -> bytes:
    """Read a request's body. A large one waits on disk until there is memory to work on it."""
    stream: _ClientStream = request.environ["wsgi.input"]
    if not stream.is_large:
        return stream.read(stream.length)
    with tempfile.TemporaryFile() as spool:
        while block := request.stream.read(_BLOCK_BYTES):
            spool.write(block)
        stream.borrow(_bytes_in_memory, min(spool.tell(), _bytes_in_memory.total))
        spool.seek(0)
        return spool.read()
