"""Starting a pilot, drawing its late joiners, and ending its wait."""

import secrets
from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.errors import InputError
from services.core.language import ENGLISH, _, in_language
from services.core.pilots import DEFAULT_WAIT_WEEKS, Arm, Pilot, check_terms
from services.core.records import Course
from services.flows.course_calendar import today_in
from services.flows.outbound.announcements import announce_plans
from services.flows.students.study_plans import read_plans
from services.flows.transaction import transaction
from services.store.database import snapshot
from services.store.outbound import channels
from services.store.pilot import arms, pilots


def end_of_wait(course: Course, weeks: int, start: date) -> datetime:
    """Say when a wait is over: after so many weeks, or with the course if that is sooner."""
    day = start + timedelta(weeks=weeks)
    if course.ends_on and start < course.ends_on < day:
        day = course.ends_on + timedelta(1)
    return datetime.combine(day, time(), ZoneInfo(course.timezone))


def start_pilot(course: Course, share: float, weeks: int | None = None) -> bool:
    """Start a pilot in which `share` of the students wait. False if that very pilot is running already."""
    wait_weeks = DEFAULT_WAIT_WEEKS if weeks is None else weeks
    check_terms(share, wait_weeks)
    with transaction() as db:
        pilots.lock_pilot(db, course.id)
        earlier = pilots.find_pilot(db, course.id, even_void=True)
        if earlier and not earlier.is_void:
            _check_is_the_same(course, earlier, share, weeks)
            return False
        # The seed stays, so that stopping and starting again is no way to choose who waits.
        seed = earlier.seed if earlier else secrets.randbits(63)
        arms.delete_arms(db, course.id)
        pilots.replace_pilot(db, course.id, share, seed, end_of_wait(course, wait_weeks, today_in(course)))
        _draw(db, course)
    return True


def _check_is_the_same(course: Course, pilot: Pilot, share: float, weeks: int | None) -> None:
    if not pilot.is_running:
        raise InputError(
            _("This course has had its pilot, and its results stand. Start one in the next run.")
        )
    if share != pilot.share or (weeks is not None and not _waits_for(course, pilot, weeks)):
        raise InputError(
            _(
                "A pilot is running, and its share and wait are fixed. "
                "Until its halfway look, you can stop it and start another."
            )
        )


def _waits_for(course: Course, pilot: Pilot, weeks: int) -> bool:
    started_on = pilot.started_at.astimezone(ZoneInfo(course.timezone)).date()
    return pilot.ends_at == end_of_wait(course, weeks, started_on)


def stop_pilot(course: Course) -> bool:
    """End the wait now. False if nobody was waiting."""
    with transaction() as db:
        pilots.lock_pilot(db, course.id)
        pilot = pilots.find_pilot(db, course.id)
        if not (pilot and pilot.is_running):
            return False
        _release(db, course, pilot)
        pilots.mark_stopped(db, course.id)
        if pilot.is_before_first_look:
            arms.delete_arms(db, course.id)
    return True


def catch_up(course: Course) -> Pilot | None:
    """Return the course's pilot, after drawing any late joiners."""
    with snapshot() as db:
        pilot = pilots.find_pilot(db, course.id)
        has_newcomers = pilot and pilot.is_running and arms.has_undrawn(db, course.id)
    if has_newcomers:
        with transaction() as db:
            pilots.lock_pilot(db, course.id)
            _draw(db, course)
    return pilot


def follow_the_clock() -> None:
    """Draw every pilot's late joiners, and announce the plans of those whose wait is over."""
    with snapshot() as db:
        unreleased = pilots.list_unreleased(db)
    for course in unreleased:
        if (pilot := catch_up(course)) and not pilot.is_running:
            with transaction() as db:
                _release(db, course, pilot)


def _draw(db: Connection, course: Course) -> None:
    # Imported here, so that a web process loads pandas only when it has somebody to draw.
    from services.flows.pilot.drawing import draw_students

    if (pilot := pilots.find_pilot(db, course.id)) and pilot.is_running:
        drawn = draw_students(db, pilot)
        _announce_held_plans(db, course, pilot, [each.enrolment_id for each in drawn if each.arm is Arm.NOW])


def _release(db: Connection, course: Course, pilot: Pilot) -> None:
    if pilots.mark_released(db, course.id):
        later = [each.id for each in arms.list_drawn(db, course.id) if each.arm == Arm.LATER]
        _announce_held_plans(
            db, course, pilot, later + [each.id for each in arms.list_undrawn(db, course.id)]
        )


@in_language(ENGLISH)  # as all webhooks are, whoever ends the wait
def _announce_held_plans(
    db: Connection, course: Course, pilot: Pilot, enrolment_ids: Collection[int]
) -> None:
    """Queue the webhooks that were held back while these students waited."""
    if not channels.webhooks(db, course.source_id):
        return
    held = {row.id: row for row in arms.list_unannounced_plans(db, enrolment_ids, pilot.started_at)}
    found = read_plans(db, course, keys={row.student for row in held.values()})
    announce_plans(db, course, [(held[plan.id].person_id, plan) for plan in found if plan.id in held])
