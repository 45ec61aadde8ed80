"""What a teacher reads about students: the list, the heat map, and each one's page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Row

from services.core.advice import MasteryOnDay
from services.core.records import Course
from services.core.weekly import Review
from services.flows.cohorts import weekly_results
from services.flows.learning.replies import Reply, load_replies_from
from services.flows.outbound import messages
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.flows.teaching.paging import Paged, paginate
from services.flows.teaching.students import Student, load_student, load_students, with_plans
from services.store.content import questions
from services.store.content.links import list_links
from services.store.database import snapshot
from services.store.students import replanning
from services.store.teaching import classroom, plan_actions, sent_notes

CLOSED_PLANS = 10


@dataclass(frozen=True)
class StudentListPage:
    facts: CourseFacts
    students: Paged[Student]


@dataclass(frozen=True)
class StudentPage:
    facts: CourseFacts
    student: Student
    review: Review | None
    timeline: Sequence[MasteryOnDay]
    links: Sequence[Row]  # between concepts: source, target and kind
    questions: Mapping[str, Row]  # the name and URL of each
    dropped_concepts: Sequence[str]
    closed_plans: Sequence[classroom.ClosedPlan]
    notes: Sequence[Row]
    undelivered: bool  # a message may not have reached their inbox
    updating: bool  # their plans are being redone
    replies: Sequence[Reply]


@dataclass(frozen=True)
class HeatMapPage:
    facts: CourseFacts
    students: Paged[Student]
    concepts: Sequence[str]  # those that most are stuck on come first
    mastery: Mapping[int, Mapping[str, float]]  # by student, then concept
    stuck: Counter[str]  # how many of the whole class need help with each concept
    strong: float  # the mastery from which a cell has the darkest colour


def load_student_list_page(
    course: Course, *, search: str = "", concept: str = "", group: int | None = None, page: int = 1
) -> StudentListPage:
    """Load the students who match the search, are stuck on the concept and are in the group, where given."""
    with snapshot() as db:
        found = [
            student
            for student in load_students(db, course, weekly_results.latest_review(db, course))
            if search.casefold() in f"{student.name}\n{student.shown_key}".casefold()
            and (not concept or concept in student.needs_help)
            and (not group or (student.group and student.group.id == group))
        ]
        shown = paginate(found, page)
        return StudentListPage(
            facts=load_course_facts(db, course),
            students=replace(shown, items=with_plans(db, course, shown.items)),
        )


def load_student_page(course: Course, enrolment_id: int) -> StudentPage:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course, enrolment_id=enrolment_id)
        student = load_student(db, course, enrolment_id, review)
        deliveries = messages.recent_messages(db, course, enrolment_id)
        return StudentPage(
            facts=load_course_facts(db, course),
            student=student,
            review=review,
            timeline=classroom.mastery_over_time(db, enrolment_id),
            links=list_links(db, course.curriculum_id),
            questions=questions.question_details(db, course.id),
            dropped_concepts=plan_actions.dropped_concepts(db, [enrolment_id])[enrolment_id],
            closed_plans=classroom.list_closed_plans(db, enrolment_id, limit=CLOSED_PLANS),
            notes=sent_notes.list_notes(db, course.id, student.person_id),
            undelivered=any(delivery.state in ("failed", "uncertain") for delivery in deliveries),
            updating=replanning.is_being_planned(db, course.id, enrolment_id),
            replies=load_replies_from(db, course, enrolment_id),
        )


def load_heat_map_page(course: Course, *, page: int) -> HeatMapPage:
    with snapshot() as db:
        students = load_students(db, course, weekly_results.latest_review(db, course))
        shown = paginate(students, page)
        mastery = classroom.latest_mastery(db, [student.id for student in shown.items])
        stuck = count_stuck(students)
        answered = {concept for own in mastery.values() for concept in own} | stuck.keys()
        return HeatMapPage(
            facts=load_course_facts(db, course),
            students=shown,
            concepts=sorted(answered, key=lambda concept: (-stuck[concept], concept)),
            mastery=mastery,
            stuck=stuck,
            strong=max(0.8, (1 + course.threshold) / 2),
        )


def count_stuck(students: Sequence[Student]) -> Counter[str]:
    """Count the students who need help with each concept. Ties keep the order of the concepts' keys."""
    return Counter(sorted(concept for student in students for concept in student.needs_help))
