"""The latest snapshot of each thing that an LMS reports, and what gives way to it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import orjson
from pydantic import TypeAdapter
from sqlalchemy import ARRAY, BigInteger, Connection, any_, literal, select, text

from services.core.readings import Activity, Answered, Scored
from services.core.snapshots import BankQuestion, CourseOutline, Snapshot, SnapshotKind, StudentAccess
from services.store.bulk import copy_rows
from services.store.inbound.marks import MAX_ZONE_OFFSET, ZONE_IS_UNSET
from services.store.tables.inbound import snapshots

T = TypeVar("T")

_COLUMNS = "course_id, enrolment_id, kind, item, taken_at, event_id, assessments, details"
_THING = "course_id, kind, coalesce(enrolment_id, 0), item"
_ADAPTERS: dict[type, TypeAdapter[Any]] = {
    kind: TypeAdapter(kind) for kind in (CourseOutline, BankQuestion, StudentAccess)
}


class PlacedSnapshot(NamedTuple):
    event_id: int
    course_id: int
    enrolment_id: int | None
    taken_at: datetime
    snapshot: Snapshot


def keep_latest(db: Connection, placed: Sequence[PlacedSnapshot]) -> dict[int, SnapshotKind]:
    """Store the snapshots that are the latest of their things. Returns the events that are now outdated.

    A thing that is gone keeps its row and its assessments, to stop the snapshots and answers that come late.
    """
    db.execute(text(f"CREATE TEMP TABLE arriving AS SELECT {_COLUMNS} FROM snapshots WITH NO DATA"))
    copy_rows(db, "arriving", _COLUMNS, map(_row, placed))
    statement = f"""
        WITH rivals AS (
            SELECT * FROM arriving UNION
            SELECT held.* FROM arriving new, LATERAL (
                SELECT {_COLUMNS} FROM snapshots
                WHERE ({_THING}) = (new.course_id, new.kind, coalesce(new.enrolment_id, 0), new.item)
                    AND event_id NOT IN (SELECT event_id FROM arriving) LIMIT 1
            ) AS held
        ), ranked AS (
            SELECT *, row_number() OVER thing AS place, max(assessments) OVER thing AS any_assessments
            FROM rivals WINDOW thing AS (
                PARTITION BY {_THING} ORDER BY taken_at DESC, event_id DESC
                ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
        ), saved AS (
            INSERT INTO snapshots ({_COLUMNS})
            SELECT course_id, enrolment_id, kind, item, taken_at, event_id,
                CASE WHEN assessments = '{{}}' THEN any_assessments ELSE assessments END, details
            FROM ranked WHERE place = 1
            ON CONFLICT ({_THING}) DO UPDATE SET (taken_at, event_id, assessments, details)
                = (excluded.taken_at, excluded.event_id, excluded.assessments, excluded.details)
        )
        SELECT event_id, kind FROM ranked WHERE place > 1
    """
    outdated = {event_id: SnapshotKind(kind) for event_id, kind in db.execute(text(statement))}
    db.execute(text("DROP TABLE arriving"))
    return outdated


def _row(placed: PlacedSnapshot) -> tuple[Any, ...]:
    kind, item, assessments, details = placed.snapshot
    stored = orjson.dumps(details).decode() if details else None
    return (
        placed.course_id,
        placed.enrolment_id,
        kind.value,
        item,
        placed.taken_at,
        placed.event_id,
        [*assessments],
        stored,
    )


def drop_outranked(db: Connection, enrolment_ids: Collection[int]) -> dict[type, set[int]]:
    """Delete what other senders and imports said of the time that a snapshot covers.

    Returns the enrolments that lost each kind of fact.
    """
    covered = select(snapshots.c.enrolment_id).where(text("enrolment_id = ANY(CAST(:ids AS bigint[]))"))
    ids = list(db.scalars(covered.distinct(), {"ids": list(enrolment_ids)})) if enrolment_ids else []
    # Until the course has a time zone, a Grades report's clock can be hours ahead.
    is_covered = f"""fact.occurred_at <= s.taken_at + CASE
        WHEN fact.to_minute AND {ZONE_IS_UNSET.format("s.course_id")} THEN :offset ELSE interval '0' END"""
    is_of_assessment = "(SELECT key FROM assessments WHERE id = fact.assessment_id) = ANY(s.assessments)"
    conditions: Mapping[type, tuple[str, str]] = {
        Answered: (
            "answers",
            f"""s.kind = '{SnapshotKind.ATTEMPT}' AND (
                fact.quiz = ANY(s.assessments) AND ({is_covered} OR fact.result IS NOT NULL)
                OR fact.event_id IS NOT NULL AND fact.attempt = s.item)""",
        ),
        Scored: ("scores", f"{is_covered} AND {is_of_assessment}"),
        Activity: (
            "activity",
            f"""s.kind = '{SnapshotKind.ACTIVITY}' AND fact.event_id IS NOT NULL
                AND fact.occurred_at <= s.taken_at
                AND s.item = floor(date_part('epoch', fact.occurred_at) / 86400)""",
        ),
    }
    # Subqueries, so that each is one probe of an index however stale the statistics of a new course are.
    statement = """
        DELETE FROM {} fact WHERE enrolment_id = ANY(CAST(:ids AS bigint[])) AND CASE
            WHEN (SELECT true FROM snapshots WHERE event_id = fact.event_id LIMIT 1) THEN false
            ELSE (SELECT true FROM snapshots s WHERE s.enrolment_id = fact.enrolment_id AND {} LIMIT 1) END
        RETURNING enrolment_id
    """
    if not ids:
        return {}
    values = {"ids": ids, "offset": MAX_ZONE_OFFSET}
    replaced = statement.format("replaced_scores", f"fact.occurred_at <= s.taken_at AND {is_of_assessment}")
    db.execute(text(replaced), values)
    return {
        kind: set(db.scalars(text(statement.format(*parts)), values)) for kind, parts in conditions.items()
    }


def load_outline(db: Connection, course_id: int) -> CourseOutline | None:
    return next(iter(_details(db, course_id, SnapshotKind.COURSE, CourseOutline)), None)


def load_bank(db: Connection, course_id: int) -> list[BankQuestion]:
    return _details(db, course_id, SnapshotKind.QUESTION, BankQuestion)


def load_access(db: Connection, enrolment_ids: Collection[int]) -> dict[int, StudentAccess]:
    """Load what each student can open, for those of whom the LMS has said."""
    rows = select(snapshots.c.enrolment_id, snapshots.c.details).where(
        snapshots.c.enrolment_id == any_(literal(list(enrolment_ids), ARRAY(BigInteger))),
        snapshots.c.kind == SnapshotKind.ACCESS,
        snapshots.c.details.is_not(None),
    )
    return {key: _ADAPTERS[StudentAccess].validate_python(details) for key, details in db.execute(rows)}


def _details(db: Connection, course_id: int, kind: SnapshotKind, record: type[T]) -> list[T]:
    rows = select(snapshots.c.details).filter_by(course_id=course_id, kind=kind).order_by(snapshots.c.item)
    return [_ADAPTERS[record].validate_python(details) for details in db.scalars(rows) if details]
