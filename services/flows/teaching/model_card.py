"""A course's model card: its data, its models' measured quality, and how its plans have turned out."""

from datetime import UTC, datetime, timedelta
from typing import Any

from services.core.records import Course
from services.core.weekly import PLAN_WEEKS
from services.flows.cohorts import weekly_results
from services.flows.teaching.students import load_students
from services.flows.teaching.teacher_pages import course_facts
from services.store import courses
from services.store.content.links import list_links
from services.store.database import snapshot
from services.store.students import answer_counts, plan_outcomes
from services.store.upkeep import checkup


def model_card(course: Course) -> dict[str, Any]:
    """Of other courses it gives only totals."""
    week_ago = datetime.now(UTC).date() - timedelta(days=7)
    with snapshot() as db:
        students = load_students(db, course, None)
        days = [student.last_answered for student in students if student.last_answered]
        quizzes = checkup.quiz_coverage(db, course)
        return {
            "data": {
                "students": len(students),
                "answering": len(days),
                "lately": sum(day > week_ago for day in days),
                "latest": max(days, default=None),
                "unmarked": sum(quiz.unmarked for quiz in quizzes),
                "links": len(list_links(db, course.curriculum_id)),
                "other_runs": len(courses.courses_of_curriculum(db, course.curriculum_id)) - 1,
                **vars(answer_counts.count_answers(db, course.id)),
            },
            "plans": plan_outcomes.count_plans(db, course),
            "went_well": plan_outcomes.went_well(db, course),
            "horizon_days": plan_outcomes.HORIZON.days,
            "weekly": weekly_results.weekly_card(db, course),
            "plan_weeks": PLAN_WEEKS,
            **course_facts(db, course),
        }
