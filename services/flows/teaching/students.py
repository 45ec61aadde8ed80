"""A course's students as a teacher sees them, those who most need help first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from services.core.advice import StudyPlan
from services.core.errors import NotFoundError
from services.core.language import _
from services.core.records import Course
from services.core.weekly import GroupResult, PersonalPlan, Review, StudentRisk, WeeklyPlan
from services.flows.cohorts import weekly_results
from services.flows.course_calendar import latest_day
from services.flows.students.study_plans import read_plans
from services.flows.teaching.current_reasons import with_current_absence
from services.store.teaching import student_lists
from services.store.teaching.student_lists import EVERYONE, StudentFilter, StudentOrder, StudentSummary


@dataclass(frozen=True)
class Student:
    id: int
    key: str
    shown_key: str  # the only id that pages and exports may show
    name: str
    has_namesake: bool
    person_id: int
    confirmed: bool  # known from more than a teacher's file
    sections: Sequence[str]
    last_active: date | None
    is_quiet: bool
    needs_help: Sequence[str]
    last_answered: date | None
    opted_out: bool  # so they have no mastery, plan or risk
    is_waiting: bool  # in a pilot
    risk: StudentRisk | None
    group: GroupResult | None
    plans: Sequence[StudyPlan] = ()

    @property
    def label(self) -> str:
        """Their name, with their id if a classmate has the same name."""
        return f"{self.name} ({self.shown_key})" if self.has_namesake else self.name

    @property
    def at_risk(self) -> bool:
        return bool(self.risk and self.risk.at_risk)

    @property
    def personal_plan(self) -> PersonalPlan | None:
        """What the weekly review asks of them. Old reviews have only their own plan or their group's."""
        if self.risk and self.risk.personal:
            return self.risk.personal
        if self.risk and self.risk.plan:
            return PersonalPlan(self.risk.plan)
        return PersonalPlan(self.group.plan, self.group.first_step) if self.group else None

    @property
    def weekly_plan(self) -> WeeklyPlan | None:
        return self.personal_plan.plan if self.personal_plan else None

    @property
    def plans_in_view(self) -> list[StudyPlan]:
        return [plan for plan in self.plans if not plan.is_set_aside()]


def find_students(
    db: Connection,
    course: Course,
    wanted: StudentFilter = EVERYONE,
    order: StudentOrder = StudentOrder.URGENCY,
    *,
    limit: int | None = None,
    offset: int = 0,
) -> list[Student]:
    """Load some of the students in view, with their risks and groups but not their study plans.

    Their groups do not list their members. With a limit, this is quick for a class of any size.
    """
    rows = student_lists.list_students(db, course, wanted, order, limit=limit, offset=offset)
    return _as_students(db, course, rows, weekly_results.review_of(db, course, [row.id for row in rows]))


def load_students(
    db: Connection, course: Course, review: Review | None, wanted: StudentFilter = EVERYONE
) -> list[Student]:
    """Load all the wanted students in view, the most urgent first, with what the review says of them."""
    return _as_students(db, course, student_lists.list_students(db, course, wanted), review)


def load_student(db: Connection, course: Course, enrolment_id: int, review: Review | None = None) -> Student:
    """Load one student with their study plans. One who is not in view is not found."""
    if not (found := load_students(db, course, review, StudentFilter(ids=[enrolment_id]))):
        raise NotFoundError(_("This course has no such student."))
    return with_plans(db, course, found)[0]


def _as_students(
    db: Connection, course: Course, rows: Sequence[StudentSummary], review: Review | None
) -> list[Student]:
    risks = _current_risks(review, rows, latest_day(course)) if review else {}
    groups = {group.id: group for group in review.groups} if review else {}
    shared_names = student_lists.find_shared_names(db, course, {row.name for row in rows if row.name})
    return [
        Student(
            id=row.id,
            key=row.key,
            shown_key=row.shown_key,
            name=row.name or _("Student %(id)s", id=row.shown_key),
            has_namesake=row.name in shared_names,
            person_id=row.person_id,
            confirmed=row.confirmed,
            sections=course.visible_sections(row.sections),
            last_active=row.last_active,
            is_quiet=row.is_quiet,
            needs_help=row.needs_help or (),
            last_answered=row.last_answered,
            opted_out=row.opted_out,
            is_waiting=row.is_waiting,
            risk=risks.get(row.id),
            group=groups.get(row.group_number) if row.group_number else None,
        )
        for row in rows
    ]


def _current_risks(review: Review, rows: Sequence[StudentSummary], today: date) -> dict[int, StudentRisk]:
    last_active = {row.id: row.last_active for row in rows}
    return {
        risk.student: with_current_absence(
            risk, last_active[risk.student], reviewed_on=review.as_of, today=today
        )
        for risk in review.risks
        if risk.student in last_active
    }


def with_plans(db: Connection, course: Course, students: Sequence[Student]) -> list[Student]:
    """Return the students with their open study plans filled in."""
    plans_of = defaultdict(list)
    for plan in read_plans(db, course, keys=[student.key for student in students]):
        plans_of[plan.student].append(plan)
    return [replace(student, plans=plans_of[student.key]) for student in students]
