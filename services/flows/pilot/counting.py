"""Comparing a pilot's arms at the looks that have come due, and storing the results."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from services.core.pilots import Arm, ArmDifference, Look, LookResult, Pilot, PilotOutcome
from services.core.records import Course
from services.core.results import has_failed
from services.flows.course_calendar import today_in
from services.flows.transaction import transaction
from services.pilot.baseline import as_covariates, describe_students
from services.pilot.estimation import compare_arms
from services.pilot.outcomes import measure_answers, measure_work
from services.store.database import snapshot
from services.store.pilot import arms, pilots
from services.store.pilot.arms import DrawnStudent
from services.store.pilot.class_records import load_class_record

_RECOUNTED_AFTER = timedelta(hours=1)
_FOLLOWED_FOR = timedelta(days=180)  # after both the wait and the course are over
_KNOWN_RESULTS = 0.9  # the share of students whose result must be known before passing is compared
# An LMS that reports only passes does so one at a time, so it gets this long after the course's last day.
_PASSES_ARRIVE_WITHIN = timedelta(days=14)


def recount_due() -> None:
    with snapshot() as db:
        due = pilots.list_due_for_count(db, older_than=_RECOUNTED_AFTER, ended_within=_FOLLOWED_FOR)
    for course in due:
        recount(course)


def recount(course: Course) -> None:
    """Work the results out again. A look covers fixed days, so only late or corrected records change it."""
    with snapshot() as db:
        if (pilot := pilots.find_pilot(db, course.id)) is None:
            return
        students = [each for each in arms.list_drawn(db, course.id) if not each.opted_out]
        if not students and (results := pilots.load_results(db, course.id).results):
            return  # retention has removed them, and the totals stay
        looks = [look for look in Look if pilot.time_of(look) <= datetime.now(UTC)]
        results = [result for look in looks for result in _look(db, course, pilot, look, students)]
    with transaction() as db:
        pilots.save_results(db, course.id, results)


def _look(
    db: Connection, course: Course, pilot: Pilot, look: Look, drawn: Sequence[DrawnStudent]
) -> Iterator[LookResult]:
    """Compare everyone who was drawn by this look, as they were drawn, whatever help they got since."""
    until = pilot.time_of(look)
    students = [each for each in drawn if each.drawn_at < until]
    record = load_class_record(db, pilot, [each.id for each in students], until)
    waits = np.array([each.arm == Arm.LATER for each in students], bool)
    description, reviewed = describe_students(record), np.array([each.risk_score for each in students], float)

    def compare(outcome: np.ndarray | None) -> ArmDifference | None:
        return None if outcome is None else compare_arms(outcome, waits, as_covariates(description, reviewed))

    day = (until - pilot.started_at) / timedelta(days=1)
    yield LookResult(PilotOutcome.ANSWERS, look, compare(measure_answers(record, day)))
    yield LookResult(PilotOutcome.WORK, look, compare(measure_work(record, day)))
    was_in_time = course.ends_on and pilot.started_at.date() <= course.ends_on
    if look is Look.FINAL and was_in_time and (passed := _find_who_passed(course, students)) is not None:
        yield LookResult(PilotOutcome.PASSING, look, compare(passed))


def _find_who_passed(course: Course, students: Sequence[DrawnStudent]) -> np.ndarray | None:
    """Give 1 to each student with a pass and 0 to the rest, or None until the course's results are in."""
    reported = {each.result for each in students}
    delay = timedelta(0) if "fail" in reported else _PASSES_ARRIVE_WITHIN
    if "pass" not in reported or not course.ends_on or today_in(course) <= course.ends_on + delay:
        return None
    failed = [has_failed(each.result, left=each.has_left, reported=reported) for each in students]
    if len(failed) - failed.count(None) < _KNOWN_RESULTS * len(failed):
        return None
    return np.array([each is False for each in failed], float)
