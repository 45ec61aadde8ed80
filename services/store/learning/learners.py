"""The student behind a page, and whether anything on it has changed."""

from dataclasses import dataclass

from sqlalchemy import Connection, text

from services.core.records import Course
from services.store.people.enrolments import present_students
from services.store.pilot.waiting import IS_WAITING
from services.store.tables.people import enrolments, people


@dataclass(frozen=True)
class Learner:
    enrolment_id: int
    person_id: int
    opted_out: bool
    is_waiting: bool  # in a pilot


def find_learner(db: Connection, course_id: int, person_id: int | None) -> Learner | None:
    """Find a person among the course's present students."""
    columns = enrolments.c.id, people.c.id, people.c.opted_out_at.is_not(None), IS_WAITING
    row = db.execute(
        present_students(course_id).with_only_columns(*columns).where(people.c.id == person_id)
    ).first()
    return Learner(*row) if row else None


def page_version(db: Connection, course: Course, learner: Learner | None) -> str:
    """Hash what a student's page is made from, cheaply. An unsent plan counts only with self-service."""
    statement = """
        SELECT md5(CAST(ROW(
            CAST(:opted_out AS boolean), CAST(:waiting AS boolean),
            ARRAY(
                SELECT ROW(id, state, sent_at, reviewed, progress, set_aside_until > now()) FROM plans
                WHERE enrolment_id = :student AND (sent_at IS NOT NULL OR :self_service) ORDER BY id),
            ARRAY(SELECT id FROM notes WHERE enrolment_id = :student ORDER BY id),
            ARRAY(SELECT ROW(id, dealt_with_at) FROM replies WHERE enrolment_id = :student ORDER BY id)
        ) AS text))
    """
    if learner is None:
        return ""
    values = {"student": learner.enrolment_id, "opted_out": learner.opted_out, "waiting": learner.is_waiting}
    return db.scalar(text(statement), values | {"self_service": course.self_service})
