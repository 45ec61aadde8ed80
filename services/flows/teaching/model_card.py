"""A course's model card: its data, its models' measured quality, and how its plans have turned out."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection, Row

from services.core.records import Course
from services.core.shares import Share
from services.core.weekly import PLAN_WEEKS, WeeklyCard
from services.flows.cohorts import weekly_results
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.flows.teaching.students import load_students
from services.store import courses
from services.store.content.links import list_links
from services.store.database import snapshot
from services.store.students import answer_counts, plan_outcomes
from services.store.upkeep import checkup


@dataclass(frozen=True)
class DataSummary:
    """How much a course's models have to go on."""

    students: int
    answering: int  # students with an answer that counts
    answering_lately: int  # in the last week
    latest_answer: date | None
    answers: int
    unmapped_answers: int
    unmarked_answers: int
    links: int  # between concepts
    other_runs: int


@dataclass(frozen=True)
class ModelCardPage:
    facts: CourseFacts
    data: DataSummary
    plan_totals: Row
    went_well: Mapping[str, Share]  # for all plans, those sent, those within reach, and so on
    weekly: WeeklyCard
    horizon_days: int = plan_outcomes.HORIZON.days
    plan_weeks: int = PLAN_WEEKS


def load_model_card_page(course: Course) -> ModelCardPage:
    """Load the course's model card. Of other courses it gives only totals."""
    with snapshot() as db:
        return ModelCardPage(
            facts=load_course_facts(db, course),
            data=_summarise_data(db, course),
            plan_totals=plan_outcomes.count_plans(db, course),
            went_well=plan_outcomes.went_well(db, course),
            weekly=weekly_results.weekly_card(db, course),
        )


def _summarise_data(db: Connection, course: Course) -> DataSummary:
    week_ago = datetime.now(UTC).date() - timedelta(days=7)
    students = load_students(db, course, None)
    days = [student.last_answered for student in students if student.last_answered]
    counts = answer_counts.count_answers(db, course.id)
    return DataSummary(
        students=len(students),
        answering=len(days),
        answering_lately=sum(day > week_ago for day in days),
        latest_answer=max(days, default=None),
        answers=counts.answers,
        unmapped_answers=counts.unmapped_answers,
        unmarked_answers=sum(quiz.unmarked for quiz in checkup.quiz_coverage(db, course)),
        links=len(list_links(db, course.curriculum_id)),
        other_runs=len(courses.courses_of_curriculum(db, course.curriculum_id)) - 1,
    )
