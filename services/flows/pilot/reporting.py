"""Reporting on a course's pilot, or on all of a source's."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.pilots import DEFAULT_WAIT_WEEKS, Arm, Look, Pilot, PilotOutcome, check_terms
from services.core.records import Course
from services.flows.course_calendar import today_in
from services.flows.pilot import running
from services.flows.pilot.conclusions import conclude_for_course, conclude_for_pool
from services.flows.pilot.counting import recount
from services.flows.pilot.reports import (
    CoursePilotReport,
    PassingComparison,
    PilotArms,
    PilotForecast,
    PooledPilotReport,
)
from services.pilot.intervals import detectable_effect
from services.store.database import snapshot
from services.store.pilot import arms, pilots
from services.store.sources import get_source

_COUNTED_LIVE = 500  # students. A larger class's results are counted in the background
_BACKGROUND_IS_LATE = timedelta(hours=2)


def foresee_pilot(course: Course, share: float) -> CoursePilotReport:
    """Say what a pilot that started today could show."""
    check_terms(share, DEFAULT_WAIT_WEEKS)
    with snapshot() as db:
        students = arms.count_eligible(db, course.id)
    wait_ends = running.end_of_wait(course, DEFAULT_WAIT_WEEKS, today_in(course)).date()
    return CoursePilotReport(
        state="off",
        forecast=_forecast(students, share, wait_ends),
        passing_compares=_what_passing_compares(course, wait_ends),
    )


def report_on_course(course: Course, share: float = 0.5) -> CoursePilotReport:
    """Report on the whole course's pilot. If it has none, say what one with this `share` could show."""
    if (pilot := running.catch_up(course)) is None:
        return foresee_pilot(course, share)
    _recount_if_needed(course, pilot)
    with snapshot() as db:
        counted, sizes = pilots.load_results(db, course.id), _count_arms(db, pilot)
    halfway, wait_ends = (_day_in(course, pilot.time_of(look)) for look in (Look.HALFWAY, Look.FINAL))
    stopped = _day_in(course, pilot.stopped_at) if pilot.stopped_at else None
    next_look = wait_ends if counted.results else halfway
    return CoursePilotReport(
        state="running" if pilot.is_running else "stopped" if stopped else "ended",
        forecast=_forecast(sizes.now + sizes.later, pilot.share, wait_ends),
        started=_day_in(course, pilot.started_at),
        halfway=halfway,
        stopped=stopped,
        passing_compares=_what_passing_compares(course, stopped or wait_ends),
        arms=sizes,
        counted=counted.counted_at,
        items=[conclude_for_course(outcome, counted.results, next_look) for outcome in PilotOutcome],
    )


def report_on_source(source: str) -> PooledPilotReport:
    """Pool every pilot of a source whose final look has come. Nobody can choose among them."""
    finished = []
    with snapshot() as db:
        source_id = get_source(db, source).id
        piloted = [
            (course, pilots.find_pilot(db, course.id)) for course in pilots.list_piloted(db, source_id)
        ]
    for course, pilot in piloted:
        if pilot and pilot.ends_at <= datetime.now(UTC):
            if not _has_been_counted_since(course, pilot.ends_at):
                recount(course)
            finished.append(course)
    with snapshot() as db:
        results = [result for course in finished for result in pilots.load_results(db, course.id).results]
    effects = [conclude_for_pool(outcome, results) for outcome in PilotOutcome] if piloted else []
    return PooledPilotReport(courses=len(finished), items=effects)


def _recount_if_needed(course: Course, pilot: Pilot) -> None:
    now = datetime.now(UTC)
    with snapshot() as db:
        is_small = arms.count_eligible(db, course.id) <= _COUNTED_LIVE
    looks_due = [pilot.time_of(look) for look in Look if pilot.time_of(look) <= now]
    if is_small or not _has_been_counted_since(course, max([now - _BACKGROUND_IS_LATE, *looks_due])):
        recount(course)


def _has_been_counted_since(course: Course, moment: datetime) -> bool:
    with snapshot() as db:
        counted_at = pilots.load_results(db, course.id).counted_at
    return counted_at is not None and counted_at >= moment


def _count_arms(db: Connection, pilot: Pilot) -> PilotArms:
    drawn = arms.list_drawn(db, pilot.course_id)
    counted = [student for student in drawn if not student.opted_out]
    return PilotArms(
        now=sum(student.arm == Arm.NOW for student in counted),
        later=sum(student.arm == Arm.LATER for student in counted),
        reached=arms.count_reached(db, pilot.course_id, pilot.started_at, pilot.stopped_at or pilot.ends_at),
        helped=sum(student.helped_at is not None for student in counted),
        left=sum(student.has_left for student in counted),
        opted_out=len(drawn) - len(counted),
    )


def _forecast(students: int, share: float, wait_ends: date) -> PilotForecast:
    detectable = {outcome: detectable_effect(outcome, students, share) for outcome in PilotOutcome}
    return PilotForecast(students=students, share=share, wait_ends=wait_ends, detectable=detectable)


def _what_passing_compares(course: Course, wait_ends: date) -> PassingComparison:
    lasts_the_course = course.ends_on is not None and wait_ends > course.ends_on
    return "advice_with_none" if lasts_the_course else "earlier_with_later"


def _day_in(course: Course, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(course.timezone)).date()
