"""Risk models, and the finished runs that they learn from."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select, text
from sqlalchemy.dialects.postgresql import insert

from services.core.records import Course
from services.core.weekly import ModelFacts
from services.store.courses import list_courses
from services.store.tables.cohorts import risk_models
from services.store.tables.courses import courses
from services.store.tables.inbound import standings
from services.store.tables.people import enrolments


def finished_runs(db: Connection, course: Course, before: date, cutoff: datetime) -> list[Course]:
    """List the source's courses that had ended and had a result by then, the latest first."""
    known = standings.c.event_id.is_(None) | (standings.c.occurred_at < cutoff)
    has_result = exists().where(
        enrolments.c.course_id == courses.c.id,
        standings.c.enrolment_id == enrolments.c.id,
        standings.c.result.is_not(None),
        known,
    )
    found = list_courses(
        db,
        courses.c.source_id == course.source_id,
        courses.c.starts_on.is_not(None),
        courses.c.ends_on < before,
        has_result,
    )
    return sorted(found, key=lambda run: (run.ends_on, run.key), reverse=True)


def count_evidence(db: Connection, course_id: int, cutoff: datetime) -> list[int]:
    """Count students, leavers and those with each kind of data, and sum up the results and the imports."""
    having = ", ".join(
        f"count((SELECT 1 FROM {facts} WHERE enrolment_id = e.id AND occurred_at < :cutoff LIMIT 1))"
        for facts in ("activity", "scores", "answers")
    )
    statement = f"""
        SELECT count(*), count(*) FILTER (WHERE left_at < :cutoff), {having},
            sum(hashtext(id || result)),
            (SELECT CAST(sum(id) AS bigint) FROM imports
             WHERE course_id = :course AND finished AND kind NOT IN ('concepts', 'links'))
        FROM enrolments e
        WHERE course_id = :course AND role = 'student' AND (joined_at IS NULL OR joined_at < :cutoff)
            AND (SELECT opted_out_at FROM people WHERE id = person_id) IS NULL
    """
    return list(db.execute(text(statement), {"course": course_id, "cutoff": cutoff}).one())


def find_model(db: Connection, source_id: int, fingerprint: str) -> Row[Any] | None:
    found = select(risk_models).where(
        risk_models.c.source_id == source_id, risk_models.c.fingerprint == fingerprint
    )
    return db.execute(found).first()


def model_facts(db: Connection, version: int) -> ModelFacts:
    found = select(risk_models.c.trained_at, risk_models.c.facts).where(risk_models.c.id == version)
    trained_at, facts = db.execute(found).one()
    return ModelFacts(version, trained_at, **facts | {"courses": tuple(facts["courses"])})


def save_model(
    db: Connection, source_id: int, fingerprint: str, pickled: bytes, signature: bytes, facts: dict[str, Any]
) -> int:
    content = {"pickled": pickled, "signature": signature, "facts": facts, "trained_at": func.now()}
    new = insert(risk_models).values(source_id=source_id, fingerprint=fingerprint, **content)
    saved = new.on_conflict_do_update(index_elements=["source_id", "fingerprint"], set_=content)
    return db.execute(saved.returning(risk_models.c.id)).scalar_one()
