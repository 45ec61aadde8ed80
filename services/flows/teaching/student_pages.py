"""What a teacher reads about students: the list, the heat map, and each one's page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Row

from services.core.advice import MasteryOnDay
from services.core.records import Course
from services.core.weekly import Review
from services.flows.cohorts import weekly_results
from services.flows.course_calendar import latest_day
from services.flows.learning.replies import Reply, load_replies_from
from services.flows.outbound import messages
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.flows.teaching.paging import PAGE_SIZE, Paged, paginate
from services.flows.teaching.student_support import StudentSupport, load_support
from services.flows.teaching.students import Student, find_students, load_student, with_plans
from services.store.content import questions
from services.store.content.links import list_links
from services.store.database import snapshot
from services.store.students import replanning
from services.store.teaching import classroom, plan_actions, sent_notes, student_lists, student_work
from services.store.teaching.student_lists import EVERYONE, StudentFilter, StudentOrder

CLOSED_PLANS = 10
ACTIVE_WEEKS = 8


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
    support: StudentSupport
    marks: Sequence[student_work.AssessmentMark]
    answers: student_work.AnswerTotals
    weeks: Sequence[student_work.ActiveWeek]


@dataclass(frozen=True)
class HeatMapPage:
    facts: CourseFacts
    students: Paged[Student]
    concepts: Sequence[str]  # those that most are stuck on come first
    mastery: Mapping[int, Mapping[str, float]]  # by student, then concept
    stuck: Counter[str]  # how many of those in view need help with each concept
    strong: float  # the mastery from which a cell has the darkest colour


def load_student_list_page(
    course: Course,
    wanted: StudentFilter = EVERYONE,
    order: StudentOrder = StudentOrder.URGENCY,
    *,
    search: str = "",
    page: int = 1,
) -> StudentListPage:
    with snapshot() as db:
        if search.strip():
            wanted = replace(wanted, ids=student_lists.search_students(db, course, search))
        return StudentListPage(load_course_facts(db, course), _load_students(db, course, wanted, order, page))


def load_first_students(course: Course) -> list[Student]:
    """Load a page of the most urgent students, with their plans."""
    with snapshot() as db:
        return with_plans(db, course, find_students(db, course, limit=PAGE_SIZE))


def _load_students(
    db: Connection, course: Course, wanted: StudentFilter, order: StudentOrder, page: int
) -> Paged[Student]:
    ids = paginate(student_lists.list_student_ids(db, course, wanted, order), page)
    students = find_students(db, course, StudentFilter(ids=ids.items), order)
    return Paged(students, ids.number, ids.pages, ids.total)


def load_student_page(course: Course, enrolment_id: int) -> StudentPage:
    with snapshot() as db:
        review = weekly_results.review_of(db, course, [enrolment_id])
        student = load_student(db, course, enrolment_id, review)
        evidence = {answer.question for plan in student.plans for answer in plan.evidence if answer.question}
        deliveries = messages.recent_messages(db, course, enrolment_id)
        return StudentPage(
            facts=load_course_facts(db, course),
            student=student,
            review=review,
            timeline=classroom.mastery_over_time(db, enrolment_id),
            links=list_links(db, course.curriculum_id),
            questions=questions.question_details(db, course.id, evidence),
            dropped_concepts=plan_actions.dropped_concepts(db, [enrolment_id])[enrolment_id],
            closed_plans=classroom.list_closed_plans(db, enrolment_id, limit=CLOSED_PLANS),
            notes=sent_notes.list_notes(db, course.id, student.person_id),
            undelivered=any(delivery.state in ("failed", "uncertain") for delivery in deliveries),
            updating=replanning.is_being_planned(db, course.id, enrolment_id),
            replies=load_replies_from(db, course, enrolment_id),
            support=load_support(db, course, enrolment_id),
            marks=student_work.list_marks(db, enrolment_id),
            answers=student_work.total_answers(db, enrolment_id),
            weeks=student_work.list_active_weeks(db, course, enrolment_id, latest_day(course), ACTIVE_WEEKS),
        )


def load_heat_map_page(course: Course, *, page: int) -> HeatMapPage:
    with snapshot() as db:
        shown = _load_students(db, course, EVERYONE, StudentOrder.URGENCY, page)
        mastery = classroom.latest_mastery(db, [student.id for student in shown.items])
        stuck = student_lists.count_stuck(db, course)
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
