"""What each of the teacher's pages shows. Every function reads one course, and only that course."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection

from services.core.advice import StudyPlan
from services.core.errors import NotFoundError
from services.core.records import Course
from services.core.weekly import Advice, GroupResult, Review, StudentRisk
from services.flows.cohorts import weekly_results
from services.flows.outbound import messages
from services.flows.students.study_plans import read_plans
from services.store import classroom, histories, models, teaching
from services.store.database import snapshot

PAGE_SIZE = 40
FIRST_STUDENTS = 5
FIRST_CONCEPTS = 3

Item = TypeVar("Item")


@dataclass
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
    risk: StudentRisk | None
    group: GroupResult | None
    plans: Sequence[StudyPlan] = ()

    @property
    def at_risk(self) -> bool:
        return bool(self.risk and self.risk.at_risk)

    @property
    def weekly_plan(self) -> Advice | None:
        """Their own, if the group's does not reach them."""
        return (self.risk.plan if self.risk else None) or (self.group.plan if self.group else None)

    @property
    def plans_in_view(self) -> list[StudyPlan]:
        return [plan for plan in self.plans if not plan.is_set_aside()]

    @property
    def urgency(self) -> float:
        """The risk of failing, plus a tenth for each of up to five concepts that need help."""
        risk = (self.risk.risk or 0.5) if self.risk and self.at_risk else 0
        return risk + min(len(self.needs_help), 5) / 10


@dataclass
class Page(Generic[Item]):
    items: Sequence[Item]
    number: int
    pages: int
    total: int


def page_of(items: Sequence[Item], number: int, size: int = PAGE_SIZE) -> Page[Item]:
    pages = max(1, ceil(len(items) / size))
    number = min(max(number, 1), pages)
    return Page(items[(number - 1) * size : number * size], number, pages, len(items))


def today(course: Course) -> dict[str, Any]:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        students = load_students(db, course, review)
        first = [student for student in students if student.urgency and not student.dealt_with][
            :FIRST_STUDENTS
        ]
        _add_plans(db, course, first)
        return {
            "review": review,
            "first": first,
            "students": len(students),
            "needing_help": sum(student.urgency > 0 for student in students),
            "group_sizes": Counter(student.group.id for student in students if student.group),
            "updating": teaching.is_catching_up(db, course.id),
            "answered": any(student.last_answered for student in students),
            "stuck": Counter(sorted(c for student in students for c in student.needs_help)).most_common(
                FIRST_CONCEPTS
            ),
            **_course_facts(db, course),
        }


def student_list(
    course: Course, *, search: str, concept: str, group: int | None, page: int
) -> dict[str, Any]:
    with snapshot() as db:
        students = [
            student
            for student in load_students(db, course, weekly_results.latest_review(db, course))
            if search.casefold() in f"{student.name}\n{student.shown_key}".casefold()
            and (not concept or concept in student.needs_help)
            and (not group or (student.group and student.group.id == group))
        ]
        shown = page_of(students, page)
        _add_plans(db, course, shown.items)
        return {"page": shown, **_course_facts(db, course)}


def student_page(course: Course, enrolment_id: int) -> dict[str, Any]:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course, enrolment_id=enrolment_id)
        student = load_student(db, course, enrolment_id, review)
        return {
            "student": student,
            "review": review,
            "timeline": classroom.mastery_over_time(db, enrolment_id),
            "links": classroom.list_links(db, course.curriculum_id),
            "questions": classroom.question_details(db, course.id),
            "dropped": teaching.dropped(db, [enrolment_id])[enrolment_id],
            "closed": classroom.closed_plans(db, enrolment_id, limit=10),
            "notes": teaching.list_notes(db, course.id, student.person_id),
            "deliveries": messages.recent_messages(db, course, enrolment_id),
            "updating": teaching.is_being_planned(db, course.id, enrolment_id),
            **_course_facts(db, course),
        }


def groups_page(course: Course) -> dict[str, Any]:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        students = load_students(db, course, review)
    by_id, members = {student.id: student for student in students}, defaultdict(list)
    for student in students:
        members[student.group and student.group.id].append(student)
    return {
        "review": review,
        "members": members,
        "among": lambda ids: [by_id[key] for key in ids if key in by_id],
        "alone": [student for student in members[None] if student.at_risk],
    }


def heat_map(course: Course, *, page: int) -> dict[str, Any]:
    with snapshot() as db:
        students = load_students(db, course, weekly_results.latest_review(db, course))
        shown = page_of(students, page)
        mastery = classroom.latest_mastery(db, [student.id for student in shown.items])
        stuck = Counter(concept for student in students for concept in student.needs_help)
        answered = {concept for own in mastery.values() for concept in own} | stuck.keys()
        columns = sorted(answered, key=lambda concept: (-stuck[concept], concept))
        return {
            "page": shown,
            "mastery": mastery,
            "columns": columns,
            "stuck": stuck,
            **_course_facts(db, course),
        }


def learner_page(course: Course, person_id: int | None) -> dict[str, Any]:
    with snapshot() as db:
        return {"notes": teaching.list_notes(db, course.id, person_id)}


def load_students(
    db: Connection, course: Course, review: Review | None, enrolment_id: int | None = None
) -> list[Student]:
    """Present students, those who most need help first."""
    risks = {risk.student: risk for risk in review.risks} if review else {}
    groups = {member: group for group in review.groups for member in group.members} if review else {}
    students = [
        Student(
            id=row.id,
            key=row.key,
            shown_key=row.shown_key,
            name=row.name or f"Student {row.shown_key}",
            person_id=row.person_id,
            confirmed=row.confirmed,
            needs_help=row.needs_help or (),
            last_answered=row.day,
            dealt_with=row.contacted or (row.plans > 0 and row.plans_in_view == 0),
            risk=risks.get(row.id),
            group=groups.get(row.id),
        )
        for row in classroom.list_students(db, course.id, enrolment_id=enrolment_id)
    ]
    return sorted(students, key=lambda student: (-student.urgency, -len(student.needs_help), student.name))


def load_student(db: Connection, course: Course, enrolment_id: int, review: Review | None = None) -> Student:
    if not (found := load_students(db, course, review, enrolment_id)):
        raise NotFoundError("This course has no such student.")
    _add_plans(db, course, found)
    return found[0]


def _add_plans(db: Connection, course: Course, students: Sequence[Student]) -> None:
    plans = read_plans(db, course, keys=[student.key for student in students])
    for student in students:
        student.plans = [plan for plan in plans if plan.student == student.key]


def _course_facts(db: Connection, course: Course) -> dict[str, Any]:
    return {
        "names": histories.concept_names(db, course),
        "mapped": histories.is_mapped(db, course.id),
        "model": models.model_in_use(db, course.curriculum_id),
    }
