"""What teachers' launches said of each course, and when its roster was last fetched."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from services.core.lti import Launch
from services.store.tables.lti import lti_courses
from services.store.tables.people import page_links


def save_course_launch(db: Connection, course_id: int, platform_id: int, launch: Launch) -> None:
    values = {"platform_id": platform_id, "link_id": launch.link_id, "roster_url": launch.roster_url}
    new = insert(lti_courses).values(course_id=course_id, **values)
    db.execute(
        new.on_conflict_do_update(index_elements=["course_id"], set_=values | {"launched_at": func.now()})
    )


def find_course_launch(db: Connection, course_id: int) -> Row | None:
    return db.execute(select(lti_courses).where(lti_courses.c.course_id == course_id)).first()


def record_roster(db: Connection, course_id: int, error: str | None) -> None:
    tried = update(lti_courses).where(lti_courses.c.course_id == course_id)
    db.execute(tried.values(roster_tried_at=func.now(), roster_error=error))


def stale_rosters(
    db: Connection, *, age: timedelta, age_if_failed: timedelta, age_if_open: timedelta, idle: timedelta
) -> Sequence[Row]:
    """List courses still in use whose roster is old: sooner if it failed or a teacher is inside."""
    inside = exists().where(
        page_links.c.course_id == lti_courses.c.course_id,
        page_links.c.role == "teacher",
        page_links.c.person_id.is_not(None),
        page_links.c.expires_at > func.now(),
    )
    failed = lti_courses.c.roster_error.is_not(None)
    stale = (
        _tried_before(age)
        | (failed & _tried_before(age_if_failed))
        | (inside & ~failed & _tried_before(age_if_open))
    )
    return _rosters(db, stale, lti_courses.c.launched_at > func.now() - idle)


def roster_if_stale(db: Connection, course_id: int, age: timedelta) -> Sequence[Row]:
    return _rosters(db, lti_courses.c.course_id == course_id, _tried_before(age))


def _tried_before(age: timedelta) -> ColumnElement[bool]:
    return lti_courses.c.roster_tried_at.is_(None) | (lti_courses.c.roster_tried_at < func.now() - age)


def _rosters(db: Connection, *conditions: ColumnElement[bool]) -> Sequence[Row]:
    found = select(*lti_courses.c["course_id", "roster_tried_at"]).where(
        lti_courses.c.roster_url.is_not(None)
    )
    return db.execute(found.where(*conditions).order_by(lti_courses.c.course_id)).all()
