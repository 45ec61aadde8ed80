"""The one rule for who waits for advice. Everything that brings advice to a student without a teacher's
choice of that student applies it."""

from collections.abc import Collection

from sqlalchemy import ARRAY, BigInteger, Connection, any_, exists, func, literal, select

from services.core.pilots import Arm
from services.store.tables.people import enrolments, people
from services.store.tables.pilot import pilot_arms, pilots

IS_RUNNING = pilots.c.stopped_at.is_(None) & (pilots.c.ends_at > func.now())

_in_running_pilot = exists().where(pilots.c.course_id == enrolments.c.course_id, IS_RUNNING)
_drawn_for_now = exists().where(pilot_arms.c.enrolment_id == enrolments.c.id, pilot_arms.c.arm == Arm.NOW)
_opted_out = exists().where(people.c.id == enrolments.c.person_id, people.c.opted_out_at.is_not(None))

IS_WAITING = (
    _in_running_pilot.correlate_except(pilots)
    & ~_drawn_for_now.correlate_except(pilot_arms)
    & ~_opted_out.correlate_except(people)
)
"""Holds for an enrolment that waits. A newcomer waits until they are drawn, so that nothing slips past."""


def find_waiting(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Find which of these students wait."""
    asked = enrolments.c.id == any_(literal(list(enrolment_ids), ARRAY(BigInteger)))
    return set(db.scalars(select(enrolments.c.id).where(asked, IS_WAITING)))
