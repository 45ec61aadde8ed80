"""The outbox: a row for each message and webhook, written in the transaction that causes it."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Row, case, delete, func, select, text, update

from services.core.deliveries import Delivery, DeliveryKind, DeliveryState, Letter
from services.core.lti import SUBJECT_PREFIX
from services.store.bulk import insert_rows
from services.store.tables.courses import courses, sources
from services.store.tables.outbound import DISPOSABLE, deliveries
from services.store.tables.people import enrolments, people

_NEXT_OF_EACH_CHANNEL = """
    SELECT next.id, ready_at FROM channels, LATERAL (
        SELECT id FROM deliveries WHERE channel_id = channels.id AND state = 'pending' AND due_at <= now()
        ORDER BY due_at, id LIMIT 1
    ) AS next
    WHERE ready_at <= now()
        AND NOT EXISTS (SELECT FROM deliveries WHERE channel_id = channels.id AND state = 'sending')
"""
_ABANDONED = "state = 'sending' AND due_at < now()"
ANY_WAITING = f"(EXISTS ({_NEXT_OF_EACH_CHANNEL}) OR EXISTS (SELECT FROM deliveries WHERE {_ABANDONED}))"
COUNT_DUE = """(
    SELECT count(*) FROM deliveries JOIN channels ON channels.id = channel_id
    WHERE state = 'sending' OR state = 'pending' AND due_at <= now() AND ready_at <= now()
)"""
STOPPED = deliveries.c.state.in_(["failed", "uncertain"])


def add(
    db: Connection,
    course_id: int,
    kind: DeliveryKind,
    letters: Iterable[Letter],
    due_at: datetime | None,
    sender: str | None,
) -> int:
    """Queue the letters, and return how many were new."""
    columns = "course_id, kind, due_at, sender, channel_id, key, person_id, subject, body"
    due_at = due_at or db.scalar(select(func.now()))
    rows = ((course_id, kind, due_at, sender, *letter) for letter in letters)
    return len(insert_rows(db, deliveries, columns, rows, "ON CONFLICT DO NOTHING RETURNING id"))


def abandoned(db: Connection) -> Sequence[Row]:
    """List the deliveries whose worker stopped while sending them."""
    statement = f"""
        SELECT d.id, channel_id, d.kind, attempts, events, c.kind AS channel_kind
        FROM deliveries d JOIN channels c ON c.id = channel_id WHERE {_ABANDONED} FOR UPDATE OF d SKIP LOCKED
    """
    return db.execute(text(statement)).all()


def claim(db: Connection, lease: timedelta) -> Row | None:
    """Mark one delivery as being sent, taking the channels in turn."""
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext('outbox'))"))
    statement = f"""
        UPDATE deliveries d SET state = 'sending', attempts = attempts + 1, due_at = now() + :lease
        FROM channels c, courses
        WHERE d.id = (SELECT id FROM ({_NEXT_OF_EACH_CHANNEL}) AS heads ORDER BY ready_at LIMIT 1)
            AND d.state = 'pending' AND c.id = d.channel_id AND courses.id = d.course_id
        RETURNING d.id, d.channel_id, d.kind, d.attempts, d.public_id, d.person_id, d.events,
            d.subject, d.body, courses.key AS course, c.kind AS channel_kind, c.url, c.disabled, c.secret,
            c.source_id, d.sender, c.earlier_secret, now() - c.secret_set_at AS secret_age
    """
    return db.execute(text(statement), {"lease": lease}).first()


def record(db: Connection, claimed: Row, state: DeliveryState, error: str | None, wait: timedelta) -> None:
    # A late success stands whatever has happened since; a late failure must not undo a newer attempt.
    current = (deliveries.c.state == "sending") & (deliveries.c.attempts == claimed.attempts)
    change = update(deliveries).where(deliveries.c.id == claimed.id)
    change = change if state == "sent" else change.where(current)
    db.execute(change.values(state=state, error=error, due_at=func.now() + wait))


def give_up(db: Connection, channel_id: int, age: timedelta, error: str) -> None:
    """Fail what has waited too long for a channel that still does not work."""
    statement = """
        UPDATE deliveries SET state = 'failed', error = :error
        WHERE channel_id = :channel AND state = 'pending' AND queued_at < now() - :age
    """
    db.execute(text(statement), {"channel": channel_id, "age": age, "error": error})


def any_waiting(db: Connection) -> bool:
    return db.scalar(text(f"SELECT {ANY_WAITING}"))


def user_id(db: Connection, person_id: int, *, from_lti_subject: bool) -> str | None:
    """Return the number by which the LMS addresses a person, if we know it.

    Where events name people by username, a key may be a number and yet be someone else's user id.
    Our own plugin always names people by their user id.
    """
    statement = """
        SELECT coalesce(
            (SELECT min(substr(alias, length(:prefix) + 1)) FROM aliases
             WHERE person_id = people.id AND :from_lti_subject AND starts_with(alias, :prefix)
             HAVING count(*) = 1),
            CASE WHEN NOT EXISTS (SELECT FROM lti_platforms WHERE source_id = sources.id AND match_by <> 'id')
                OR EXISTS (SELECT FROM enrolments JOIN snapshots ON enrolment_id = enrolments.id
                    WHERE person_id = people.id)
                THEN key END)
        FROM people JOIN sources ON sources.id = source_id WHERE people.id = :person
    """
    values = {"prefix": SUBJECT_PREFIX, "person": person_id, "from_lti_subject": from_lti_subject}
    found = db.scalar(text(statement), values)
    return found if found and found.isascii() and found.isdecimal() else None


def enrolled_people(db: Connection, course_id: int, enrolment_ids: Collection[int]) -> dict[int, int]:
    """Map each of these enrolments that is in the course now to its person."""
    statement = """
        SELECT id, person_id FROM enrolments
        WHERE course_id = :course AND id = ANY(CAST(:ids AS numeric[]))
            AND (left_at IS NULL OR left_at > now())
    """
    return dict(db.execute(text(statement), {"course": course_id, "ids": list(enrolment_ids)}).all())


def person_name(db: Connection, person_id: int) -> str | None:
    return db.scalar(select(people.c.name).where(people.c.id == person_id))


def troubled(db: Connection, course_id: int | None, limit: int) -> list[Delivery]:
    of_course = [deliveries.c.course_id == course_id] if course_id else []
    return _list(db, limit, deliveries.c.error.is_not(None), *of_course)


def messages_to(db: Connection, course_id: int, enrolment_id: int, limit: int) -> list[Delivery]:
    person = select(enrolments.c.person_id).where(enrolments.c.id == enrolment_id).scalar_subquery()
    ours = deliveries.c.course_id == course_id, deliveries.c.kind == "message"
    return _list(db, limit, deliveries.c.person_id == person, *ours)


def _list(db: Connection, limit: int, *conditions: ColumnElement[bool]) -> list[Delivery]:
    recipient = case((deliveries.c.kind != "webhook", func.coalesce(people.c.name, people.c.key)))
    rows = (
        select(*deliveries.c["id", "kind", "state", "subject", "error", "attempts", "created_at"])
        .add_columns(
            sources.c.name.label("source"), courses.c.key.label("course"), recipient.label("recipient")
        )
        .select_from(
            deliveries.join(courses).join(sources).outerjoin(people, people.c.id == deliveries.c.person_id)
        )
        .where(*conditions)
        # A receiver that is down must not bury the messages that people are waiting for.
        .order_by(deliveries.c.kind == "webhook", deliveries.c.id.desc())
    )
    return [Delivery(**row) for row in db.execute(rows.limit(limit)).mappings()]


def resend_one(db: Connection, delivery_id: int, course_id: int | None) -> int | None:
    """Queue a delivery again. Returns 1, or 0 if it is on its way or has arrived, or None if unknown."""
    if not 0 < delivery_id < 2**63:
        return None
    chosen = [deliveries.c.id == delivery_id, *([deliveries.c.course_id == course_id] if course_id else [])]
    return requeue(db, STOPPED, *chosen) if db.scalar(select(deliveries.c.id).where(*chosen)) else None


def resend_failed(db: Connection) -> int:
    return requeue(db, deliveries.c.state == "failed")


def requeue(db: Connection, *conditions: ColumnElement[bool]) -> int:
    again = {"state": "pending", "error": None, "due_at": func.now(), "queued_at": func.now()}
    return db.execute(update(deliveries).where(*conditions).values(again)).rowcount


def cancel_digest(db: Connection, course_id: int, person_id: int, digest: str) -> None:
    """Drop a teacher's daily or weekly digests that have not gone yet."""
    theirs = delete(deliveries).filter_by(course_id=course_id, person_id=person_id, kind="digest")
    unsent = deliveries.c.state.in_(["pending", "failed"])
    db.execute(theirs.where(unsent, deliveries.c.key.startswith(f"{digest}:")))


def count_troubled(db: Connection) -> dict[str, int]:
    counts = select(deliveries.c.state, func.count()).where(deliveries.c.error.is_not(None)).group_by("state")
    return dict(db.execute(counts).all())


def prune(db: Connection, age: timedelta) -> None:
    """Forget old digests and webhooks that arrived. Teachers' messages stay, as a record of what they did."""
    db.execute(delete(deliveries).where(text(DISPOSABLE), deliveries.c.due_at < func.now() - age))
