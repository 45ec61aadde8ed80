"""What the job that suggests concepts needs to know beyond the map, and how it is queued."""

from collections.abc import Collection
from uuid import uuid4

from sqlalchemy import Connection, text

from services.core.changes import CourseChange, Effect
from services.core.concept_map import Origin, Subject
from services.core.records import WorkKind
from services.core.snapshots import SnapshotKind
from services.store.jobs import enqueue_course


def changes_to_wording(db: Connection, course_ids: Collection[int]) -> set[CourseChange]:
    """Mark those of these courses that have texts, pages or suggestions as needing their suggestions anew."""
    statement = f"""
        SELECT course FROM unnest(CAST(:courses AS bigint[])) AS course
        WHERE EXISTS (SELECT FROM questions WHERE course_id = course AND text IS NOT NULL)
            OR EXISTS (SELECT FROM snapshots WHERE course_id = course AND kind = '{SnapshotKind.COURSE}')
            OR EXISTS (SELECT FROM map_entries WHERE course_id = course AND origin = '{Origin.SUGGESTION}')
    """
    found = db.scalars(text(statement), {"courses": list(course_ids)})
    return {CourseChange(course_id, Effect.WORDING) for course_id in found}


def queue_suggesting(db: Connection, course_id: int) -> None:
    if changes_to_wording(db, [course_id]):
        enqueue_course(db, WorkKind.SUGGEST, course_id, {"request": uuid4()})  # never taken for the last one


def concepts_worked_on(db: Connection, course_id: int) -> set[str]:
    """Find the concepts that a teacher has named, linked, left out, or moved a suggested question from."""
    statement = f"""
        WITH said AS (SELECT * FROM map_entries WHERE course_id = :course)
        SELECT unnest(ARRAY[key, target]) FROM said
        WHERE origin IN ('{Origin.HAND}', '{Origin.FILE}') AND NOT starts_with(subject, '{Subject.QUESTION}')
        UNION SELECT jsonb_array_elements_text(suggested.value)
        FROM said suggested JOIN said by_hand USING (course_id, subject, key)
        WHERE subject = '{Subject.QUESTION_CONCEPTS}'
            AND suggested.origin = '{Origin.SUGGESTION}' AND by_hand.origin = '{Origin.HAND}'
        UNION SELECT concept FROM untaught_concepts WHERE course_id = :course
        UNION SELECT concept FROM dropped_steps JOIN enrolments ON id = enrolment_id
        WHERE course_id = :course
    """
    return set(db.scalars(text(statement), {"course": course_id}))


def concepts_ever_assigned(db: Connection, course_ids: Collection[int]) -> set[str]:
    """Find the concepts in the plans that these courses' students have, or once had."""
    statement = """
        SELECT DISTINCT jsonb_array_elements(advice -> 'steps') ->> 'concept'
        FROM plans JOIN enrolments e ON e.id = enrolment_id
        WHERE e.course_id = ANY(CAST(:courses AS bigint[])) AND assigned_at IS NOT NULL
    """
    return set(db.scalars(text(statement), {"courses": list(course_ids)}))
