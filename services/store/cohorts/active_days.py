"""When a course's students began, and when they were last seen."""

from datetime import date

from sqlalchemy import Connection, text

from services.core.records import Course


def last_active_day(db: Connection, course: Course) -> date | None:
    statement = """
        SELECT CAST(max(last_active_at) AT TIME ZONE :zone AS date)
        FROM enrolments WHERE course_id = :course AND role = 'student'
    """
    return db.scalar(text(statement), {"course": course.id, "zone": course.sql_timezone})


def day_when_started(db: Connection, course: Course, share: float) -> date | None:
    """Find the day by which a share of the students who have done anything had done their first thing."""
    statement = """
        SELECT CAST(percentile_disc(:share) WITHIN GROUP (ORDER BY least(
            (SELECT min(occurred_at) FROM activity WHERE enrolment_id = e.id),
            (SELECT min(occurred_at) FROM answers WHERE enrolment_id = e.id))) AT TIME ZONE :zone AS date)
        FROM enrolments e WHERE course_id = :course AND role = 'student'
    """
    return db.scalar(text(statement), {"course": course.id, "zone": course.sql_timezone, "share": share})
