"""Puts a course's review together with the risk model that suits it."""

from services.core.progress import Progress, silently
from services.core.records import Course
from services.core.runs import Run
from services.core.weekly import AsOf
from services.flows.cohorts import risk_training
from services.groups.concepts import WeakConcepts
from services.groups.review import ModelReview


def reviewer_for(
    course: Course, run: Run, as_of: AsOf, weak: WeakConcepts, report: Progress = silently
) -> tuple[ModelReview, int | None]:
    """Return the reviewer of a run with students, and its model's version, or None for the plain preset."""
    chosen = risk_training.model_for(course, as_of, report)
    locked, method = course.locked_levers, course.group_method
    review = ModelReview(run, as_of.days, chosen.model, chosen.runs, weak=weak, locked=locked, method=method)
    return review, chosen.facts.version if chosen.facts else None
