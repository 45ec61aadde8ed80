"""Wakes workers with Celery tasks sent by name. PostgreSQL holds the work: a lost one costs only time."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from queue import Empty, SimpleQueue

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError

from services.core.records import WorkKind
from services.core.settings import settings

QUEUES = {
    WorkKind.INTERPRET: "cpu",
    WorkKind.REPLAN: "cpu",
    WorkKind.FOLLOW_CLASS: "cpu",
    WorkKind.TRACE: "gpu",
    WorkKind.EXPLAIN: "gpu",
    WorkKind.SIZE: "cpu",
    WorkKind.TRAIN_TRACING: "train",
    WorkKind.WEEKLY: "weekly",
    WorkKind.CHECK_QUESTIONS: "weekly",
    WorkKind.SUGGEST: "weekly",
    WorkKind.ROSTER: "deliver",
    WorkKind.DELIVER: "deliver",
    WorkKind.FETCH: "fetch",
}
_SENT_SECONDS = 5  # how long a wake-up that nobody has taken stands in for further ones
# Each wake-up costs a worker about 15 ms, so a busy web process waits longer between them.
_PAUSE_PER_REQUEST, _LONGEST_PAUSE = 0.02, 0.25
_KEPT_SECONDS = 300  # wake-ups from while a queue had no worker are dropped, rather than run one by one
# A task that hangs would keep its lease, so its process is killed.
_TIME_LIMITS = {"gpu": 600, "cpu": 600, "deliver": 1800, "fetch": 1800, "train": 6 * 3600, "weekly": 6 * 3600}

_received: SimpleQueue[list[int]] = SimpleQueue()

log = structlog.get_logger()


def wake(kinds: Iterable[WorkKind]) -> None:
    """Send a wake-up for each kind, unless one is already on its way."""
    try:
        for kind in kinds:
            if _redis().set(f"recourse:waking:{kind}", 1, nx=True, ex=_SENT_SECONDS):
                limits = {"expires": _KEPT_SECONDS, "time_limit": _TIME_LIMITS[QUEUES[kind]]}
                _sender().send_task(
                    "worker.drain", args=[kind], queue=QUEUES[kind], ignore_result=True, **limits
                )
    except (redis.RedisError, OperationalError) as error:
        _warn_once(int(time.monotonic() / 60), type(error).__name__)


def events_received(event_ids: list[int]) -> None:
    """Log them and wake a worker from a background thread, so that a request waits for neither."""
    _received.put(event_ids)
    _start_announcing()


def woken(kind: WorkKind) -> None:
    """Let the next wake-up through. A worker calls this before it looks for work."""
    with suppress(redis.RedisError):
        _redis().delete(f"recourse:waking:{kind}")


@contextmanager
def counting_deaths(subject: str) -> Iterator[int]:
    """Yield how many processes have lately died inside this block. A transaction would forget them."""
    key, starts = f"recourse:started:{subject}", 0
    with suppress(redis.RedisError):
        together = _redis().pipeline()
        together.incr(key)
        together.expire(key, 24 * 3600)
        starts, _ = together.execute()
    try:
        yield max(starts - 1, 0)
    finally:
        with suppress(redis.RedisError):
            if starts == 1:
                _redis().delete(key)
            elif starts:
                _redis().decr(key)


def broker_answers() -> bool:
    try:
        return bool(_redis().ping())
    except redis.RedisError:
        return False


@lru_cache(maxsize=2)
def _warn_once(_minute: int, error: str) -> None:
    log.warning("The broker is away; the sweeper will wake the workers", error=error)


@cache
def _start_announcing() -> None:
    """Start the thread that logs events and wakes workers. If two start at once, they share the work."""
    threading.Thread(target=_announce, daemon=True).start()


def _announce() -> None:
    while requests := [_received.get()]:
        with suppress(Empty):
            while True:
                requests.append(_received.get_nowait())
        if events := [each for request in requests for each in request]:
            log.info("Events received", events=events)
        wake([WorkKind.INTERPRET])
        time.sleep(min(len(requests) * _PAUSE_PER_REQUEST, _LONGEST_PAUSE))


@cache
def _redis() -> redis.Redis:
    url = settings().broker_url.get_secret_value()
    return redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)


@cache
def _sender() -> Celery:
    return Celery(config_source="celeryconfig", set_as_current=False)
