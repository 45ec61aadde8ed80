"""Keeping a course's members in step with its platform's roster."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection, Row

from services.core.errors import InputError, RecourseError
from services.core.language import ngettext
from services.core.lti import Participant
from services.core.records import Course, WorkKind
from services.core.uploads import Member
from services.flows.batches import JobBatch
from services.flows.lti import matching, signing_keys
from services.flows.people.class_lists import save_roster
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.lms.http import CallError
from services.lms.lti.roster import RosterClient
from services.lms.vendor import Vendor
from services.store import courses, jobs
from services.store.database import snapshot
from services.store.lti import course_launches, platforms
from services.store.lti.members import (
    course_members,
    set_launched_as_teacher,
    set_listed,
    set_listed_as_teacher,
)
from services.store.people import access
from services.store.sources import lock_source

_AFTER_LAUNCH = timedelta(minutes=10)
_DAILY = {
    "age": timedelta(days=1),
    "age_if_failed": timedelta(hours=1),
    "age_if_open": _AFTER_LAUNCH,  # so that a teacher who is demoted soon loses their link
    "idle": timedelta(days=30),
}
# For a teacher whom the roster calls a learner, and so would say the same of after a demotion.
_UNCONFIRMED_LINK = timedelta(hours=1)

log = structlog.get_logger()


@dataclass(frozen=True)
class RosterCounts:
    members: int
    unmatched: int
    left: int


def queue_after_launch(db: Connection, course_id: int) -> None:
    _queue(db, course_launches.roster_if_stale(db, course_id, _AFTER_LAUNCH))


def queue_stale(db: Connection) -> None:
    _queue(db, course_launches.stale_rosters(db, **_DAILY))


def _queue(db: Connection, rosters: Iterable[Row]) -> None:
    for course_id, tried_at in rosters:
        jobs.enqueue_course(db, WorkKind.ROSTER, course_id, {"replaces": tried_at})


def run_job(batch: JobBatch) -> None:
    with snapshot() as db:
        course = courses.course_by_id(db, batch.course_id)
    try:
        sync(course)
    except RecourseError as error:  # kept with the course, and tried again within the hour
        log.warning("The roster was not fetched", error=type(error).__name__)


def roster_problem(db: Connection, course: Course) -> str | None:
    """Return what went wrong when the roster was last fetched, for a teacher to read."""
    launched = course_launches.find_course_launch(db, course.id)
    return launched.roster_error if launched else None


def sync(course: Course) -> RosterCounts:
    """Fetch the course's roster and store it. A problem is also kept with the course."""
    with snapshot() as db:
        launched = course_launches.find_course_launch(db, course.id)
        if launched is None or launched.roster_url is None:
            raise InputError(
                "No launch has offered this course's roster. Let the tool read course members in the LMS, "
                "then open it there as a teacher."
            )
        [platform] = platforms.find_platforms(db, id=launched.platform_id)
    vendor = vendor_of(platform.kind)
    try:
        client = RosterClient(platform, vendor.lti, *signing_keys.signing_key())
        participants = _fetch(client, launched.roster_url, launched.link_id)
        with transaction() as db:
            lock_source(db, course.source_id)
            matched = matching.match(db, platform, participants)
            unmatched = sum(each.role == "student" and each.subject not in matched for each in participants)
            left = _store(db, course, vendor, matched.values())
            problem = ngettext(
                "%(count)s of the LMS's students could not be matched with its events.",
                "%(count)s of the LMS's students could not be matched with its events.",
                unmatched,
            )
            course_launches.record_roster(db, course.id, problem if unmatched else None)
    except RecourseError as error:
        with transaction() as db:
            course_launches.record_roster(db, course.id, str(error))
        raise
    return RosterCounts(len(matched), unmatched, left)


def _fetch(client: RosterClient, url: str, link_id: str) -> list[Participant]:
    participants = client.members(url)
    if not client.dialect.ids_in_custom_fields:
        return participants
    # Ids and sections are custom fields. A roster has those only for a link, and for those who can open it.
    with_ids: Mapping[str, Participant] = {}
    with suppress(CallError):
        with_ids = {each.subject: each for each in client.members(url, link_id)}
    return [with_ids.get(each.subject, each) for each in participants]


def _store(db: Connection, course: Course, vendor: Vendor, members: Iterable[Member]) -> int:
    """Store the listed members, and return how many have left."""
    now, stored = datetime.now(UTC), course_members(db, course.id)
    listed = {member.id: member for member in members}
    kept = _staff_listed_as_learners(db, stored, listed) if vendor.roster_calls_staff_learners else {}
    enrolment_of = save_roster(db, course, list((listed | kept).values()))
    teaching = {each: listed[key].role == "teacher" for key, each in enrolment_of.items()}
    set_listed_as_teacher(db, teaching)
    set_listed(db, dict.fromkeys(enrolment_of.values(), True))

    unlisted = {key: row for key, row in stored.items() if row.listed and key not in listed}
    access.revoke_teacher_links(db, course.id, [row.person_id for row in unlisted.values()])
    access.shorten_teacher_links(db, course.id, [stored[key].person_id for key in kept], _UNCONFIRMED_LINK)

    # Only someone whom an earlier roster listed can leave or return, so imported leaving dates stand.
    changes = [Member(key) for key, row in stored.items() if row.listed is False and key in listed]
    # An LMS also stops listing students when the course is over, and that is not leaving it.
    running = course.ends_on is None or now.date() <= course.ends_on
    gone = {}
    if running and any(member.role == "student" for member in (listed | kept).values()):
        gone = unlisted
        changes += [
            Member(key, left=now) for key, row in gone.items() if not row.left_at or row.left_at > now
        ]
        set_listed(db, {row.id: False for row in gone.values()})
    if changes:
        save_roster(db, course, changes, ("left",))
    return len(gone)


def _staff_listed_as_learners(
    db: Connection, stored: Mapping[str, Row], listed: Mapping[str, Member]
) -> dict[str, Member]:
    """Return the listed learners whom a launch or a teacher's word shows to be staff, in their true roles.

    Someone whom the last roster called a teacher has been demoted, and must launch as one again.
    """
    learners = {key: row for key, row in stored.items() if key in listed and listed[key].role != "teacher"}
    set_launched_as_teacher(db, {row.id: False for row in learners.values() if row.listed_as_teacher})
    return {
        key: listed[key]._replace(role="teacher" if row.launched_as_teacher else "other")
        for key, row in learners.items()
        if not row.listed_as_teacher and (row.launched_as_teacher or row.role == "other")
    }
