"""Each person's place in a course, derived from what rosters, teachers and files have said of it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, text

from services.core.written_times import lacks_zone, read_time
from services.store import stated_details
from services.store.bulk import insert_rows
from services.store.people import sections
from services.store.people.enrolments import derive_standings
from services.store.stated_details import StatedDetail
from services.store.tables.inbound import standings

# The details of a member, beside the columns of a roster.
LISTED = "listed"  # whether a class list has them, and not just a file that gives their name
# The times of their first rows in a file of facts. Which of the two is earlier depends on the course's zone.
FIRST_SEEN, FIRST_SEEN_LOCAL = "first_seen", "first_seen_local"


def derive_memberships(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Work out these enrolments again, and return those whose role, leaving or result changed."""
    if not enrolment_ids:
        return set()
    said: dict[int | None, list[StatedDetail]] = defaultdict(list)
    for each in stated_details.load_of_members(db, enrolment_ids):
        said[each.enrolment_id].append(each)
    statement = """
        SELECT e.id, timezone FROM enrolments e JOIN courses c ON c.id = course_id
        WHERE e.id = ANY(CAST(:ids AS bigint[])) ORDER BY e.id FOR NO KEY UPDATE OF e
    """
    zones: dict[int, str] = dict(db.execute(text(statement), {"ids": list(enrolment_ids)}).all())
    members = {key: _member(said[key], zone) for key, zone in zones.items()}
    _save_enrolments(db, members)
    _save_standings(db, members)
    sections.save_roster_sections(db, {key: member["sections"] for key, member in members.items()})
    return derive_standings(db, members)


def _member(said: Sequence[StatedDetail], zone: str) -> dict[str, Any]:
    """Choose the latest word on each detail. A file's role is kept apart, as the LMS outranks it."""
    latest = {each.detail: each.value for each in said}
    from_teachers = [each for each in said if each.speaker.is_teacher]
    roles = [each for each in said if each.detail == "role"]
    first_seen = (
        read_time(each.value, zone) for each in said if each.detail in (FIRST_SEEN, FIRST_SEEN_LOCAL)
    )
    return {
        "listed": any(each.value for each in said if each.detail == LISTED),
        "first_seen": min(first_seen, default=None),
        "vouched_for": len(from_teachers) < len(said),
        "key": from_teachers[0].key if from_teachers else None,
        "name": _last([each for each in from_teachers if each.detail == "name"]),
        "file_role": _last([each for each in roles if each.speaker.import_id]),
        "role": _last([each for each in roles if not each.speaker.import_id]),
        "result": latest.get("result"),
        "left": latest.get("left") and read_time(latest["left"], zone),
        "left_is_local": lacks_zone(latest.get("left")),
        "sections": latest.get("section", ()),
    }


def _last(said: Sequence[StatedDetail]) -> Any:
    return said[-1].value if said else None


def _save_enrolments(db: Connection, members: dict[int, dict[str, Any]]) -> None:
    confirmed = "(new.vouched_for OR lms_seen_at IS NOT NULL)"
    columns = "(joined_at, confirmed, roster_key, roster_name, roster_role)"
    values = f"""(
        CASE WHEN NOT new.listed THEN least(lms_seen_at, new.first_seen) END, {confirmed},
        CASE WHEN NOT {confirmed} THEN coalesce(new.key, roster_key) END, new.name, new.file_role)"""
    statement = f"""
        UPDATE enrolments SET {columns} = {values}
        FROM jsonb_to_recordset(CAST(:rows AS jsonb)) AS new (
            id bigint, listed boolean, first_seen timestamptz, vouched_for boolean, key text, name text,
            file_role text)
        WHERE enrolments.id = new.id AND {columns} IS DISTINCT FROM {values}
    """
    rows = [{"id": key, **member} for key, member in members.items()]
    db.execute(text(statement), {"rows": orjson.dumps(rows).decode()})


def _save_standings(db: Connection, members: dict[int, dict[str, Any]]) -> None:
    """Give each listed member their one standing that is no event's."""
    unlisted = [key for key, member in members.items() if not member["listed"]]
    statement = "DELETE FROM standings WHERE enrolment_id = ANY(CAST(:ids AS bigint[])) AND event_id IS NULL"
    db.execute(text(statement), {"ids": unlisted})
    rows = (
        (key, it["role"], it["result"], False if it["left"] else None, it["left"], it["left_is_local"])
        for key, it in members.items()
        if it["listed"]
    )
    columns = ["role", "result", "enrolled", "occurred_at", "local_time"]
    clauses = "ON CONFLICT (enrolment_id, coalesce(event_id, 0)) DO UPDATE SET "
    clauses += ", ".join(f"{name} = excluded.{name}" for name in columns)
    insert_rows(db, standings, ", ".join(["enrolment_id", *columns]), rows, clauses)


def delete_unmentioned(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Delete those of these enrolments that neither the LMS nor any file speaks of, with all that they hold.

    Their people go too, unless they have another course, an alias, or an opt-out to remember.
    """
    statement = """
        SELECT id FROM enrolments WHERE id = ANY(CAST(:ids AS bigint[])) AND lms_seen_at IS NULL
            AND (SELECT true FROM stated_details WHERE enrolment_id = id AND speaker <> 'hand' LIMIT 1)
                IS NULL
    """
    going = {"ids": list(db.scalars(text(statement), {"ids": list(enrolment_ids)}))}
    # Jobs first, as a worker locks them first.
    db.execute(text("DELETE FROM jobs WHERE enrolment_id = ANY(CAST(:ids AS bigint[]))"), going)
    statement = """
        WITH gone AS (
            DELETE FROM enrolments WHERE id = ANY(CAST(:ids AS bigint[])) RETURNING course_id, person_id
        ), revoked AS (
            DELETE FROM page_links WHERE (course_id, person_id) IN (SELECT * FROM gone)
        )
        SELECT person_id FROM gone
    """
    delete_unknown_people(db, db.scalars(text(statement), going).all())


def delete_unknown_people(db: Connection, person_ids: Collection[int]) -> None:
    statement = """
        DELETE FROM people WHERE id = ANY(CAST(:ids AS bigint[])) AND opted_out_at IS NULL
            AND NOT EXISTS (SELECT FROM enrolments WHERE person_id = people.id)
            AND NOT EXISTS (SELECT FROM aliases WHERE person_id = people.id)
    """
    db.execute(text(statement), {"ids": list(person_ids)})


def list_enrolment_ids(db: Connection, course_id: int) -> list[int]:
    return list(db.scalars(text("SELECT id FROM enrolments WHERE course_id = :id"), {"id": course_id}))
