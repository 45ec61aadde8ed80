"""Changing how a course's plans are made."""

from typing import Any

from services.core.changes import changes_to_everyone
from services.core.records import Course, Source
from services.core.thresholds import COURSE_LIMITS, check_threshold
from services.flows.transaction import transaction
from services.store import courses, sources
from services.store.database import snapshot
from services.store.students import replanning

_BEHIND_STUDY_PLANS = {"threshold", "solver"}


def get_course(source: str, key: str) -> Course:
    with snapshot() as db:
        return courses.get_course(db, source, key)


def source_of(course: Course) -> Source:
    with snapshot() as db:
        return next(source for source in sources.list_sources(db) if source.id == course.source_id)


def configure(course: Course, **values: Any) -> Course:
    """Set the values that are not None, and redo the plans that depend on them."""
    changes = {name: value for name, value in values.items() if value not in (None, getattr(course, name))}
    check_threshold(changes.get("threshold", course.threshold), COURSE_LIMITS)
    with transaction() as db:
        if changes:
            courses.update_course(db, course.id, **changes)
        if changes.keys() & _BEHIND_STUDY_PLANS:
            replanning.record_changes(db, changes_to_everyone([course.id]))
        return courses.course_by_id(db, course.id)
