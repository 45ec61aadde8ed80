"""A course's assessments."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, text

from services.core.readings import Assessment
from services.core.uploads import is_local
from services.store.bulk import insert_rows
from services.store.tables.content import assessments


def save_assessments(
    db: Connection, described: Iterable[tuple[int, datetime | None, Assessment]]
) -> dict[tuple[int, str], int]:
    """Store assessments, and return their ids by course and key.

    Each comes with its course and its event's time, or None if it was imported.
    An imported due date stands; otherwise the latest event's does.
    """
    rows: dict[tuple[int, str], dict[str, Any]] = defaultdict(
        lambda: dict.fromkeys(("name", "due", "stated_at"))
    )
    for course_id, time, assessment in sorted(
        described, key=lambda each: each[1].timestamp() if each[1] else 0
    ):
        row = rows[course_id, assessment.assessment]
        row["name"] = row["name"] or assessment.name
        if assessment.states_due:
            row |= {"due": assessment.due_at, "stated_at": time}
    if not rows:
        return {}
    imported = "({0}.due_at IS NOT NULL AND {0}.due_stated_at IS NULL)"
    newer = f"""({imported.format("excluded")} OR NOT {imported.format("assessments")}
        AND excluded.due_stated_at > coalesce(assessments.due_stated_at, '-infinity'))"""
    changes = ", ".join(
        f"{name} = CASE WHEN {newer} THEN excluded.{name} ELSE assessments.{name} END"
        for name in ("due_at", "due_stated_at", "local_time")
    )
    insert_rows(
        db,
        assessments,
        "course_id, key, name, due_at, due_stated_at, local_time",
        ((*key, *row.values(), is_local(row["due"])) for key, row in rows.items()),
        f"""ON CONFLICT (course_id, key) DO UPDATE
            SET name = coalesce(assessments.name, excluded.name), {changes}
            WHERE {newer} OR assessments.name IS NULL AND excluded.name IS NOT NULL""",
    )
    statement = """
        SELECT course, asked.key, (SELECT id FROM assessments WHERE course_id = course AND key = asked.key)
        FROM unnest(CAST(:courses AS bigint[]), CAST(:keys AS text[])) AS asked (course, key)
    """
    asked = {"courses": [course_id for course_id, _ in rows], "keys": [key for _, key in rows]}
    return {(course_id, key): found for course_id, key, found in db.execute(text(statement), asked)}
