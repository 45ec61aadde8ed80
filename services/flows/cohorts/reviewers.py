"""Who reviews a course: a risk model if one can be learned, or else the plain rule."""

from contextlib import suppress

from services.core.errors import NotEnoughDataError
from services.core.progress import Progress, silently
from services.core.records import Course
from services.core.runs import Run
from services.core.weekly import AsOf
from services.flows.cohorts import risk_training
from services.groups.concepts import WeakConcepts
from services.groups.review import ModelReview
from services.groups.rule_review import RuleReview


def reviewer_for(
    course: Course, run: Run, as_of: AsOf, weak: WeakConcepts, report: Progress = silently
) -> tuple[ModelReview | RuleReview, int | None]:
    """Choose the reviewer for a course, and return it with its model's version, or None for the rule."""
    learned = None
    with suppress(NotEnoughDataError):
        learned = risk_training.learn(course, as_of, report)
    if not (learned and learned.promoted and run.enrolled_on(as_of.days).any()):
        return RuleReview(run, as_of.days, weak), None
    locked, method = course.locked_levers, course.group_method
    review = ModelReview(
        run, as_of.days, learned.model, learned.runs, weak=weak, locked=locked, method=method
    )
    return review, learned.version
