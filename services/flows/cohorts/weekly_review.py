"""The weekly job: score risk, group the students at risk, and plan for each group."""

from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Connection

from services.core.errors import NotEnoughDataError
from services.core.progress import Progress, silently
from services.core.records import Course
from services.core.runs import Run
from services.core.weekly import AsOf, Basis, Findings
from services.flows.batches import JobBatch
from services.flows.cohorts.assumed_dates import assume_dates
from services.flows.cohorts.follow_up import follow_up
from services.flows.cohorts.reviewers import reviewer_for
from services.flows.cohorts.weekly_schedule import summarise_inputs
from services.flows.course_calendar import (
    checked_as_of,
    in_first_week,
    is_running,
    so_far,
    start_of,
    today_in,
    week_start,
)
from services.flows.outbound.announcements import announce_review
from services.flows.transaction import transaction
from services.groups.concepts import WeakConcepts
from services.groups.excusing import excuse
from services.groups.identity import number_groups
from services.groups.sent import keep_sent_plans, with_sent_plan
from services.store import courses
from services.store.cohorts import reviews, runs
from services.store.cohorts.sent_plans import load_sent_plans
from services.store.content import syllabus
from services.store.database import snapshot
from services.store.inbound import snapshots
from services.store.teaching import sent_notes

_WEEK = timedelta(7)
_MAX_MISSED_WEEKS = 4


@dataclass(frozen=True)
class GroupSummary:
    name: str
    size: int
    validity: float | None
    validity_if_unchanged: float | None
    managed: float | None
    plan: str


@dataclass(frozen=True)
class ReviewSummary:
    as_of: date
    shown: bool  # whether it is the review that teachers now see
    basis: Basis
    students: int
    at_risk: int
    individual_plans: int
    groups: list[GroupSummary]


def refresh(course: Course, day: date | None, report: Progress = silently) -> ReviewSummary:
    """Review the course as it stood at the start of `day`, or else as it stands now."""
    course = assume_dates(course)
    as_of = checked_as_of(course, day)
    with reviews.course_lock(course.id):
        findings = _review(course, as_of, report, announce=day is None)
    if not findings.risks:
        raise NotEnoughDataError(f"Course {course.key!r} had no students on {as_of.date}.")
    with snapshot() as db:
        shown = reviews.shown_review(db, course.id)
    return ReviewSummary(
        as_of=as_of.date,
        shown=bool(shown and shown.as_of == as_of.date),
        basis=findings.basis,
        students=len(findings.risks),
        at_risk=sum(student.at_risk for student in findings.risks),
        individual_plans=sum(bool(own.plan and own.plan.within_reach) for own in findings.risks),
        groups=[
            GroupSummary(
                group.name,
                len(group.members),
                group.validity,
                group.validity_if_unchanged,
                group.managed,
                group.plan.sentence,
            )
            for group in findings.groups
        ],
    )


def run_job(batch: JobBatch) -> None:
    review_due_weeks(batch.course_id, date.fromisoformat(batch.payload["as_of"]))


def review_due_weeks(course_id: int, today: date) -> None:
    """Review any missed weeks and this one, then place the students who have become at risk since.

    This week's review is worked out again each day, which takes in late events and otherwise changes nothing.
    """
    with reviews.course_lock(course_id):
        with snapshot() as db:
            course = courses.course_by_id(db, course_id)
            last = reviews.review_before(db, course_id, today + timedelta(1))
            has_flagged = bool(last and last.shown and reviews.has_anyone_at_risk(db, last.id))
        if not is_running(course, today):
            return
        if in_first_week(course, today) and not has_flagged:
            # One day tells nobody apart, so the first week is reviewed afresh until somebody stands out.
            _review(course, so_far(course, today), silently, announce=True)
            return
        due = week_start(course, today)
        if last and last.as_of >= due:
            as_of = start_of(course, last.as_of)
            as_of = as_of if as_of.days == last.days else so_far(course, last.as_of)
        else:
            as_of = start_of(course, due)
            for weeks_ago in range(_MAX_MISSED_WEEKS, 0, -1):
                if last and last.as_of < (missed := due - weeks_ago * _WEEK) and is_running(course, missed):
                    _review(course, start_of(course, missed), silently, announce=False)
        if _review(course, as_of, silently, announce=True).risks:
            _place_newcomers(course, as_of.date, so_far(course, today))
        else:  # the first students have only just arrived
            _review(course, so_far(course, today), silently, announce=True)


def _load(course: Course, as_of: AsOf) -> tuple[Run, WeakConcepts]:
    with snapshot() as db:
        weak = WeakConcepts(runs.weak_concepts(db, course, as_of.cutoff), syllabus.concept_names(db, course))
        run = runs.load_run(db, course, as_of.cutoff)
        access = snapshots.load_access(db, run.students.index.tolist())
    return excuse(run, as_of, access), weak


def _review(course: Course, as_of: AsOf, report: Progress, *, announce: bool) -> Findings:
    with snapshot() as db:  # read first, so that an import during this review leads to another
        inputs = summarise_inputs(db, course, as_of.date)
    report("Reviewing the course", 0, 3)
    run, weak = _load(course, as_of)
    report("Reviewing the course", 1, 3)
    if not run.enrolled_on(as_of.days).any():
        return Findings("preset", (), ())
    reviewer, version = reviewer_for(course, run, as_of, weak, report)
    findings = reviewer.findings()
    report("Reviewing the course", 2, 3)
    findings = _store(course, as_of, findings, version, inputs, announce)
    follow_up(course, run, as_of)
    report("Reviewing the course", 3, 3)
    return findings


def _store(
    course: Course, as_of: AsOf, findings: Findings, version: int | None, inputs: str, announce: bool
) -> Findings:
    """Store and return the findings, with this week's sent plans kept. Only a date's first are announced."""
    with transaction() as db:
        sent_notes.lock_sending(db, course.id)
        findings, numbers = _continue_groups(db, course, as_of.date, findings)
        stored, shown = reviews.review_on(db, course.id, as_of.date), reviews.shown_review(db, course.id)
        same_model_and_day = stored and (stored.model_id, stored.days) == (version, as_of.days)
        if stored and same_model_and_day and reviews.holds_findings(db, stored, findings, numbers):
            review_id = stored.id
            if stored.inputs != inputs:
                reviews.update_review(db, review_id, inputs=inputs)
        else:
            review_id = reviews.save_review(
                db, course.id, as_of, findings, numbers, model_id=version, inputs=inputs
            )
            if announce and not stored:
                announce_review(db, course, as_of.date, findings)
        # Looking back at a course that is under way must not take its teachers' plans back in time.
        if not (shown and shown.as_of > as_of.date and is_running(course, today_in(course))):
            reviews.show_review(db, course.id, review_id)
    return findings


def _continue_groups(
    db: Connection, course: Course, day: date, findings: Findings
) -> tuple[Findings, list[int]]:
    """Keep what has been sent this week, and number the groups after those that they continue."""
    sent = load_sent_plans(db, course.id, week_start(course, day), day)
    # Once plans are out, this day's own review is the one to continue.
    known_until = day + timedelta(1) if sent.plans else day
    previous = reviews.review_before(db, course.id, known_until)
    before = reviews.load_groups(db, previous.id, known_on=previous.as_of) if previous else {}
    if previous and sent.plans:
        groups = reviews.load_groups(db, previous.id, names=syllabus.concept_names(db, course)).values()
        written_to = [group for group in groups if sent.in_group_notes.intersection(group.members)]
        on_their_own = {own.student for own in reviews.load_risks(db, previous.id, sent.plans) if own.plan}
        findings = keep_sent_plans(findings, sent.plans, written_to, on_their_own)
    first_free = reviews.first_free_number(db, course.id, known_until)
    return findings, number_groups(findings.groups, before, first_free)


def _place_newcomers(course: Course, reviewed_on: date, now: AsOf) -> None:
    """Add the students who have become at risk since a review to its groups."""
    run, weak = _load(course, now)
    with snapshot() as db:
        review = reviews.review_on(db, course.id, reviewed_on)
        assert review
        existing = reviews.load_groups(db, review.id)
        known = {student.student for student in reviews.load_risks(db, review.id) if student.at_risk}
    newcomers = []
    if run.enrolled_on(now.days).any():
        reviewer, version = reviewer_for(course, run, now, weak)
        # Two models' scores do not mix, so a run that has just finished waits for the next review.
        if version == review.model_id:
            newcomers = reviewer.newcomers(list(existing.values()), known)
    numbers = {risk.student: list(existing)[place] for risk, place in newcomers if place is not None}
    with transaction() as db:
        sent = load_sent_plans(db, course.id, week_start(course, reviewed_on), reviewed_on).plans
        reviews.add_newcomers(
            db, review.id, [with_sent_plan(risk, sent) for risk, _ in newcomers], numbers, now
        )
