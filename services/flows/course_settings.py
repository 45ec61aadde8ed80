"""Changing a course's settings: how its plans are made, and its language."""

from typing import Any

from sqlalchemy import Connection

from services.core.advice import PlanState
from services.core.changes import changes_to_everyone
from services.core.errors import InputError
from services.core.language import _, list_languages, match_language
from services.core.records import REFRESH, Course, Source
from services.core.thresholds import COURSE_LIMITS, check_threshold
from services.flows.transaction import transaction
from services.store import courses, sources
from services.store.database import snapshot
from services.store.learning import own_plans
from services.store.students import plans, replanning

FOLLOW_THE_LMS = "auto"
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
        if changes.get("self_service") is False:
            _withdraw_unsent(db, course.id)
        if changes:
            courses.update_course(db, course.id, **changes)
        if changes.keys() & _BEHIND_STUDY_PLANS:
            replanning.record_changes(db, changes_to_everyone([course.id]))
        return courses.course_by_id(db, course.id)


def read_language(code: str) -> str | None:
    """Check a person's choice of language. None means that the course follows the LMS."""
    if code == FOLLOW_THE_LMS:
        return None
    if language := match_language(code):
        return language
    choices = ", ".join([*list_languages(), FOLLOW_THE_LMS])
    raise InputError(
        _("There is no language %(code)s. Choose from: %(choices)s.", code=repr(code[:40]), choices=choices)
    )


def set_language(course: Course, language: str | None) -> Course:
    with transaction() as db:
        courses.update_course(db, course.id, chosen_language=language)
        return courses.course_by_id(db, course.id)


def _withdraw_unsent(db: Connection, course_id: int) -> None:
    """Take back the plans that students took themselves. Fresh ones then wait for the teacher."""
    students = set(own_plans.list_taken(db, course_id).values())
    replanning.replan_students(db, students, REFRESH)  # first, as a worker also locks the job first
    plans.close_plans(db, dict.fromkeys(own_plans.list_taken(db, course_id), PlanState.WITHDRAWN))
