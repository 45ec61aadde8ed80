"""Forgetting what is old."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import Connection, Row, text

from services.store.content.question_checks import forget_responses
from services.store.inbound.events import empty_events
from services.store.totals import add_to_totals
from services.store.upkeep import personal

_PROGRESS = "last_expired_event"


def expire_events(db: Connection, age: timedelta, limit: int) -> int:
    """Empty the next old events and their responses. Their fingerprints stay, to recognise a resend."""
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext('retention'))"))
    done = int(db.scalar(text("SELECT value FROM totals WHERE name = :name"), {"name": _PROGRESS}) or 0)
    following = """
        SELECT id, received_at < now() - :age AND (
            SELECT true FROM pending_events WHERE backfill IN (false, true) AND event_id = id LIMIT 1) IS NULL
        FROM events WHERE id > :done ORDER BY id LIMIT :limit
    """
    last = done
    for event_id, expired in db.execute(text(following), {"age": age, "done": done, "limit": limit}).all():
        if not expired:
            break
        last = event_id
    if last == done:
        return 0
    add_to_totals(db, {(_PROGRESS, ()): last - done})
    span = {"done": done, "last": last}
    unsaying = """
        UPDATE answers SET response = NULL
        WHERE event_id > :done AND event_id <= :last AND response IS NOT NULL RETURNING enrolment_id
    """
    forget_responses(db, set(db.scalars(text(unsaying), span)))
    return db.execute(text("UPDATE events SET body = '' WHERE id > :done AND id <= :last"), span).rowcount


def expire_imported_responses(db: Connection, age: timedelta) -> int:
    """Forget the responses of old imported answers, which have no event to expire with."""
    statement = """
        UPDATE answers SET response = NULL
        WHERE event_id IS NULL AND response IS NOT NULL AND occurred_at < now() - :age RETURNING enrolment_id
    """
    enrolment_ids = db.scalars(text(statement), {"age": age}).all()
    forget_responses(db, set(enrolment_ids))
    return len(enrolment_ids)


def expired_courses(db: Connection, age: timedelta) -> Sequence[Row]:
    """List the courses that ended `age` ago, still have people, and have shown no sign of life since."""
    recent = " OR ".join(
        f"EXISTS (SELECT FROM {facts} WHERE enrolment_id = e.id AND occurred_at > now() - :age)"
        for facts in ("activity", "answers", "scores")
    )
    statement = f"""
        SELECT c.id, source_id, sources.name AS source, key
        FROM courses c JOIN sources ON sources.id = source_id
        WHERE ends_on < now() - :age AND EXISTS (SELECT FROM enrolments WHERE course_id = c.id)
            AND NOT EXISTS (SELECT FROM enrolments e WHERE course_id = c.id AND ({recent}))
        ORDER BY c.id
    """
    return db.execute(text(statement), {"age": age}).all()


def forget_events(db: Connection, course: Row) -> None:
    statement = """
        WITH theirs AS (
            UPDATE interpretations SET person = NULL, mentions = NULL
            WHERE source_id = :source AND course = :key RETURNING event_id
        )
        UPDATE events SET body = '' WHERE id IN (SELECT event_id FROM theirs)
    """
    db.execute(text(statement), {"source": course.source_id, "key": course.key})


def forget_people(db: Connection, course: Row) -> int:
    """Delete the course's enrolments with all that hangs on them, and those in no other course."""
    for table in ("jobs", "deliveries", "reviews", "page_links", "question_tallies", "week_tallies"):
        db.execute(text(f"DELETE FROM {table} WHERE course_id = :course"), {"course": course.id})
    db.execute(text("UPDATE imports SET file_name = NULL WHERE course_id = :course"), {"course": course.id})
    leaving = text("DELETE FROM enrolments WHERE course_id = :course RETURNING person_id")
    person_ids = list(db.scalars(leaving, {"course": course.id}))
    statement = """
        DELETE FROM people WHERE id = ANY(CAST(:ids AS bigint[]))
            AND NOT EXISTS (SELECT FROM enrolments WHERE person_id = people.id)
        RETURNING key || ARRAY(SELECT alias FROM aliases WHERE person_id = people.id)
    """
    keys = [key for own in db.scalars(text(statement), {"ids": person_ids}) for key in own]
    _forget_events_naming(db, course.source_id, keys)
    return len(person_ids)


def _forget_events_naming(db: Connection, source_id: int, keys: Collection[str]) -> None:
    """Empty what else names these people: their events outside the course, such as logins, and others'."""
    theirs = personal.interpreted_events(db, source_id, keys)
    empty_events(db, theirs | personal.mentioning_events(db, source_id, keys))
    unnaming = "UPDATE interpretations SET person = NULL WHERE event_id = ANY(CAST(:ids AS bigint[]))"
    db.execute(text(unnaming), {"ids": list(theirs)})
