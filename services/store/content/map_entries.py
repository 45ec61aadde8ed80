"""What people, files, the LMS and suggestions have said of a course's concepts, links and questions."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, delete, func, select, text, update

from services.core.concept_map import MapEntry, Origin, StoredEntry, Subject
from services.store.bulk import insert_rows
from services.store.tables.concept_map import map_entries

_entries = map_entries.c
# The details of questions concern one course, and `questions.apply_entries` reads those in the database.
_SHAPING_THE_MAP = [subject for subject in Subject if not subject.startswith("question")] + [
    Subject.QUESTION_CONCEPTS
]


def add_entries(
    db: Connection, course_id: int, origin: Origin, entries: Iterable[MapEntry], import_id: int | None = None
) -> None:
    """Store entries. Those of no import replace the same origin's earlier ones."""
    latest = {(entry.subject, entry.key, entry.target): entry for entry in entries}
    if import_id is None:
        remove_entries(db, [course_id], origin, latest.values())
    rows = ((course_id, origin, import_id, *thing, json.dumps(each.value)) for thing, each in latest.items())
    insert_rows(db, map_entries, "course_id, origin, import_id, subject, key, target, value", rows, "")


def remove_entries(
    db: Connection, course_ids: Collection[int], origin: Origin, entries: Collection[MapEntry]
) -> int:
    """Take back what an origin said of these things outside any import, and count the entries."""
    if not entries:
        return 0
    statement = """
        DELETE FROM map_entries
        WHERE course_id = ANY(CAST(:courses AS bigint[])) AND origin = :origin AND import_id IS NULL
            AND (subject, key, target) IN (SELECT * FROM
                unnest(CAST(:subjects AS text[]), CAST(:keys AS text[]), CAST(:targets AS text[])))
    """
    values = {
        "courses": list(course_ids),
        "origin": origin,
        "subjects": [entry.subject for entry in entries],
        "keys": [entry.key for entry in entries],
        "targets": [entry.target for entry in entries],
    }
    return db.execute(text(statement), values).rowcount


def remove_import(db: Connection, import_id: int) -> None:
    db.execute(delete(map_entries).filter_by(import_id=import_id))


def load_entries(db: Connection, course_ids: Collection[int]) -> list[StoredEntry]:
    """Load the latest that each origin has said in these courses, less the details of questions."""
    statement = """
        SELECT DISTINCT ON (course_id, subject, key, target, origin)
            subject, key, value, target, course_id, origin, id,
            min(id) OVER (PARTITION BY course_id, subject, key, target, origin), yielded
        FROM map_entries WHERE course_id = ANY(CAST(:courses AS bigint[])) AND subject = ANY(:subjects)
        ORDER BY course_id, subject, key, target, origin, id DESC
    """
    rows = db.execute(text(statement), {"courses": list(course_ids), "subjects": _SHAPING_THE_MAP})
    return [
        StoredEntry(Subject(subject), key, value, target, course_id, Origin(origin), *order)
        for subject, key, value, target, course_id, origin, *order in rows
    ]


def load_values(db: Connection, course_id: int, origin: Origin, subject: Subject) -> dict[str, Any]:
    """Load the latest that one origin has said on a subject, by key."""
    said = select(_entries.key, _entries.value).filter_by(course_id=course_id, origin=origin, subject=subject)
    return dict(db.execute(said.order_by(_entries.id)).all())


def list_imported(db: Connection, import_id: int) -> list[MapEntry]:
    said = select(*_entries["subject", "key", "value", "target"]).filter_by(import_id=import_id)
    return [MapEntry(Subject(subject), *rest) for subject, *rest in db.execute(said.order_by(_entries.id))]


def give_way(db: Connection, course_ids: Collection[int], *, to: Collection[int]) -> None:
    """Put all that has been said in some courses behind all that has been said in others."""
    behind = select(func.coalesce(func.max(_entries.yielded), 0) + 1).where(_entries.course_id.in_(to))
    yielding = update(map_entries).where(_entries.course_id.in_(course_ids))
    db.execute(yielding.values(yielded=_entries.yielded + db.scalar(behind)))


def move_to_questions(db: Connection, course_id: int, question_of: Mapping[str, str]) -> None:
    """Give questions the concepts and addresses of their versions, which come oldest first."""
    versions = """
        unnest(CAST(:versions AS text[]), CAST(:questions AS text[]))
        WITH ORDINALITY AS known (version, question, place)
    """
    values = {"course": course_id, "versions": list(question_of), "questions": list(question_of.values())}
    statement = f"""
        DELETE FROM map_entries WHERE id IN (
            SELECT id FROM (
                SELECT id, subject, origin, row_number() OVER (
                    PARTITION BY question, subject, origin, import_id ORDER BY place DESC) AS age
                FROM map_entries JOIN {versions} ON key = version
                WHERE course_id = :course AND starts_with(subject, '{Subject.QUESTION}')
            ) AS said
            WHERE age > 1 OR origin = '{Origin.SUGGESTION}'
                OR subject NOT IN ('{Subject.QUESTION_CONCEPTS}', '{Subject.QUESTION_URL}'))
    """
    db.execute(text(statement), values)
    statement = f"""
        UPDATE map_entries SET key = question FROM {versions}
        WHERE course_id = :course AND starts_with(subject, '{Subject.QUESTION}') AND key = version
    """
    db.execute(text(statement), values)
