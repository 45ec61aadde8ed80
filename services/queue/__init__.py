"""Wakes workers with Celery tasks sent by name. PostgreSQL holds the work: a lost one costs only time."""

import threading
import time
from collections.abc import Iterable
from functools import cache

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError

from services.core.records import Work
from services.core.settings import settings

QUEUES = {
    Work.INTERPRET: "cpu",
    Work.REPLAN: "cpu",
    Work.TRACE: "gpu",
    Work.EXPLAIN: "gpu",
    Work.SIZE: "cpu",
    Work.TRAIN_TRACING: "train",
    Work.WEEKLY: "weekly",
    Work.ROSTER: "deliver",
    Work.DELIVER: "deliver",
}
_SENT_SECONDS = 5  # how long a wake-up that nobody has taken stands in for further ones
_PAUSE_SECONDS = 0.02

log = structlog.get_logger()


def wake(kinds: Iterable[Work]) -> None:
    """Send a wake-up for each kind, unless one is already on its way."""
    try:
        for kind in kinds:
            if _redis().set(f"recourse:waking:{kind}", 1, nx=True, ex=_SENT_SECONDS):
                _sender().send_task("worker.drain", args=[kind], queue=QUEUES[kind])
    except (redis.RedisError, OperationalError) as error:
        log.warning("The broker is away; the sweeper will wake the workers", error=type(error).__name__)


def wake_soon(kind: Work) -> None:
    """Like `wake`, but from a background thread, so that a request never waits for Redis."""
    _alarm(kind).set()


def woken(kind: Work) -> None:
    """Let the next wake-up through. A worker calls this before it looks for work."""
    _redis().delete(f"recourse:waking:{kind}")


def broker_answers() -> bool:
    try:
        return bool(_redis().ping())
    except redis.RedisError:
        return False


@cache
def _alarm(kind: Work) -> threading.Event:
    alarm = threading.Event()

    def ring() -> None:
        while alarm.wait():
            alarm.clear()
            wake([kind])
            time.sleep(_PAUSE_SECONDS)

    threading.Thread(target=ring, daemon=True).start()
    return alarm


@cache
def _redis() -> redis.Redis:
    url = settings().broker_url.get_secret_value()
    return redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)


@cache
def _sender() -> Celery:
    return Celery(config_source="celeryconfig", set_as_current=False)
