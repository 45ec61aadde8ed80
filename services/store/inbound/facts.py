"""Answers, activity, scores and standings, from events and from imports."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Table, text

from services.core.readings import RETRACTION, Activity, Answered, AttemptReport, EnrolmentChange, Scored
from services.store.bulk import copy_rows
from services.store.inbound.last_activity import derive_last_activity
from services.store.tables.inbound import activity, answers, attempt_reports, scores, standings

TABLES = {
    Answered: answers,
    Activity: activity,
    Scored: scores,
    AttemptReport: attempt_reports,
    EnrolmentChange: standings,
}


def add_facts(db: Connection, kind: type[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Store facts. A row is an enrolment, an event, a time and the record's fields (an assessment by id)."""
    fields = ("assessment_id" if name == "assessment" else name for name in kind._fields)
    copy_rows(db, TABLES[kind].name, f"enrolment_id, event_id, occurred_at, {', '.join(fields)}", rows)


def delete_facts(db: Connection, event_ids: Collection[int]) -> dict[type, set[int]]:
    """Delete these events' facts, and return the enrolments that lost each kind."""
    statement = "DELETE FROM {} WHERE event_id = ANY(CAST(:ids AS bigint[])) RETURNING enrolment_id"
    if event_ids:
        db.execute(text(statement.format("replaced_scores")), {"ids": list(event_ids)})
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


def copy_facts(db: Connection, from_enrolment: int, to_enrolment: int) -> None:
    """Copy the facts of one enrolment to another. Of two imported rows that meet, the second's stands."""
    for table in TABLES.values():
        statement = f"""
            INSERT INTO {table.name} (enrolment_id, {_columns_but(table, "enrolment_id")})
            SELECT :new, {_columns_but(table, "enrolment_id")} FROM {table.name} WHERE enrolment_id = :old
            ON CONFLICT DO NOTHING
        """
        db.execute(text(statement), {"old": from_enrolment, "new": to_enrolment})
    derive_last_activity(db, [to_enrolment])


def with_answers(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    statement = """
        SELECT id FROM unnest(CAST(:ids AS bigint[])) AS asked (id)
        WHERE (SELECT true FROM answers WHERE enrolment_id = id LIMIT 1)
    """
    return set(db.scalars(text(statement), {"ids": list(enrolment_ids)})) if enrolment_ids else set()


def _columns_but(table: Table, left_out: str) -> str:
    return ", ".join(column.name for column in table.c if column.name != left_out)
