"""Answers, activity, scores and standings, from events and from imports."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Table, text

from services.core.readings import RETRACTION, Activity, Answered, AttemptReport, EnrolmentChange, Scored
from services.core.records import Course
from services.core.uploads import is_local
from services.store.bulk import copy_rows
from services.store.content.assessments import LOCAL_FLAGS
from services.store.inbound.last_activity import derive_last_activity
from services.store.tables.inbound import activity, answers, attempt_reports, scores, standings

TABLES = {
    Answered: answers,
    Activity: activity,
    Scored: scores,
    AttemptReport: attempt_reports,
    EnrolmentChange: standings,
}
# What an imported row is known by, beside its enrolment and time, and what a later import may correct.
_IMPORTED = {
    answers: ("question, attempt", "correct"),
    activity: ("type", "count"),
    scores: ("assessment_id", "score, max_score"),
}


def add_facts(db: Connection, kind: type[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Store facts. A row is an enrolment, an event, a time and the record's fields (an assessment by id)."""
    fields = ("assessment_id" if name == "assessment" else name for name in kind._fields)
    copy_rows(db, TABLES[kind].name, f"enrolment_id, event_id, occurred_at, {', '.join(fields)}", rows)


def delete_facts(db: Connection, event_ids: Collection[int]) -> dict[type, set[int]]:
    """Delete these events' facts, and return the enrolments that lost each kind."""
    statement = "DELETE FROM {} WHERE event_id = ANY(CAST(:ids AS bigint[])) RETURNING enrolment_id"
    return {
        kind: set(db.scalars(text(statement.format(table.name)), {"ids": list(event_ids)}))
        for kind, table in (TABLES.items() if event_ids else ())
    }


def drop_superseded(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Keep the latest word on each attempt at a result. A retraction stays, to stop those that come late."""
    statement = f"""
        DELETE FROM answers old USING answers new
        WHERE old.enrolment_id = ANY(CAST(:ids AS bigint[])) AND new.enrolment_id = old.enrolment_id
            AND (new.result, new.concept) = (old.result, old.concept)
            AND new.attempt IN (old.attempt, {RETRACTION})
            AND (new.revised_at, -new.attempt, new.occurred_at, new.correct IS TRUE, new.event_id)
                > (old.revised_at, -old.attempt, old.occurred_at, old.correct IS TRUE, old.event_id)
    """
    if enrolment_ids:
        db.execute(text(statement), {"ids": list(enrolment_ids)})


def import_facts(
    db: Connection, kind: type, rows: Iterable[Sequence[Any]], extra: Sequence[str] = ()
) -> set[int]:
    """Store imported facts, and return the enrolments that changed.

    Each row is an enrolment, a time, the columns of `_IMPORTED` and the `extra` ones. Others stay as stored.
    """
    table = TABLES[kind]
    known_by = f"enrolment_id, occurred_at, {_IMPORTED[table][0]}"
    values = ", ".join([_IMPORTED[table][1], *extra])
    columns = f"{known_by}, {values}, local_time"
    db.execute(text(f"CREATE TEMP TABLE staged AS SELECT {columns} FROM {table.name} WITH NO DATA"))
    copy_rows(db, "staged", columns, ((*row, is_local(row[1])) for row in rows))
    old, new = (", ".join(f"{row}.{name}" for name in values.split(", ")) for row in (table.name, "excluded"))
    # Rows meet here when two ids name one person, or two clock times are one moment.
    distinct = f"SELECT DISTINCT ON ({known_by}) * FROM staged ORDER BY {known_by}, {values}"
    summed = f"SELECT {known_by}, sum(count), bool_or(local_time) FROM staged GROUP BY {known_by}"
    statement = f"""
        WITH saved AS (
            INSERT INTO {table.name} ({columns}) {summed if table is activity else distinct}
            ON CONFLICT ({known_by}, coalesce(event_id, 0)) DO UPDATE SET ({values}) = ROW({new})
            WHERE ROW({old}) IS DISTINCT FROM ROW({new}) RETURNING enrolment_id
        )
        SELECT DISTINCT enrolment_id FROM saved
    """
    changed = set(db.scalars(text(statement)))
    db.execute(text("DROP TABLE staged"))
    derive_last_activity(db, changed)
    return changed


def copy_facts(db: Connection, from_enrolment: int, to_enrolment: int) -> None:
    for table in TABLES.values():
        statement = f"""
            INSERT INTO {table.name} (enrolment_id, {_columns_but(table, "enrolment_id")})
            SELECT :new, {_columns_but(table, "enrolment_id")} FROM {table.name} WHERE enrolment_id = :old
            ON CONFLICT DO NOTHING
        """
        db.execute(text(statement), {"old": from_enrolment, "new": to_enrolment})
    derive_last_activity(db, [to_enrolment])


def move_to_zone(db: Connection, course: Course, zone: str) -> set[int]:
    """Keep the clock time of rows that were imported with no zone. Returns the course's enrolments."""
    values = {"course": course.id, "old": course.timezone, "new": zone}
    enrolled = "SELECT id FROM enrolments WHERE course_id = :course"
    for table in TABLES.values():
        # An UPDATE would trip over rows that it has yet to move. The sort makes the DELETE finish first.
        statement = f"""
            WITH moved AS (
                DELETE FROM {table.name} WHERE local_time AND enrolment_id IN ({enrolled}) RETURNING *
            )
            INSERT INTO {table.name} (occurred_at, {_columns_but(table, "occurred_at")})
            SELECT occurred_at AT TIME ZONE :old AT TIME ZONE :new, {_columns_but(table, "occurred_at")}
            FROM moved ORDER BY 1 ON CONFLICT DO NOTHING
        """
        db.execute(text(statement), values)
    for column, is_movable in LOCAL_FLAGS.items():
        statement = f"""
            UPDATE assessments SET {column} = {column} AT TIME ZONE :old AT TIME ZONE :new
            WHERE {is_movable} AND course_id = :course
        """
        db.execute(text(statement), values)
    times = " UNION ALL ".join(
        f"SELECT occurred_at, local_time FROM {table.name} WHERE enrolment_id = enrolments.id"
        for table in TABLES.values()
    )
    statement = f"""
        UPDATE enrolments
        SET joined_at = coalesce(
            (SELECT min(occurred_at) FROM ({times}) AS seen HAVING bool_or(local_time)), joined_at)
        WHERE course_id = :course AND joined_at IS NOT NULL
    """
    db.execute(text(statement), values)
    enrolment_ids = set(db.scalars(text(enrolled), values))
    derive_last_activity(db, enrolment_ids)
    return enrolment_ids


def with_answers(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    statement = """
        SELECT id FROM unnest(CAST(:ids AS bigint[])) AS asked (id)
        WHERE (SELECT true FROM answers WHERE enrolment_id = id LIMIT 1)
    """
    return set(db.scalars(text(statement), {"ids": list(enrolment_ids)})) if enrolment_ids else set()


def _columns_but(table: Table, left_out: str) -> str:
    return ", ".join(column.name for column in table.c if column.name != left_out)
