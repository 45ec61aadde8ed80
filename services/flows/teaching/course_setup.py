"""The settings that teachers choose for their own course. Edits are stored the way imports are."""

from collections.abc import Collection
from datetime import date
from typing import Any

from sqlalchemy import Connection

from services.core.advice import THRESHOLD_CHOICES
from services.core.errors import InputError, NotFoundError
from services.core.records import Course, SourceKind, Visitor
from services.core.uploads import CourseRow, Member, Upload, fault_in_dates
from services.core.weekly import ANSWERING, NAVIGATION, Coursework
from services.flows import course_settings
from services.flows.cohorts import weekly_results, weekly_schedule
from services.flows.inbound.uploads import apply_upload
from services.flows.lti import rosters
from services.flows.transaction import transaction
from services.store import courses
from services.store.content import curricula
from services.store.database import snapshot
from services.store.lti import members
from services.store.teaching import classroom


def course_page(visitor: Visitor) -> dict[str, Any]:
    course = visitor.course
    with snapshot() as db:
        counts = classroom.plan_counts(db, course.id)
        levers = {*classroom.activity_types(db, course.id), *_asked_for(db, course), *course.locked_levers}
        return {
            "previews": [
                (threshold, sum(own[n] for own in counts), sum(own[n] > 0 for own in counts))
                for n, threshold in enumerate(THRESHOLD_CHOICES)
            ],
            "levers": sorted(levers - NAVIGATION | {ANSWERING, *(work.value for work in Coursework)}),
            "linked_runs": len(courses.courses_of_curriculum(db, course.curriculum_id)) - 1,
            "roster_problem": rosters.roster_problem(db, course),
            "linkable": _linkable(db, visitor),
            "staff": classroom.not_students(db, course.id),
        }


def save_dates(course: Course, start: date, end: date, timezone: str) -> None:
    if fault := fault_in_dates(start, end):
        raise InputError(f"Check the dates: {fault}.")
    apply_edit(course, course=CourseRow(start, end, None, None, timezone))
    review_again(course)


def save_levers(course: Course, locked: Collection[str]) -> None:
    course_settings.configure(course, locked_levers=sorted(locked))
    review_again(course)


def set_role(course: Course, enrolment_id: int, *, student: bool) -> None:
    """Moodle's events carry no roles, so its staff count as students until someone says otherwise."""
    with snapshot() as db:
        people = classroom.not_students(db, course.id) if student else classroom.list_students(db, course.id)
        if not (key := next((each.shown_key for each in people if each.id == enrolment_id), None)):
            raise NotFoundError("This course has no such person.")
        listed = any(each.listed for each in members.course_members(db, course.id, key).values())
    # Moodle's rosters call some staff learners. Any other's would undo the change when it is next fetched.
    if listed and course_settings.source_of(course).kind is not SourceKind.MOODLE:
        raise InputError("The LMS's class list gives this person's role, so change it in the LMS.")
    member = Member(key, role="student" if student else "other")
    apply_edit(course, roster=[member], roster_columns=["role"], by_teacher=True)
    review_again(course)


def link_run(visitor: Visitor, other_id: int) -> None:
    """Join the curriculum of another course of the same teacher."""
    course = visitor.course
    with transaction() as db:
        other = next((each for each in _linkable(db, visitor) if each.id == other_id), None)
        if other is None:
            raise NotFoundError("You can link only a course that you also teach.")
        if not course.starts_on or not course.ends_on:
            raise InputError("Set this course's dates first.")
        key = (
            curricula.get_curriculum(db, other.curriculum_id, lock=True).key or f"runs of course {other.key}"
        )
        curricula.update_curriculum(db, other.curriculum_id, key=key)
    apply_edit(course, course=CourseRow(course.starts_on, course.ends_on, None, key, None))
    review_again(course)


def apply_edit(of: Course, **contents: Any) -> None:
    apply_upload(of.source_id, of.key, Upload(rows=0, **contents))


def review_again(course: Course) -> None:
    with transaction() as db:
        weekly_schedule.schedule_course(db, courses.course_by_id(db, course.id))


def _asked_for(db: Connection, course: Course) -> set[str]:
    """The levers of the weekly plans now in use."""
    if not (review := weekly_results.latest_review(db, course)):
        return set()
    plans = [risk.plan for risk in review.risks]
    plans += [plan for group in review.groups for plan in (group.plan, group.first_step)]
    return {lever for plan in plans if plan for lever in plan.minimums}


def _linkable(db: Connection, visitor: Visitor) -> list[Course]:
    """An operator's link opens one course alone, so it shows no others."""
    taught = classroom.taught_by(db, visitor.person_id) if visitor.person_id else []
    return [other for other in taught if other.curriculum_id != visitor.course.curriculum_id]
