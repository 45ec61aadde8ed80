"""Reading a course's weekly review. This imports no methods, so the web process can use it."""

from dataclasses import replace

from sqlalchemy import Connection

from services.core.records import Course
from services.core.weekly import GroupResult, Quality, Review, WeeklyCard
from services.flows.course_calendar import dates_of, today_in, week_start
from services.store.cohorts import follow_ups, reviews, risk_models
from services.store.people import opt_outs


def latest_review(db: Connection, course: Course, *, enrolment_id: int | None = None) -> Review | None:
    """Load the review in use. With `enrolment_id`, its risks are that student's alone.

    Students who have opted out since it was made are left out of it.
    """
    if not (review := reviews.shown_review(db, course.id)):
        return None
    last_week = reviews.review_before(db, course.id, week_start(course, review.as_of))
    # Those who joined in mid-week are news in the next review too.
    before = reviews.load_groups(db, last_week.id, known_on=last_week.as_of) if last_week else {}
    names, results = reviews.concept_names(db, course), []
    hidden = opt_outs.list_opted_out(db, course.id)
    for number, stored in reviews.load_groups(db, review.id, names=names).items():
        group = replace(stored, members=tuple(member for member in stored.members if member not in hidden))
        now, then = set(group.members), set(before[number].members if number in before else ()) - hidden
        joined, left = tuple(sorted(now - then)), tuple(sorted(then - now))
        results.append(GroupResult(**vars(group), id=number, joined=joined, left=left))
    risks = reviews.load_risks(db, review.id, enrolment_id, names=names)
    return Review(
        as_of=review.as_of,
        basis=review.basis,
        model_version=review.model_id,
        threshold=review.threshold,
        quality=review.quality and Quality(**review.quality),
        risks=tuple(risk for risk in risks if risk.student not in hidden),
        groups=tuple(result for result in results if result.members),
    )


def weekly_card(db: Connection, course: Course) -> WeeklyCard:
    """Describe the risk model in use, and how the plans of earlier reviews turned out."""
    if not (review := reviews.shown_review(db, course.id)):
        return WeeklyCard()
    return WeeklyCard(
        basis=review.basis,
        as_of=review.as_of,
        model=review.model_id and risk_models.model_facts(db, review.model_id),
        quality=review.quality and Quality(**review.quality),
        follow_ups=follow_ups.summarise(db, course.id, ended=dates_of(course)[1] < today_in(course)),
    )
