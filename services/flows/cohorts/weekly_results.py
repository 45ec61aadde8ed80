"""Reading a course's weekly review. This imports no methods, so the web process can use it."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection, Row

from services.core.records import Course
from services.core.weekly import GroupResult, Quality, Review, StudentRisk, WeeklyCard
from services.flows.course_calendar import dates_of, today_in, week_start
from services.store.cohorts import follow_ups, reviews, risk_models
from services.store.content import syllabus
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
    names, results = syllabus.concept_names(db, course), []
    hidden = opt_outs.list_opted_out(db, course.id)
    for number, stored in reviews.load_groups(db, review.id, names=names).items():
        group = replace(stored, members=tuple(member for member in stored.members if member not in hidden))
        now, then = set(group.members), set(before[number].members if number in before else ()) - hidden
        joined, left = tuple(sorted(now - then)), tuple(sorted(then - now))
        results.append(GroupResult(**vars(group), id=number, joined=joined, left=left))
    risks = reviews.load_risks(db, review.id, None if enrolment_id is None else [enrolment_id], names=names)
    shown_risks = [risk for risk in risks if risk.student not in hidden]
    return _as_review(db, review, shown_risks, [result for result in results if result.members])


def review_of(db: Connection, course: Course, enrolment_ids: Collection[int]) -> Review | None:
    """Load the review in use, with only these students' risks, and with groups that list no members."""
    if not (review := reviews.shown_review(db, course.id)):
        return None
    names = syllabus.concept_names(db, course)
    shown = set(enrolment_ids) - opt_outs.list_opted_out(db, course.id)
    groups = reviews.describe_groups(db, review.id, {}, names)
    results = [GroupResult(**vars(group), id=number) for number, group in groups.items()]
    return _as_review(db, review, reviews.load_risks(db, review.id, shown, names=names), results)


def ranks(db: Connection, course: Course) -> dict[int, int]:
    """Give each student of the review in use their place in the whole class, from 1 for the most at risk."""
    review = reviews.shown_review(db, course.id)
    return reviews.load_ranks(db, review.id) if review else {}


def _as_review(
    db: Connection, stored: Row, risks: Iterable[StudentRisk], groups: Iterable[GroupResult]
) -> Review:
    is_refined = stored.basis == "preset" and stored.model_id
    return Review(
        as_of=stored.as_of,
        basis=stored.basis,
        model_version=stored.model_id,
        threshold=stored.threshold,
        quality=stored.quality and Quality(**stored.quality),
        risks=tuple(risks),
        groups=tuple(groups),
        refinement=risk_models.model_facts(db, stored.model_id) if is_refined else None,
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
        follow_ups=follow_ups.summarise(db, course, ended=dates_of(course)[1] < today_in(course)),
    )
