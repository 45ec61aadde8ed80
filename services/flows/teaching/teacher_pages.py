"""What each of the teacher's pages shows. Every function reads one course, and only that course."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import Connection

from services.core.records import Course
from services.flows.cohorts import weekly_results
from services.flows.outbound import messages
from services.flows.teaching.paging import page_of
from services.flows.teaching.students import add_plans, load_student, load_students
from services.store.content import questions, syllabus
from services.store.content.links import list_links
from services.store.database import snapshot
from services.store.students import answer_counts, models, replanning
from services.store.teaching import classroom, plan_actions, sent_notes

FIRST_STUDENTS = 5
FIRST_CONCEPTS = 3


def today(course: Course) -> dict[str, Any]:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        students = load_students(db, course, review)
        first = [student for student in students if student.urgency and not student.dealt_with][
            :FIRST_STUDENTS
        ]
        add_plans(db, course, first)
        return {
            "review": review,
            "first": first,
            "students": len(students),
            "needing_help": sum(student.urgency > 0 for student in students),
            "group_sizes": Counter(student.group.id for student in students if student.group),
            "updating": replanning.is_catching_up(db, course.id),
            **vars(answer_counts.count_answers(db, course.id)),
            "answered": any(student.last_answered for student in students),
            "stuck": Counter(sorted(c for student in students for c in student.needs_help)).most_common(
                FIRST_CONCEPTS
            ),
            **course_facts(db, course),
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
        add_plans(db, course, shown.items)
        return {"page": shown, **course_facts(db, course)}


def student_page(course: Course, enrolment_id: int) -> dict[str, Any]:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course, enrolment_id=enrolment_id)
        student = load_student(db, course, enrolment_id, review)
        return {
            "student": student,
            "review": review,
            "timeline": classroom.mastery_over_time(db, enrolment_id),
            "links": list_links(db, course.curriculum_id),
            "questions": questions.question_details(db, course.id),
            "dropped": plan_actions.dropped_concepts(db, [enrolment_id])[enrolment_id],
            "closed": classroom.closed_plans(db, enrolment_id, limit=10),
            "notes": sent_notes.list_notes(db, course.id, student.person_id),
            "deliveries": messages.recent_messages(db, course, enrolment_id),
            "updating": replanning.is_being_planned(db, course.id, enrolment_id),
            **course_facts(db, course),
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
            **course_facts(db, course),
        }


def course_facts(db: Connection, course: Course) -> dict[str, Any]:
    return {
        "names": syllabus.concept_names(db, course),
        "mapped": syllabus.is_mapped(db, course.id),
        "model": models.model_in_use(db, course.curriculum_id),
    }
