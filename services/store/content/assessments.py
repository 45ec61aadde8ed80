"""A course's assessments. Their details are derived from what the LMS, teachers and files have said."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, text, update

from services.core.changes import CourseChange, Effect
from services.core.readings import Assessment
from services.core.written_times import lacks_zone, read_time, write_time
from services.store import stated_details
from services.store.bulk import insert_rows
from services.store.stated_details import HAND, LMS, Speaker, StatedDetail, Words
from services.store.tables.content import assessments

CourseAndKey = tuple[int, str]
Said = dict[CourseAndKey, list[StatedDetail]]  # the oldest first

DETAILS = ("name", "url", "due_at", "opens_at", "closes_at", "attempts", "visible")
_TIMES = ("due_at", "opens_at", "closes_at")
# Events repeat these all the time, so what a person gives must outlast later events too.
_KEPT_FROM_PEOPLE = ("name", "url", "due_at")
# Two details that are no column: that it exists, and that it is visible unless known to be hidden.
_EXISTS, _SHOWN = "exists", "shown"
_ASKED = "unnest(CAST(:courses AS bigint[]), CAST(:keys AS text[])) AS asked (course, asked_key)"
_HAS_NO_SCORES = """NOT EXISTS (
    SELECT FROM scores JOIN enrolments e ON e.id = enrolment_id
    WHERE e.course_id = :course AND assessment_id = assessments.id)"""


def load_assessments(db: Connection, course_id: int) -> dict[str, Assessment]:
    rows = select(assessments.c.key, *assessments.c[DETAILS]).filter_by(course_id=course_id)
    return {row.key: Assessment(*row) for row in db.execute(rows)}


def load_ids(db: Connection, course_id: int) -> dict[str, int]:
    rows = select(assessments.c.key, assessments.c.id).filter_by(course_id=course_id)
    return {row.key: row.id for row in db.execute(rows)}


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
    statement = f"""
        DELETE FROM assessments WHERE course_id = :course AND key = :key AND {_HAS_NO_SCORES}
            AND NOT EXISTS (SELECT FROM quiz_questions WHERE course_id = :course AND quiz = :key)
    """
    if deleted := bool(db.execute(text(statement), {"course": course_id, "key": key}).rowcount):
        stated_details.forget_details(db, course_id, "assessment", key)
    return deleted


def delete_unmentioned(db: Connection, course_id: int, keys: Collection[str]) -> set[CourseChange]:
    """Delete those of these assessments that nobody speaks of any more, and that no teacher has filled."""
    statement = f"""
        DELETE FROM assessments WHERE course_id = :course AND key = ANY(:keys) AND {_HAS_NO_SCORES}
            AND NOT EXISTS (SELECT FROM stated_details
                WHERE (course_id, subject, key) = (:course, 'assessment', assessments.key))
            AND NOT EXISTS (SELECT FROM quiz_questions
                WHERE course_id = :course AND quiz = assessments.key AND 'teacher' = ANY(placed_by))
        RETURNING key
    """
    deleted = db.scalars(text(statement), {"course": course_id, "keys": list(keys)})
    return {CourseChange(course_id, Effect.ASSESSMENT, key) for key in deleted}


def describe_assessments(
    db: Connection,
    described: Iterable[tuple[int, datetime | None, Assessment]],
    person: Speaker = HAND,
    *,
    shown: bool = False,
) -> set[CourseChange]:
    """Store what is said of assessments, and return a change for each one whose terms are now different.

    Each comes with its course and its event's time, or None if `person` says it.
    With `shown`, they are visible unless known to be hidden.
    """
    latest: dict[tuple[int, Assessment], datetime | None] = {}
    for course_id, time, assessment in described:  # a batch of answers says the same many times
        earlier = latest.get((course_id, assessment))
        latest[course_id, assessment] = max(time, earlier) if time and earlier else time
    rows = _lock(db, ensure_assessments(db, {(course_id, each.assessment) for course_id, each in latest}))
    said, new = _load_said(db, rows), []
    for (course_id, assessment), time in latest.items():
        own = said[course_id, assessment.assessment]
        words = stated_details.latest_words(own)
        for detail, value in [*_values(assessment), *([(_SHOWN, True)] if shown else [])]:
            word = StatedDetail(
                course_id,
                "assessment",
                assessment.assessment,
                detail,
                value,
                LMS if time else person,
                time or datetime.now(UTC),
            )
            if heard := _hear(word, words.get(detail, Words()).lms):
                own.append(heard)
                new.append(heard)
    stated_details.save_details(db, new)
    return _derive(db, rows, said)


def derive_assessments(db: Connection, course_id: int) -> set[CourseChange]:
    """Work out a course's assessments again, after an import has gone or the time zone has changed."""
    rows = _lock(db, {(course_id, key): found for key, found in load_ids(db, course_id).items()})
    return _derive(db, rows, _load_said(db, rows))


def _values(assessment: Assessment) -> Iterator[tuple[str, Any]]:
    yield _EXISTS, True
    for detail in DETAILS:
        value = getattr(assessment, detail)
        if value is not None or detail in assessment.blanks:
            yield detail, write_time(value) if detail in _TIMES else value


def _hear(word: StatedDetail, from_lms: StatedDetail | None) -> StatedDetail | None:
    """Return a word as it is to be stored, or None if it is an event's and is no news."""
    if from_lms is None:
        return word
    if word.speaker == HAND:  # the teacher saw the LMS's word, even one that is dated ahead
        return word._replace(stated_at=max(word.stated_at, from_lms.stated_at))
    if word.speaker != LMS:
        return word
    # The value breaks a tie.
    is_later = (word.stated_at, str(word.value)) > (from_lms.stated_at, str(from_lms.value))
    return word if is_later and word.detail != _EXISTS else None


def _in_force(words: Words) -> StatedDetail | None:
    """Choose the word that stands. A teacher's outranks any file's, and the LMS's outranks an earlier one."""
    if not (personal := words.hand or words.file):
        return words.lms
    is_kept = personal.detail in _KEPT_FROM_PEOPLE and personal.value is not None
    return words.lms if words.lms and words.lms.stated_at > personal.stated_at and not is_kept else personal


def _columns(said: Iterable[StatedDetail], zone: str) -> dict[str, Any]:
    standing = {
        detail: word
        for detail, words in stated_details.latest_words(said).items()
        if (word := _in_force(words)) and word.value is not None
    }
    values: dict[str, Any] = {
        detail: standing[detail].value if detail in standing else None for detail in DETAILS
    }
    if values["visible"] is None and _SHOWN in standing:
        values["visible"] = True
    due = standing.get("due_at")
    return {
        **values,
        **{detail: values[detail] and read_time(values[detail], zone) for detail in _TIMES},
        "due_stated_at": due.stated_at if due and due.speaker == LMS else None,
        "local_time": lacks_zone(values["due_at"]),
    }


def _derive(db: Connection, rows: Mapping[CourseAndKey, Row], said: Said) -> set[CourseChange]:
    changes, updates = set(), []
    for (course_id, key), row in rows.items():
        columns = _columns(said[course_id, key], row.timezone)
        if any(value != getattr(row, name) for name, value in columns.items()):
            updates.append({"row_id": row.id, **columns})
        before = Assessment(key, *(getattr(row, detail) for detail in DETAILS))
        if before.terms != Assessment(key, *(columns[detail] for detail in DETAILS)).terms:
            changes.add(CourseChange(course_id, Effect.ASSESSMENT, key))
    if updates:
        db.execute(update(assessments).where(assessments.c.id == bindparam("row_id")), updates)
    return changes


def _lock(db: Connection, ids: Mapping[CourseAndKey, int]) -> dict[CourseAndKey, Row]:
    if not ids:
        return {}
    statement = """
        SELECT *, (SELECT timezone FROM courses WHERE courses.id = course_id)
        FROM assessments WHERE id = ANY(CAST(:ids AS bigint[])) ORDER BY course_id, key FOR NO KEY UPDATE
    """
    return {(row.course_id, row.key): row for row in db.execute(text(statement), {"ids": list(ids.values())})}


def _load_said(db: Connection, keys: Collection[CourseAndKey]) -> Said:
    keys_of: dict[int, list[str]] = defaultdict(list)
    for course_id, key in keys:
        keys_of[course_id].append(key)
    said: Said = defaultdict(list)
    for course_id, own in keys_of.items():
        for each in stated_details.load_details(db, course_id, "assessment", own):
            said[course_id, each.key].append(each)
    return said


def _asked(keys: Collection[CourseAndKey]) -> dict[str, list[Any]]:
    return {"courses": [course_id for course_id, _ in keys], "keys": [key for _, key in keys]}
