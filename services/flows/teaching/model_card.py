"""A course's model card: its data, its models' measured quality, and how its plans have turned out."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from services.core.records import Course
from services.core.shares import Share
from services.core.weekly import PLAN_WEEKS, WeeklyCard
from services.flows.cohorts import weekly_results
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.flows.transaction import transaction
from services.store import courses
from services.store.content.links import list_links
from services.store.database import snapshot
from services.store.students import answer_counts, plan_outcomes
from services.store.teaching import model_cards
from services.store.upkeep import checkup

COUNTED_LIVE = 500  # students. A larger class's figures are counted in the background
_RECOUNTED_AFTER = timedelta(hours=1)
_TURN_SECONDS = 60  # the weekly jobs share this worker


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
class ModelCardFigures:
    data: DataSummary
    plan_totals: plan_outcomes.PlanTotals
    went_well: Mapping[str, Share]  # for all plans, those sent, those within reach, and so on
    weekly: WeeklyCard


_FIGURES = TypeAdapter(ModelCardFigures)


@dataclass(frozen=True)
class ModelCardPage:
    facts: CourseFacts
    figures: ModelCardFigures
    counted_at: datetime | None  # None: just now
    horizon_days: int = plan_outcomes.HORIZON.days
    plan_weeks: int = PLAN_WEEKS


def load_model_card_page(course: Course) -> ModelCardPage:
    """Load the course's model card. Of other courses it gives only totals.

    The models serve the whole course, so a chosen section does not narrow it. A tutor's limit does.
    """
    course = replace(course, sections=None)
    with snapshot() as db:
        facts = load_course_facts(db, course)
        is_large = not course.is_limited and model_cards.has_more_students_than(db, course, COUNTED_LIVE)
        if is_large and (stored := model_cards.find_figures(db, course.id)):
            with suppress(ValidationError):  # stored by another version, and soon to be replaced
                return ModelCardPage(facts, _FIGURES.validate_python(stored.figures), stored.counted_at)
        return ModelCardPage(facts, _count_figures(db, course), None)


def recount_large_courses() -> None:
    """Store the figures of large courses, since counting them reads most of their answers."""
    deadline = time.monotonic() + _TURN_SECONDS
    with snapshot() as db:
        due = model_cards.list_due(db, more_students_than=COUNTED_LIVE, older_than=_RECOUNTED_AFTER)
    for course in takewhile(lambda _: time.monotonic() < deadline, due):
        with snapshot() as db:
            figures = _count_figures(db, course)
        with transaction() as db:
            model_cards.save_figures(db, course.id, _FIGURES.dump_python(figures, mode="json"))


def _count_figures(db: Connection, course: Course) -> ModelCardFigures:
    last_answers = model_cards.list_last_answers(db, course)
    return ModelCardFigures(
        data=_summarise_data(db, course, last_answers),
        plan_totals=plan_outcomes.count_plans(db, list(last_answers)),
        went_well=plan_outcomes.went_well(db, course, list(last_answers)),
        weekly=weekly_results.weekly_card(db, course),
    )


def _summarise_data(db: Connection, course: Course, last_answers: Mapping[int, date | None]) -> DataSummary:
    week_ago = datetime.now(UTC).date() - timedelta(days=7)
    students, days = list(last_answers), [day for day in last_answers.values() if day]
    counts = answer_counts.count_answers(db, course.id, students)
    return DataSummary(
        students=len(students),
        answering=len(days),
        answering_lately=sum(day > week_ago for day in days),
        latest_answer=max(days, default=None),
        answers=counts.answers,
        unmapped_answers=counts.unmapped_answers,
        unmarked_answers=sum(quiz.unmarked for quiz in checkup.quiz_coverage(db, course, students)),
        links=len(list_links(db, course.curriculum_id)),
        other_runs=len(courses.courses_of_curriculum(db, course.curriculum_id)) - 1,
    )
