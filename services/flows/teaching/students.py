"""A course's students as a teacher sees them, those who most need help first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from services.core.advice import StudyPlan
from services.core.errors import NotFoundError
from services.core.language import _
from services.core.records import Course
from services.core.weekly import GroupResult, Review, StudentRisk, WeeklyPlan
from services.flows.students.study_plans import read_plans
from services.store.teaching import classroom


@dataclass(frozen=True)
class Student:
    id: int
    key: str
    shown_key: str  # the only id that pages and exports may show
    name: str
    person_id: int
    confirmed: bool  # known from more than a teacher's file
    needs_help: Sequence[str]
    last_answered: date | None
    dealt_with: bool  # written to this week, or all their plans are set aside
    opted_out: bool  # so they have no mastery, plan or risk
    risk: StudentRisk | None
    group: GroupResult | None
    plans: Sequence[StudyPlan] = ()

    @property
    def at_risk(self) -> bool:
        return bool(self.risk and self.risk.at_risk)

    @property
    def weekly_plan(self) -> WeeklyPlan | None:
        """The weekly plan that they are to follow: their own if they have one, or else their group's."""
        return (self.risk.plan if self.risk else None) or (self.group.plan if self.group else None)

    @property
    def plans_in_view(self) -> list[StudyPlan]:
        return [plan for plan in self.plans if not plan.is_set_aside()]

    @property
    def urgency(self) -> float:
        """The risk of failing, plus a tenth for each of up to five concepts that need help."""
        risk = (self.risk.risk or 0.5) if self.risk and self.at_risk else 0
        return risk + min(len(self.needs_help), 5) / 10


def load_students(
    db: Connection, course: Course, review: Review | None, enrolment_id: int | None = None
) -> list[Student]:
    """Load the present students, the most urgent first, without their study plans."""
    risks = {risk.student: risk for risk in review.risks} if review else {}
    groups = {member: group for group in review.groups for member in group.members} if review else {}
    students = [
        Student(
            id=row.id,
            key=row.key,
            shown_key=row.shown_key,
            name=row.name or _("Student %(id)s", id=row.shown_key),
            person_id=row.person_id,
            confirmed=row.confirmed,
            needs_help=row.needs_help or (),
            last_answered=row.last_answered,
            dealt_with=row.contacted or (row.plans > 0 and row.plans_in_view == 0),
            opted_out=row.opted_out,
            risk=risks.get(row.id),
            group=groups.get(row.id),
        )
        for row in classroom.list_students(db, course.id, enrolment_id=enrolment_id)
    ]
    return sorted(students, key=lambda student: (-student.urgency, -len(student.needs_help), student.name))


def load_student(db: Connection, course: Course, enrolment_id: int, review: Review | None = None) -> Student:
    """Load one student with their study plans."""
    if not (found := load_students(db, course, review, enrolment_id)):
        raise NotFoundError(_("This course has no such student."))
    return with_plans(db, course, found)[0]


def with_plans(db: Connection, course: Course, students: Sequence[Student]) -> list[Student]:
    """Return the students with their open study plans filled in."""
    plans = read_plans(db, course, keys=[student.key for student in students])
    return [
        replace(student, plans=[plan for plan in plans if plan.student == student.key])
        for student in students
    ]
