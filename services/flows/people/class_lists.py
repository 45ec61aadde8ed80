"""Storing a list of a course's people, from a launch or the LMS's roster."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from services.core.records import REWRITE, Course
from services.core.uploads import Member
from services.store.people import rosters
from services.store.stated_details import LMS
from services.store.students import replanning


def save_roster(
    db: Connection, course: Course, members: Sequence[Member], columns: Collection[str] = ("role",)
) -> dict[str, int]:
    """Store the members, queue those whose plans that changes, and return each one's enrolment."""
    saved = rosters.store_roster(db, course, members, columns, LMS)
    replanning.replan_students(db, saved.changed, REWRITE)
    return saved.enrolment_of
