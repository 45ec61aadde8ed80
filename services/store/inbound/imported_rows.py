"""The answers, activity and scores that each import brought, as its file wrote them."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import Connection, text

from services.core.written_times import moment_of, read_time
from services.store.bulk import copy_rows

FactKind = Literal["answers", "activity", "scores"]


class StudentRows(NamedTuple):
    """One import's rows of one kind for one student.

    A row starts with its written time and its question, type or assessment. Its other fields are columns of
    the kind's table.
    """

    import_id: int
    kind: FactKind
    student: str
    enrolment_id: int
    fields: Sequence[str]
    rows: Sequence[Sequence[Any]]


def save_rows(db: Connection, saved: Iterable[StudentRows], zone: str) -> None:
    columns = "import_id, kind, student, enrolment_id, fields, rows, oldest_response_at"
    rows = (
        (*each[:4], list(each.fields), orjson.dumps(each.rows).decode(), _oldest_response(each, zone))
        for each in saved
    )
    copy_rows(db, "imported_rows", columns, rows)


def _oldest_response(each: StudentRows, zone: str) -> datetime | None:
    if "response" not in each.fields:
        return None
    place = each.fields.index("response")
    return min((moment_of(row[0], zone) for row in each.rows if row[place] is not None), default=None)


def replace_rows(db: Connection, saved: Sequence[StudentRows], zone: str) -> None:
    statement = "DELETE FROM imported_rows WHERE (import_id, kind, student) = (:import_id, :kind, :student)"
    if saved:
        db.execute(text(statement), [each._asdict() for each in saved])
        save_rows(db, saved, zone)


def load_rows(
    db: Connection, kind: FactKind, enrolment_ids: Collection[int], *, from_first_release: bool = False
) -> list[StudentRows]:
    """Load what the surviving imports say of these students, the oldest import first."""
    undated = "AND import_id IN (SELECT id FROM imports WHERE imported_at IS NULL)"
    statement = f"""
        SELECT import_id, kind, student, enrolment_id, fields, rows FROM imported_rows
        WHERE enrolment_id = ANY(CAST(:ids AS bigint[])) AND kind = :kind
            {undated if from_first_release else ""}
        ORDER BY import_id, student
    """
    return [
        StudentRows._make((*head, [(datetime.fromisoformat(time), *rest) for time, *rest in rows]))
        for *head, rows in db.execute(text(statement), {"ids": list(enrolment_ids), "kind": kind})
    ]


def delete_rows(db: Connection, import_id: int) -> dict[FactKind, set[int]]:
    """Delete an import's rows, and return the enrolments that it had rows for, by kind."""
    statement = """
        WITH gone AS (DELETE FROM imported_rows WHERE import_id = :id RETURNING kind, enrolment_id)
        SELECT kind, array_agg(enrolment_id) FROM gone GROUP BY kind
    """
    return {kind: set(ids) for kind, ids in db.execute(text(statement), {"id": import_id})}


def list_questions(db: Connection, import_id: int) -> set[str]:
    statement = """
        SELECT DISTINCT answer ->> 1 FROM imported_rows, json_array_elements(rows) AS answer
        WHERE import_id = :id AND kind = 'answers'
    """
    return set(db.scalars(text(statement), {"id": import_id}))


def students_with_rows(db: Connection, course_id: int) -> set[int]:
    statement = """
        SELECT enrolment_id FROM imported_rows JOIN imports ON id = import_id WHERE course_id = :course
    """
    return set(db.scalars(text(statement), {"course": course_id}))


def expire_responses(db: Connection, age: timedelta) -> None:
    """Forget the responses of old answers, so that no undo brings them back."""
    statement = """
        SELECT import_id, student, fields, imported_rows.rows, timezone, now() - :age AS cutoff
        FROM imported_rows JOIN imports ON imports.id = import_id JOIN courses ON courses.id = course_id
        WHERE oldest_response_at < now() - :age LIMIT 200 FOR NO KEY UPDATE OF imported_rows
    """
    saving = """
        UPDATE imported_rows SET rows = CAST(:rows AS json), oldest_response_at = :oldest
        WHERE (import_id, kind, student) = (:id, 'answers', :student)
    """
    while found := db.execute(text(statement), {"age": age}).all():
        updates = []
        for import_id, student, fields, rows, zone, cutoff in found:
            place, kept = fields.index("response"), []
            for row in rows:
                if (moment := read_time(row[0], zone)) < cutoff:
                    row[place] = None
                elif row[place] is not None:
                    kept.append(moment)
            oldest, written = min(kept, default=None), orjson.dumps(rows).decode()
            updates.append({"id": import_id, "student": student, "rows": written, "oldest": oldest})
        db.execute(text(saving), updates)
