"""Loading past statements from an export, and reading stored events again. Neither notifies anybody."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from services.core.progress import Progress
from services.core.records import Source, WorkKind
from services.events import xapi
from services.files.statement_export import read_export
from services.flows.inbound.interpret import interpret_batch
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store import courses, jobs, sources
from services.store.database import snapshot
from services.store.inbound import events

CHUNK_STATEMENTS = 2000


@dataclass(frozen=True)
class BackfillSummary:
    statements: int
    new: int
    lines_done_before: int


def backfill(path: Path, source_name: str, report: Progress) -> BackfillSummary:
    """Store and interpret a file of statements, going on from where an earlier run on it stopped."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    with snapshot() as db:
        source = sources.get_source(db, source_name)
        lines_done = events.backfill_progress(db, source.id, digest)
    if not lines_done:  # a bad file imports nothing
        for _ in _chunks(path, 0, "Checking", report):
            pass
    statements = new = 0
    for line, chunk in _chunks(path, lines_done, "Storing", report):
        statements += len(chunk)
        new += _store(source, chunk, digest, line)
    _interpret_all(report)
    return BackfillSummary(statements, new, lines_done)


def replay(source_name: str | None, course: str | None, report: Progress) -> int:
    """Interpret stored events again, and return how many. No fact is missing meanwhile."""
    with transaction() as db:
        if source_name and course:
            courses.get_course(db, source_name, course)
        chosen = [sources.get_source(db, source_name)] if source_name else sources.list_sources(db)
        queued = sum(events.queue_again(db, source.id, course) for source in chosen)
        jobs.kinds_to_wake(db).add(WorkKind.INTERPRET)
    _interpret_all(report)
    return queued


def _chunks(path: Path, skip: int, stage: str, report: Progress) -> Iterator[tuple[int, list[Any]]]:
    """Yield lists of statements, with the number of the last line or item that they came from."""
    size, chunk, number = path.stat().st_size, [], skip
    with path.open("rb") as file:
        for number, statements in read_export(path, file, skip):
            chunk += statements
            if len(chunk) >= CHUNK_STATEMENTS:
                yield number, chunk
                chunk = []
                report(stage, file.tell(), size)
    yield number, chunk
    report(stage, size, size)


def _store(source: Source, statements: list[Any], file_digest: bytes, lines_done: int) -> int:
    # A record store gives an id to a statement that had none, so its live twin may be known either way.
    now = datetime.now(UTC)
    with_id = [xapi.to_raw(statement, now) for statement in statements]
    without_id = [xapi.to_raw(statement, now, use_id=False) for statement in statements]
    sends_ids = vendor_of(source.kind).sends_statement_ids
    as_sent, other = (with_id, without_id) if sends_ids else (without_id, with_id)
    with transaction() as db:
        known = events.stored_fingerprints(db, source.id, other)
        raws = [raw for raw, twin in zip(as_sent, other, strict=True) if twin.fingerprint not in known]
        new = len(events.store_events(db, source.id, "xapi", raws, backfill=True))
        events.save_backfill_progress(db, source.id, file_digest, lines_done)
        jobs.kinds_to_wake(db).add(WorkKind.INTERPRET)
    return new


def _interpret_all(report: Progress) -> None:
    """Interpret all waiting backfill, beside the workers if there are any."""
    total = waiting = _waiting()
    while waiting:
        report("Interpreting", total - waiting, total)
        if not sum(interpret_batch() for _ in range(5)):
            time.sleep(0.1)  # a worker holds the last of them
        waiting = _waiting()
    report("Interpreting", total or 1, total or 1)


def _waiting() -> int:
    with snapshot() as db:
        return events.count_pending_backfill(db)
