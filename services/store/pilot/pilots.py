"""Each course's pilot, and the results that were last counted for it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, text, update

from services.core.pilots import LookResult, Pilot
from services.core.records import Course
from services.store.courses import list_courses
from services.store.tables.courses import courses
from services.store.tables.pilot import pilots

_PILOTS = select(*pilots.c[*(field.name for field in fields(Pilot))])
_RESULTS = TypeAdapter(list[LookResult])


@dataclass(frozen=True)
class CountedResults:
    results: Sequence[LookResult]
    counted_at: datetime | None


def lock_pilot(db: Connection, course_id: int) -> None:
    """Take a course's starts, stops and draws one at a time."""
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": f"pilot of {course_id}"})


def find_pilot(db: Connection, course_id: int, *, even_void: bool = False) -> Pilot | None:
    row = db.execute(_PILOTS.filter_by(course_id=course_id)).first()
    pilot = Pilot(*row) if row else None
    return pilot if pilot and (even_void or not pilot.is_void) else None


def replace_pilot(db: Connection, course_id: int, share: float, seed: int, ends_at: datetime) -> None:
    db.execute(delete(pilots).filter_by(course_id=course_id))
    terms = {"course_id": course_id, "share": share, "seed": seed, "ends_at": ends_at}
    db.execute(insert(pilots).values(**terms, released=False, results=[]))


def mark_stopped(db: Connection, course_id: int) -> None:
    db.execute(update(pilots).filter_by(course_id=course_id).values(stopped_at=func.now()))


def mark_released(db: Connection, course_id: int) -> bool:
    """Record that the plans which waited are announced. False if they were already."""
    marking = update(pilots).filter_by(course_id=course_id, released=False).values(released=True)
    return bool(db.execute(marking).rowcount)


def list_unreleased(db: Connection) -> list[Course]:
    return _courses_where(db, ~pilots.c.released)


def list_piloted(db: Connection, source_id: int) -> list[Course]:
    return _courses_where(db, courses.c.source_id == source_id)


def list_due_for_count(db: Connection, *, older_than: timedelta, ended_within: timedelta) -> list[Course]:
    """List the courses whose results are old, and which late records or final results may yet change."""
    is_old = func.coalesce(pilots.c.counted_at < func.now() - older_than, True)
    is_recent = func.greatest(pilots.c.ends_at, courses.c.ends_on) > func.now() - ended_within
    return _courses_where(db, is_old & is_recent)


def _courses_where(db: Connection, condition: ColumnElement[bool]) -> list[Course]:
    piloted = select(pilots.c.course_id).join(courses).where(condition).correlate(None)
    return list_courses(db, courses.c.id.in_(piloted))


def load_results(db: Connection, course_id: int) -> CountedResults:
    row = db.execute(select(*pilots.c["results", "counted_at"]).filter_by(course_id=course_id)).one()
    return CountedResults(_RESULTS.validate_python(row.results), row.counted_at)


def save_results(db: Connection, course_id: int, results: Sequence[LookResult]) -> None:
    stored = _RESULTS.dump_python(list(results), mode="json")
    db.execute(update(pilots).filter_by(course_id=course_id).values(results=stored, counted_at=func.now()))
