"""A course's assessments. Each detail holds the latest word on it, whatever order the words arrive in."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, text, update

from services.core.changes import CourseChange, Effect
from services.core.readings import Assessment
from services.core.uploads import is_local
from services.store.bulk import insert_rows
from services.store.tables.content import assessments

CourseAndKey = tuple[int, str]

LOCAL_FLAGS = {"due_at": "local_time", "opens_at": "opens_local", "closes_at": "closes_local"}
"""For each time, the column which says that it was written with no zone."""

_DETAILS = ("name", "url", "due_at", "opens_at", "closes_at", "attempts", "visible")
# Events repeat these all the time, so what a person gives must outlast later events too.
_KEPT_FROM_PEOPLE = ("name", "url", "due_at")
_NEVER, _FOREVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_ASKED = "unnest(CAST(:courses AS bigint[]), CAST(:keys AS text[])) AS asked (course, asked_key)"


@dataclass
class _Word:
    """What was last said of one detail."""

    value: Any
    time: datetime
    local: bool = False


def load_assessments(db: Connection, course_id: int) -> dict[str, Assessment]:
    rows = select(assessments.c.key, *assessments.c[_DETAILS]).filter_by(course_id=course_id)
    return {row.key: Assessment(*row) for row in db.execute(rows)}


def ensure_assessments(db: Connection, keys: Collection[CourseAndKey]) -> dict[CourseAndKey, int]:
    """Add the assessments that are new, and return the ids of all."""
    if not keys:
        return {}
    insert_rows(db, assessments, "course_id, key", keys, "ON CONFLICT DO NOTHING")
    statement = f"""
        SELECT course, asked_key, (SELECT id FROM assessments WHERE course_id = course AND key = asked_key)
        FROM {_ASKED}
    """
    return {(course_id, key): found for course_id, key, found in db.execute(text(statement), _asked(keys))}


def delete_if_unused(db: Connection, course_id: int, key: str) -> bool:
    """Delete an assessment that has no questions and no scores, and say whether it had none."""
    statement = """
        DELETE FROM assessments WHERE course_id = :course AND key = :key
            AND NOT EXISTS (SELECT FROM quiz_questions WHERE course_id = :course AND quiz = :key)
            AND NOT EXISTS (SELECT FROM scores JOIN enrolments e ON e.id = enrolment_id
                WHERE e.course_id = :course AND assessment_id = assessments.id)
    """
    return bool(db.execute(text(statement), {"course": course_id, "key": key}).rowcount)


def describe_assessments(
    db: Connection, described: Iterable[tuple[int, datetime | None, Assessment]]
) -> set[CourseChange]:
    """Store what is said of assessments, and return a change for each one whose terms are now different.

    Each comes with its course and its event's time, or None if a person says it, by import or in Set-up.
    """
    latest: dict[tuple[int, Assessment], datetime | None] = {}
    for course_id, time, assessment in described:  # a batch of answers says the same many times
        earlier = latest.get((course_id, assessment))
        latest[course_id, assessment] = max(time, earlier) if time and earlier else time
    rows = _lock(db, {(course_id, each.assessment) for course_id, each in latest})
    words = {key: _stored_words(row) for key, row in rows.items()}
    for (course_id, assessment), time in latest.items():
        _hear(words[course_id, assessment.assessment], assessment, time)

    changes, updates = set(), []
    for (course_id, key), row in rows.items():
        said = words[course_id, key]
        if said != _stored_words(row):
            updates.append({"row_id": row.id, **_columns(said)})
        before = Assessment(key, **{detail: getattr(row, detail) for detail in _DETAILS})
        if before.terms != Assessment(key, **{detail: said[detail].value for detail in _DETAILS}).terms:
            changes.add(CourseChange(course_id, Effect.ASSESSMENT, key))
    if updates:
        db.execute(update(assessments).where(assessments.c.id == bindparam("row_id")), updates)
    return changes


def _hear(words: dict[str, _Word], assessment: Assessment, event_time: datetime | None) -> None:
    for detail in _DETAILS:
        value, known = getattr(assessment, detail), words[detail]
        if value is None and detail not in assessment.blanks:
            continue
        local = isinstance(value, datetime) and is_local(value)
        value = value.astimezone(UTC) if isinstance(value, datetime) else value
        if event_time is None:
            kept = value is not None and detail in _KEPT_FROM_PEOPLE
            words[detail] = _Word(value, _FOREVER if kept else datetime.now(UTC), local)
        elif (event_time, str(value)) > (known.time, str(known.value)):  # the value breaks a tie
            words[detail] = _Word(value, event_time)


def _lock(db: Connection, keys: Collection[CourseAndKey]) -> dict[CourseAndKey, Row]:
    if not (ids := ensure_assessments(db, keys)):
        return {}
    statement = """
        SELECT * FROM assessments WHERE id = ANY(CAST(:ids AS bigint[]))
        ORDER BY course_id, key FOR NO KEY UPDATE
    """
    return {(row.course_id, row.key): row for row in db.execute(text(statement), {"ids": list(ids.values())})}


def _stored_words(row: Row) -> dict[str, _Word]:
    times = {detail: datetime.fromisoformat(time) for detail, time in row.stated_at.items()}
    times["due_at"] = row.due_stated_at or (_FOREVER if row.due_at else _NEVER)
    words = {detail: _Word(getattr(row, detail), times.get(detail, _NEVER)) for detail in _DETAILS}
    for detail, flag in LOCAL_FLAGS.items():
        word = words[detail]
        word.value, word.local = word.value and word.value.astimezone(UTC), getattr(row, flag)
    return words


def _columns(words: dict[str, _Word]) -> dict[str, Any]:
    times = {detail: word.time for detail, word in words.items() if word.time != _NEVER}
    due_stated_at = times.pop("due_at", None)
    return {
        **{detail: word.value for detail, word in words.items()},
        **{flag: words[detail].local for detail, flag in LOCAL_FLAGS.items()},
        "due_stated_at": None if due_stated_at == _FOREVER else due_stated_at,
        "stated_at": {detail: time.isoformat() for detail, time in times.items()},
    }


def _asked(keys: Collection[CourseAndKey]) -> dict[str, list[Any]]:
    return {"courses": [course_id for course_id, _ in keys], "keys": [key for _, key in keys]}
