"""The transaction that flows write in."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from services.store import jobs
from services.store.database import engine


@contextmanager
def transaction() -> Iterator[Connection]:
    """Commit on the way out, then wake the workers for whatever was queued."""
    with engine().begin() as db:
        jobs.kinds_to_wake(db).clear()  # a pooled connection remembers
        yield db
        queued = set(jobs.kinds_to_wake(db))
    if queued:
        from services.queue import wake

        wake(queued)


@contextmanager
def rehearsal() -> Iterator[Connection]:
    """Roll back on the way out, having seen what the work would do."""
    with engine().connect() as db:
        yield db
