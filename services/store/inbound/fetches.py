"""How far each course has been fetched from its LMS, and which is to be fetched next."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import Connection, func, select, text, update

from services.core.fetching import FetchedPart, KnownMember
from services.core.readings import RawEvent
from services.core.records import WorkKind
from services.store import jobs
from services.store.inbound import events
from services.store.tables.fetching import course_fetches

_COURSES_OF_SOURCE = "SELECT id FROM courses WHERE source_id = :source"


@dataclass(frozen=True)
class CourseFetch:
    state: Any
    due_at: datetime | None
    fetched_at: datetime | None
    failures: int
    error: str | None
    problems: list[str]


class Prompt(NamedTuple):
    enrolment_id: int
    prompted_at: datetime
    student: str


def choose_courses(db: Connection, source_id: int, course_ids: Collection[int]) -> None:
    """Fetch these of a source's courses, and no others. Those that are newly chosen are due now."""
    values = {"source": source_id, "ids": sorted(course_ids)}
    statement = f"""
        UPDATE course_fetches SET chosen = false
        WHERE chosen AND course_id IN ({_COURSES_OF_SOURCE}) AND course_id <> ALL(CAST(:ids AS bigint[]))
    """
    db.execute(text(statement), values)
    statement = """
        WITH asked (id) AS (
            SELECT unnest(CAST(:ids AS bigint[])) EXCEPT SELECT course_id FROM course_fetches WHERE chosen
        )
        INSERT INTO course_fetches (course_id, due_at) SELECT id, now() FROM asked ORDER BY id
        ON CONFLICT (course_id) DO UPDATE SET chosen = true, due_at = now()
    """
    db.execute(text(statement), values)


def make_all_due(db: Connection, source_id: int) -> None:
    statement = f"""
        UPDATE course_fetches SET due_at = now(), failures = 0, error = NULL
        WHERE course_id IN ({_COURSES_OF_SOURCE})
    """
    db.execute(text(statement), {"source": source_id})


def make_due(db: Connection, course_id: int) -> None:
    due_at = func.least(course_fetches.c.due_at, func.now())
    db.execute(update(course_fetches).filter_by(course_id=course_id).values(due_at=due_at))


def find_fetch(db: Connection, course_id: int) -> CourseFetch | None:
    columns = course_fetches.c["state", "due_at", "fetched_at", "failures", "error", "problems"]
    row = db.execute(select(*columns).filter_by(course_id=course_id, chosen=True)).first()
    return CourseFetch(*row) if row else None


def count_overdue(db: Connection, source_id: int, by: timedelta) -> int:
    statement = f"""
        SELECT count(*) FROM course_fetches
        WHERE chosen AND due_at < now() - :by AND course_id IN ({_COURSES_OF_SOURCE})
    """
    return db.scalar(text(statement), {"source": source_id, "by": by})


def save_progress(db: Connection, course_id: int, part: FetchedPart) -> None:
    values = {"state": part.state, "problems": list(part.problems)}
    db.execute(update(course_fetches).filter_by(course_id=course_id).values(values))


def end_turn(db: Connection, course_id: int, next_in: timedelta | None, *, is_complete: bool) -> None:
    values = {"due_at": None if next_in is None else func.now() + next_in, "failures": 0, "error": None}
    done = {"fetched_at": func.now()} if is_complete else {}
    db.execute(update(course_fetches).filter_by(course_id=course_id).values(**values, **done))


def note_failure(db: Connection, course_id: int, wait: timedelta, error: str | None) -> None:
    values = {"due_at": func.now() + wait, "failures": course_fetches.c.failures + 1, "error": error}
    db.execute(update(course_fetches).filter_by(course_id=course_id).values(values))


def queue_due(db: Connection) -> None:
    """Queue each site's most overdue course. One at a time, so that no site takes every worker."""
    statement = f"""
        SELECT DISTINCT ON (source_id) course_id
        FROM course_fetches JOIN courses ON courses.id = course_id JOIN lms_connections USING (source_id)
        WHERE chosen AND due_at <= now() AND paused_until <= now() AND NOT EXISTS (
            SELECT FROM jobs JOIN courses busy ON busy.id = jobs.course_id
            WHERE kind = '{WorkKind.FETCH}' AND NOT ({jobs.FAILED})
                AND (busy.id = courses.id OR background AND busy.source_id = courses.source_id))
        ORDER BY source_id, due_at, course_id
    """
    for course_id in sorted(db.scalars(text(statement))):
        jobs.enqueue_course(db, WorkKind.FETCH, course_id, {"request": uuid4()}, background=True)


def prompt(db: Connection, source_id: int, people_of: Mapping[str, Collection[str]]) -> None:
    """Have these courses fetched at once, with these people's work, if they are fetched at all."""
    statement = """
        SELECT id, key FROM courses JOIN course_fetches ON course_id = id
        WHERE source_id = :source AND key = ANY(:keys) AND chosen ORDER BY id
    """
    noting = """
        INSERT INTO fetch_prompts (enrolment_id)
        SELECT e.id FROM people JOIN enrolments e ON person_id = people.id
        WHERE source_id = :source AND key = ANY(:people) AND course_id = :course AND role = 'student'
        ON CONFLICT (enrolment_id) DO UPDATE SET prompted_at = clock_timestamp()
    """
    for course_id, key in db.execute(text(statement), {"source": source_id, "keys": list(people_of)}).all():
        db.execute(text(noting), {"source": source_id, "course": course_id, "people": list(people_of[key])})
        jobs.enqueue_course(db, WorkKind.FETCH, course_id, {"request": uuid4()})


def is_prompt_waiting(db: Connection, course_id: int) -> bool:
    """Say whether an event has prompted a fetch that has not begun, of this course or another."""
    statement = f"""
        SELECT EXISTS (SELECT FROM jobs WHERE kind = '{WorkKind.FETCH}' AND NOT background
            AND (course_id = :course AND requeued OR {jobs.CLAIMABLE}))
    """
    return db.scalar(text(statement), {"course": course_id})


def load_prompts(db: Connection, course_id: int) -> list[Prompt]:
    statement = """
        SELECT enrolment_id, prompted_at, key FROM fetch_prompts
        JOIN enrolments e ON e.id = enrolment_id JOIN people ON people.id = person_id
        WHERE course_id = :course
    """
    return [Prompt(*row) for row in db.execute(text(statement), {"course": course_id})]


def delete_prompts(db: Connection, prompts: Sequence[Prompt]) -> None:
    """Delete prompts that have been served. One that has come again since stays."""
    statement = "DELETE FROM fetch_prompts WHERE enrolment_id = :enrolment_id AND prompted_at = :prompted_at"
    if prompts:
        db.execute(text(statement), [each._asdict() for each in prompts])


def load_members(db: Connection, course_id: int) -> dict[str, KnownMember]:
    """Load those whom the LMS has enrolled in a course, or whose events have been heard there."""
    statement = """
        SELECT key, lms_section_ids,
            ARRAY(SELECT DISTINCT membership FROM standings
                WHERE enrolment_id = e.id AND membership IS NOT NULL AND enrolled),
            (SELECT occurred_at FROM activity WHERE enrolment_id = e.id AND event_id IS NOT NULL
                AND (SELECT format FROM events WHERE id = event_id) <> 'fetched' ORDER BY occurred_at LIMIT 1)
        FROM enrolments e JOIN people ON people.id = person_id WHERE course_id = :course AND confirmed
    """
    return {
        key: KnownMember(tuple(sections), tuple(memberships), events_from)
        for key, sections, memberships, events_from in db.execute(text(statement), {"course": course_id})
    }


def stored_fingerprints(db: Connection, course_id: int, items: Collection[int]) -> dict[int, bytes]:
    """Load the fingerprint of the latest snapshot of each of these things that has one."""
    statement = """
        SELECT item, (SELECT uuid_send(fingerprint) FROM events WHERE id = event_id)
        FROM snapshots WHERE course_id = :course AND item = ANY(CAST(:items AS bigint[]))
    """
    return dict(db.execute(text(statement), {"course": course_id, "items": list(items)}).all())


def store_unqueued(db: Connection, source_id: int, raws: Sequence[RawEvent]) -> dict[int, bytes]:
    """Store events that the caller interprets itself, and return their bodies by id."""
    statement = """
        WITH taken AS (
            DELETE FROM pending_events WHERE backfill AND event_id = ANY(CAST(:ids AS bigint[]))
        )
        SELECT id, body FROM events WHERE id = ANY(CAST(:ids AS bigint[])) ORDER BY id
    """
    ids = events.store_events(db, source_id, "fetched", raws, backfill=True)
    return dict(db.execute(text(statement), {"ids": ids}).all())


def reread_outcome_results(db: Connection, course_id: int) -> None:
    """Queue again the outcome results that have no quiz stored, so that a quiz's give way to its marks."""
    statement = """
        INSERT INTO pending_events (backfill, event_id, replay)
        SELECT DISTINCT true, event_id, true FROM answers JOIN enrolments e ON e.id = enrolment_id
        WHERE course_id = :course AND answers.result IS NOT NULL AND quiz IS NULL
            AND (SELECT octet_length(body) FROM events WHERE id = event_id) > 0
        ON CONFLICT DO NOTHING
    """
    if db.execute(text(statement), {"course": course_id}).rowcount:
        jobs.kinds_to_wake(db).add(WorkKind.INTERPRET)
