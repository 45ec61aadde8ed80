"""A course's tables for a spreadsheet, each with its header first."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from services.core.records import Course
from services.flows.cohorts import weekly_results
from services.flows.students.study_plans import read_plans
from services.flows.teaching.students import Student, load_students
from services.store.content import syllabus
from services.store.database import snapshot
from services.store.teaching import classroom, student_lists
from services.store.teaching.student_lists import StudentSummary

ExportRows = Iterator[Sequence[Any]]

_STUDENT_COLUMNS = ("sections", "last_active", "quiet", "waiting")  # every table ends with these


def export_plans(course: Course) -> ExportRows:
    with snapshot() as db:
        shown = {student.key: student for student in load_students(db, course, None)}
        found = [plan for plan in read_plans(db, course) if plan.student in shown]
    yield (
        "student",
        "name",
        "priority",
        "target",
        "mastery",
        "mastery_after",
        "reaches_goal",
        "steps",
        "verdict",
        "sent",
        "opened",
        "answers_done",
        "answers_asked",
        *_STUDENT_COLUMNS,
    )
    for plan in sorted(found, key=lambda plan: (shown[plan.student].shown_key, plan.rank)):
        outlook = plan.mastery, plan.mastery_after, plan.reaches_goal
        yield (
            shown[plan.student].shown_key,
            plan.student_name,
            plan.rank,
            plan.target_name,
            *outlook,
            plan.instruction(),
            plan.verdict,
            *(time and time.isoformat(timespec="seconds") for time in (plan.sent, plan.seen)),
            plan.answers_done,
            plan.answers_asked,
            *_student_cells(course, shown[plan.student]),
        )


def export_groups(course: Course) -> ExportRows:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        students = load_students(db, course, review)
    as_reviewed = {risk.student: risk for risk in review.risks} if review else {}
    yield "student", "name", "at_risk", "risk", "reasons", "group", "plan", *_STUDENT_COLUMNS
    for student in sorted(students, key=_row_order):
        if risk := as_reviewed.get(student.id):
            group, plan = (
                student.group and student.group.name,
                student.weekly_plan and student.weekly_plan.sentence,
            )
            yield (
                student.shown_key,
                student.name,
                risk.at_risk,
                risk.risk,
                "; ".join(risk.reasons),
                group,
                plan,
                *_student_cells(course, student),
            )


def export_mastery(course: Course) -> ExportRows:
    with snapshot() as db:
        students, names = load_students(db, course, None), syllabus.concept_names(db, course)
        levels = classroom.latest_mastery(db, [student.id for student in students])
    yield "student", "name", "concept", "mastery", "needs_help", *_STUDENT_COLUMNS
    for student in sorted(students, key=_row_order):
        for concept, level in levels.get(student.id, {}).items():
            yield (
                student.shown_key,
                student.name,
                names.get(concept, concept),
                level,
                concept in student.needs_help,
                *_student_cells(course, student),
            )


def export_class_list(course: Course) -> ExportRows:
    with snapshot() as db:
        students = student_lists.list_students(db, course)
    yield "student", "name", *_STUDENT_COLUMNS
    for student in sorted(students, key=lambda student: student.shown_key):
        yield student.shown_key, student.name or "", *_student_cells(course, student)


def _row_order(student: Student) -> tuple[float, int, str]:
    """Order rows by risk and by the concepts that need help. It stays fixed, however the pages order them."""
    risk = (student.risk.score or 0.5) if student.risk and student.at_risk else 0
    needs = len(student.needs_help)
    return -(risk + min(needs, 5) / 10), -needs, student.name


def _student_cells(course: Course, student: Student | StudentSummary) -> tuple[str, date | None, bool, bool]:
    sections = "; ".join(course.visible_sections(student.sections))
    return sections, student.last_active, student.is_quiet, student.is_waiting
