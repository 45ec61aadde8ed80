"""The settings that teachers choose for their own course. Edits are stored the way imports are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import Connection

from services.core.advice import THRESHOLD_CHOICES
from services.core.errors import FieldError, InputError, NotFoundError
from services.core.language import ENGLISH, _, list_languages
from services.core.readings import YEARS
from services.core.records import Course, Visitor
from services.core.uploads import CourseRow, Member, Upload, fault_in_dates
from services.core.weekly import ANSWERING, NAVIGATION, Coursework
from services.flows import course_settings
from services.flows.cohorts import weekly_results, weekly_schedule
from services.flows.inbound.uploads import save_edit
from services.flows.lti import rosters
from services.flows.teaching.run_setup import Runs, load_runs
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store import courses
from services.store.database import snapshot
from services.store.lti import members
from services.store.teaching import classroom, student_lists
from services.store.teaching.student_lists import StudentFilter


@dataclass(frozen=True)
class ThresholdPreview:
    """How many plans a threshold would give now, and for how many students."""

    threshold: float
    plans: int
    students: int


@dataclass(frozen=True)
class CourseSetupPage:
    previews: Sequence[ThresholdPreview]
    levers: Sequence[str]  # what weekly plans could ask for, locked or not
    runs: Runs
    non_students: Sequence[classroom.NonStudent]
    roster_problem: str | None
    languages: Sequence[str]  # with a regional one, if an operator has chosen that


def load_course_setup_page(visitor: Visitor) -> CourseSetupPage:
    course = visitor.course
    with snapshot() as db:
        return CourseSetupPage(
            previews=_preview_thresholds(db, course),
            levers=_list_levers(db, course),
            runs=load_runs(db, visitor),
            non_students=classroom.list_non_students(db, course.id),
            roster_problem=rosters.roster_problem(db, course),
            languages=sorted({*list_languages(), course.chosen_language or ENGLISH}),
        )


def save_dates(course: Course, start: date, end: date, timezone: str) -> bool:
    """Store the course's dates and zone, and say whether that changed them."""
    if fault := fault_in_dates(start, end):
        field = "end" if start.year in YEARS else "start"
        raise FieldError({field: _("Check the dates: %(fault)s.", fault=fault)})
    if (start, end, timezone) == (course.starts_on, course.ends_on, course.timezone):
        return False
    apply_edit(course, course=CourseRow(start, end, None, None, timezone))
    review_again(course)
    return True


def save_levers(course: Course, locked: Collection[str]) -> None:
    course_settings.configure(course, locked_levers=sorted(locked))
    review_again(course)


def set_role(course: Course, enrolment_id: int, *, student: bool) -> None:
    """Count a person as a student, or stop counting them.

    Some LMSs' events carry no roles, so their staff count as students until someone says otherwise.
    """
    with snapshot() as db:
        if student:
            keys = {each.id: each.shown_key for each in classroom.list_non_students(db, course.id)}
        else:
            keys = {
                each.id: each.shown_key
                for each in student_lists.list_students(db, course, StudentFilter(ids=[enrolment_id]))
            }
        if not (key := keys.get(enrolment_id)):
            raise NotFoundError(_("This course has no such person."))
        listed = any(each.listed for each in members.course_members(db, course.id, key).values())
    # A roster whose roles are trusted would undo the change when it is next fetched.
    if listed and not vendor_of(course_settings.source_of(course).kind).roster_calls_staff_learners:
        raise InputError(_("The LMS's class list gives this person's role, so change it in the LMS."))
    member = Member(key, role="student" if student else "other")
    apply_edit(course, roster=[member], roster_columns=["role"])
    review_again(course)


def apply_edit(of: Course, **contents: Any) -> None:
    """Store an edit made by hand. `contents` are the fields of an upload that says the same."""
    save_edit(of, Upload(rows=0, **contents))


def review_again(course: Course) -> None:
    """Queue the course's weekly review, so that it follows a change."""
    with transaction() as db:
        weekly_schedule.schedule_course(db, courses.course_by_id(db, course.id))


def _preview_thresholds(db: Connection, course: Course) -> list[ThresholdPreview]:
    counts = classroom.count_plans_by_threshold(db, course.id)
    return [
        ThresholdPreview(
            threshold,
            plans=sum(own[place] * students for own, students in counts),
            students=sum(students for own, students in counts if own[place]),
        )
        for place, threshold in enumerate(THRESHOLD_CHOICES)
    ]


def _list_levers(db: Connection, course: Course) -> list[str]:
    """List what a teacher can lock: the course's kinds of activity, answering, and assessed work."""
    seen = {
        *classroom.sample_activity_types(db, course.id),
        *_levers_in_use(db, course),
        *course.locked_levers,
    }
    return sorted(
        seen - NAVIGATION | {ANSWERING, *(work.value for work in Coursework if work is not Coursework.RIGHT)}
    )


def _levers_in_use(db: Connection, course: Course) -> set[str]:
    """Collect the kinds of activity that the present weekly plans ask for."""
    if not (review := weekly_results.latest_review(db, course)):
        return set()
    plans = [risk.plan for risk in review.risks]
    plans += [plan for group in review.groups for plan in (group.plan, group.first_step)]
    return {lever for plan in plans if plan for lever in plan.minimums}
