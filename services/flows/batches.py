"""Running one leased batch of jobs, whatever their kind."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from uuid import UUID, uuid4

import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from services import queue
from services.core.errors import RecourseError
from services.core.records import Job, WorkKind
from services.core.settings import settings
from services.flows.transaction import transaction
from services.store import jobs
from services.store.database import is_outage

_BATCH_SECONDS = 0.4
_LARGEST_BATCH = 128

log = structlog.get_logger()


@dataclass
class JobBatch:
    """Jobs of one kind, course and priority."""

    jobs: list[Job]
    ticket: UUID
    finished: bool = False

    @property
    def course_id(self) -> int:
        return self.jobs[0].course_id

    @property
    def payload(self) -> dict:
        """The payload of a job for a whole course, which is always alone in its batch."""
        return self.jobs[0].payload

    @property
    def by_student(self) -> dict[int, Job]:
        return {job.enrolment_id: job for job in self.jobs if job.enrolment_id}

    @contextmanager
    def finish(self) -> Iterator[tuple[Connection, set[int]]]:
        """The transaction that ends the jobs. Store results only for the enrolments that it yields.

        A handler whose work is safe to repeat need not call this.
        """
        with transaction() as db:
            held = jobs.finish(db, self.ticket)
            yield db, {job.enrolment_id for job in self.jobs if job.id in held and job.enrolment_id}
        self.finished = True


@dataclass
class JobRunner:
    """Serves one kind of job, a course at a time, in batches sized by how long the last one took."""

    kind: WorkKind
    handler: Callable[[JobBatch], None]
    batch_size: int = 8
    last_course: int = 0

    def run_batch(self) -> None:
        ticket, seconds = uuid4(), settings().lease_seconds
        with transaction() as db:
            claimed = jobs.claim(
                db,
                self.kind,
                ticket=ticket,
                seconds=seconds,
                limit=self.batch_size,
                after_course=self.last_course,
            )
            more = bool(claimed) and jobs.any_claimable(db, self.kind)
        if more:
            queue.wake([self.kind])  # before starting, so that an idle worker can take the rest
        if not claimed:
            return
        batch, started = JobBatch(claimed, ticket), time.monotonic()
        self.last_course = batch.course_id
        events = [event for job in claimed for event in job.events]
        with structlog.contextvars.bound_contextvars(work=str(self.kind), course=batch.course_id):
            try:
                self._handle(batch, seconds)
            except Exception as error:
                log.exception("Batch failed", jobs=[job.id for job in claimed], events=events)
                _give_back(ticket, error)
                queue.wake([self.kind])
                return
            elapsed = time.monotonic() - started
            log.info("Batch done", jobs=len(claimed), seconds=round(elapsed, 3), events=events)
        fits = int(len(claimed) * _BATCH_SECONDS / elapsed)
        self.batch_size = min(max(fits, 1), _LARGEST_BATCH)

    def _handle(self, batch: JobBatch, lease_seconds: float) -> None:
        with _renewing(batch.ticket, lease_seconds):
            self.handler(batch)
            if not batch.finished:
                with batch.finish():
                    pass


@contextmanager
def _renewing(ticket: UUID, seconds: float) -> Iterator[None]:
    """Keep a lease while this process lives, so that slow work can have a short one."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(seconds / 3):
            with suppress(OperationalError), transaction() as db:
                jobs.renew(db, ticket, seconds)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _give_back(ticket: UUID, error: Exception) -> None:
    # Only our own messages are stored; a library's can quote a student's data.
    reason = (
        str(error) if isinstance(error, RecourseError) else f"{type(error).__name__}; see the worker's log."
    )
    while True:  # a worker can do nothing else until PostgreSQL is back
        with suppress(OperationalError):
            with transaction() as db:
                jobs.give_back(db, ticket, error=None if is_outage(error) else reason)
            return
        time.sleep(1)
