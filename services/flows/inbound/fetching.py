"""Fetching courses from an LMS's API, a turn at a time. Each part is stored with the place to go on from."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection

from services.core.errors import RecourseError
from services.core.fetching import FetchedSnapshot, FetchOrder
from services.core.records import Course
from services.core.settings import settings
from services.core.vault import WrongKeyError
from services.events import fetched
from services.events.values import parse_json
from services.flows.batches import JobBatch
from services.flows.inbound.recording import record
from services.flows.transaction import transaction
from services.lms import fetcher_of
from services.lms.http import TokenError, TransientError, UncertainError
from services.store import courses, sources
from services.store.database import is_outage, snapshot
from services.store.inbound import connections, fetches
from services.store.inbound.connections import LmsConnection
from services.store.inbound.fetches import CourseFetch

TURN_SECONDS = 60
FIRST_WAIT = timedelta(seconds=15)
LONGEST_SITE_WAIT = timedelta(minutes=5)
LONGEST_COURSE_WAIT = timedelta(hours=1)

log = structlog.get_logger()


def queue_due() -> None:
    with transaction() as db:
        fetches.queue_due(db)


def run_job(batch: JobBatch) -> None:
    """Take a turn at a course. A failure is kept with the course or its site, and tried again later."""
    with snapshot() as db:
        course = courses.course_by_id(db, batch.course_id)
        connection, fetch = (
            connections.find_connection(db, course.source_id),
            fetches.find_fetch(db, course.id),
        )
    if _is_past_retention(course):
        with transaction() as db:
            fetches.end_turn(db, course.id, None, is_complete=True)
    elif connection and fetch and connection.is_paused:
        with transaction() as db:
            fetches.make_due(db, course.id)
    elif connection and fetch:
        try:
            _take_turn(connection, course, fetch)
        except Exception as error:
            if is_outage(error):
                raise
            _note_failure(connection, course, fetch, error)
    with batch.finish():
        pass
    queue_due()


def _is_past_retention(course: Course) -> bool:
    """Say whether a course's people are to be forgotten, and so must not be fetched back."""
    days = settings().course_days
    return bool(days and course.ends_on and (datetime.now(UTC).date() - course.ends_on).days >= days)


def _take_turn(connection: LmsConnection, course: Course, fetch: CourseFetch) -> None:
    with snapshot() as db:
        prompts, members = fetches.load_prompts(db, course.id), fetches.load_members(db, course.id)
    students = frozenset(each.student for each in prompts)
    order = FetchOrder(
        course.key, fetch.state, members, students, connection.pass_mark, connection.connected_at
    )
    deadline, is_complete = time.monotonic() + TURN_SECONDS, True
    for part in fetcher_of(connection.kind).fetch_course(connection.account(), order):
        with transaction() as db:
            _store(db, course, part.snapshots, is_past=part.is_past)
            fetches.save_progress(db, course.id, part)
            if part.has_served_prompts:
                fetches.delete_prompts(db, prompts)
            if part.may_pause and (time.monotonic() > deadline or fetches.is_prompt_waiting(db, course.id)):
                is_complete = False
                break
    with transaction() as db:
        connections.note_answering(db, course.source_id)
        fetches.end_turn(
            db, course.id, part.next_in if is_complete else timedelta(0), is_complete=is_complete
        )
        if is_complete and not fetch.fetched_at:
            fetches.reread_outcome_results(db, course.id)


def _store(db: Connection, course: Course, snapshots: Sequence[FetchedSnapshot], *, is_past: bool) -> None:
    """Store the snapshots that differ from the latest of their things.

    They are interpreted here, and not queued, so that the next part is compared with what this one said.
    """
    now, by_item = datetime.now(UTC), {fetched.item_of(each): each for each in snapshots}
    stored = fetches.stored_fingerprints(db, course.id, by_item) if by_item else {}
    changed = [
        raw
        for item, each in by_item.items()
        if (item in stored or not each.is_empty)
        and (raw := fetched.to_raw(course.key, now, each)).fingerprint != stored.get(item)
    ]
    if changed:
        sources.lock_source(db, course.source_id)
        bodies = fetches.store_unqueued(db, course.source_id, changed)
        readings = {event_id: fetched.read(parse_json(body)) for event_id, body in bodies.items()}
        record(db, course.source_id, readings, backfill=is_past)


def _note_failure(connection: LmsConnection, course: Course, fetch: CourseFetch, error: Exception) -> None:
    if isinstance(error, RecourseError):
        log.warning("A course was not fetched", error=str(error))
        reason = str(error)
    else:  # a library's message can quote a student's data
        log.exception("A course was not fetched")
        reason = f"{type(error).__name__}; see the worker's log."
    with transaction() as db:
        if isinstance(error, TokenError | WrongKeyError):
            connections.pause(
                db, connection, LONGEST_SITE_WAIT, f"{reason} Run `recourse source connect` again."
            )
            fetches.make_due(db, course.id)
        elif isinstance(error, TransientError | UncertainError):
            asked = timedelta(seconds=error.wait_seconds if isinstance(error, TransientError) else 0)
            wait = min(max(asked, _backoff(connection.failures, LONGEST_SITE_WAIT)), LONGEST_COURSE_WAIT)
            connections.pause(db, connection, wait, f"{reason} It will be tried again.")
            # The fault may be this course's, so the others get their turn first.
            fetches.note_failure(db, course.id, _backoff(fetch.failures, LONGEST_SITE_WAIT), reason)
        else:
            fetches.note_failure(db, course.id, _backoff(fetch.failures, LONGEST_COURSE_WAIT), reason)


def _backoff(failures: int, longest: timedelta) -> timedelta:
    return min(FIRST_WAIT * 2 ** min(failures, 10), longest)
