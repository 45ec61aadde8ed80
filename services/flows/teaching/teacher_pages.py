"""What Today and Groups show. Every function reads one course, and only that course."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Row

from services.core.advice import StudyPlan
from services.core.records import Course
from services.core.weekly import GroupResult, Review
from services.flows.cohorts import weekly_results
from services.flows.learning.replies import Reply, load_waiting_replies
from services.flows.students.study_plans import name_plans
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.flows.teaching.student_pages import count_stuck
from services.flows.teaching.students import Student, load_students, with_plans
from services.store.database import snapshot
from services.store.students import answer_counts, replanning
from services.store.teaching import follow_through, plan_actions

FIRST_STUDENTS = 5
FIRST_CONCEPTS = 3
FIRST_UNDER_WAY = 8


@dataclass(frozen=True)
class GroupCard:
    """A group of the latest review, with those of its people who are still students."""

    group: GroupResult
    members: Sequence[Student]
    joined: Sequence[Student]
    left: Sequence[Student]


@dataclass(frozen=True)
class PlanUnderWay:
    """A plan that a student has, or has just finished."""

    student: Student
    plan: StudyPlan
    achieved_at: datetime | None
    superseded: bool  # a newer plan waits to be sent in its place


@dataclass(frozen=True)
class TodayPage:
    facts: CourseFacts
    review: Review | None
    first_students: Sequence[Student]  # the most urgent of those not yet dealt with
    first_concepts: Sequence[tuple[str, int]]  # each with the number of students stuck on it
    without_practice: Sequence[tuple[str, int]]  # concepts, each with the students who can open nothing on it
    untaught: Sequence[str]  # concepts that are left out of everyone's plans
    under_way: Sequence[PlanUnderWay]
    all_under_way: int
    groups: Sequence[GroupCard]
    students: int
    needing_help: int
    answers: int
    unmapped_answers: int
    has_mastery: bool  # some student has an answer that counts
    updating: bool  # plans are being redone after a change to the course
    replies: Sequence[Reply]  # that wait for the teacher


@dataclass(frozen=True)
class GroupsPage:
    review: Review | None
    groups: Sequence[GroupCard]
    ungrouped: Sequence[Student]  # at risk, and in no group


def load_today_page(course: Course) -> TodayPage:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        students = load_students(db, course, review)
        needing_help = [student for student in students if student.urgency > 0]
        waiting = [student for student in needing_help if not student.dealt_with]
        counts = answer_counts.count_answers(db, course.id)
        under_way = follow_through.list_plans_under_way(db, course.id, FIRST_UNDER_WAY)
        return TodayPage(
            facts=load_course_facts(db, course),
            review=review,
            first_students=with_plans(db, course, waiting[:FIRST_STUDENTS]),
            first_concepts=count_stuck(students).most_common(FIRST_CONCEPTS),
            without_practice=follow_through.count_without_practice(db, course.id),
            untaught=plan_actions.list_untaught(db, course.id),
            under_way=_plans_under_way(db, course, under_way, students),
            all_under_way=under_way[0].total if under_way else 0,
            groups=_group_cards(review, students),
            students=len(students),
            needing_help=len(needing_help),
            answers=counts.answers,
            unmapped_answers=counts.unmapped_answers,
            has_mastery=any(student.last_answered for student in students),
            updating=replanning.is_catching_up(db, course.id),
            replies=load_waiting_replies(db, course),
        )


def load_groups_page(course: Course) -> GroupsPage:
    with snapshot() as db:
        review = weekly_results.latest_review(db, course)
        students = load_students(db, course, review)
    return GroupsPage(
        review=review,
        groups=_group_cards(review, students),
        ungrouped=[student for student in students if student.at_risk and not student.group],
    )


def _plans_under_way(
    db: Connection, course: Course, rows: Sequence[Row], students: Sequence[Student]
) -> list[PlanUnderWay]:
    by_id = {student.id: student for student in students}
    return [
        PlanUnderWay(by_id[row.enrolment_id], plan, row.closed_at, row.superseded)
        for row, plan in zip(rows, name_plans(db, course, rows) if rows else (), strict=True)
    ]


def _group_cards(review: Review | None, students: Sequence[Student]) -> list[GroupCard]:
    """Pair each group with its students, leaving out a group that has none left."""
    by_id = {student.id: student for student in students}
    cards = [
        GroupCard(
            group=group,
            members=[student for student in students if student.group and student.group.id == group.id],
            joined=[by_id[each] for each in group.joined if each in by_id],
            left=[by_id[each] for each in group.left if each in by_id],
        )
        for group in (review.groups if review else ())
    ]
    return [card for card in cards if card.members]
