"""Keeping the latest snapshot of each thing. Its facts are then stored as any event's are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from services.core.changes import CourseChange, Effect
from services.core.readings import Reading
from services.core.records import Course, LmsSections
from services.core.snapshots import CourseOutline, Membership, SnapshotKind
from services.flows.content.reported_contents import ReportedContents, follow_contents, load_reported
from services.flows.inbound.course_details import set_zone
from services.store import courses
from services.store.inbound import facts, snapshots
from services.store.inbound.snapshots import PlacedSnapshot
from services.store.people import enrolments, identities, languages, sections


@dataclass
class KeptSnapshots:
    readings: Mapping[int, Reading]  # the batch, in which outdated snapshots now say nothing
    enrolment_ids: set[int] = field(default_factory=set)
    lost_facts: Mapping[type, set[int]] = field(default_factory=dict)  # the enrolments, by kind of fact
    earlier_contents: dict[int, ReportedContents] = field(default_factory=dict)  # by course
    latest_time: datetime | None = None
    with_new_access: set[int] = field(default_factory=set)  # the enrolments that can now open other things


def keep_latest(db: Connection, source_id: int, readings: Mapping[int, Reading]) -> KeptSnapshots:
    """Store a batch's snapshots, and delete the facts of those that they replace."""
    if not (placed := _place(db, source_id, readings)):
        return KeptSnapshots(readings)
    described = {each.course_id for each in placed if each.enrolment_id is None}
    earlier_contents = {course_id: load_reported(db, course_id) for course_id in described}
    outdated = snapshots.keep_latest(db, placed)
    # Someone's place in a course is a history: what they were still matters once they have left.
    void = {event_id for event_id, kind in outdated.items() if kind != SnapshotKind.MEMBER}
    names = {
        it.person: it.person_name
        for it in (readings[each.event_id] for each in placed if each.event_id not in outdated)
        if it.person and it.person_name
    }
    person_of = identities.find_people(db, source_id, names) if names else {}
    identities.name_people(db, {person_of[key]: name for key, name in names.items()}, replace=True)
    _follow_members(db, [each for each in placed if each.event_id not in outdated])
    return KeptSnapshots(
        {key: replace(it, facts=(), descriptions=()) if key in void else it for key, it in readings.items()},
        {each.enrolment_id for each in placed if each.enrolment_id},
        facts.delete_facts(db, void),
        earlier_contents,
        max(each.taken_at for each in placed),
        {it.enrolment_id for it in placed if it.enrolment_id and it.snapshot.kind == SnapshotKind.ACCESS},
    )


def _follow_members(db: Connection, latest: Sequence[PlacedSnapshot]) -> None:
    """Store each member's language, and their groups as their sections."""
    members = {
        each.enrolment_id: member
        for each in latest
        if each.enrolment_id and isinstance(member := each.snapshot.details, Membership)
    }
    groups = {key: LmsSections(it.groups, it.group_ids, it.own_groups_only) for key, it in members.items()}
    sections.save_lms_sections(db, groups)
    languages.save_lms_languages(db, {key: member.language for key, member in members.items()})


def _place(db: Connection, source_id: int, readings: Mapping[int, Reading]) -> list[PlacedSnapshot]:
    """Find or create each snapshot's course and enrolment."""
    taken = [
        (event_id, it.course, it.person, it.time, it.snapshot)
        for event_id, it in readings.items()
        if it.snapshot and it.course and it.time
    ]
    if not taken:
        return []
    course_of = courses.ensure_courses(db, source_id, {course for _, course, *_ in taken})
    person_of = identities.ensure_people(db, source_id, {person for _, _, person, *_ in taken if person})
    first_seen: dict[enrolments.CourseAndPerson, datetime] = {}
    for _, course, person, time, snapshot in taken:
        if person:
            place = course_of[course], person_of[person]
            joined_at = snapshot.details.joined_at if isinstance(snapshot.details, Membership) else None
            first_seen[place] = min(time, joined_at or time, first_seen.get(place, time))
    enrolment_of = enrolments.ensure_enrolments(db, first_seen)
    return [
        PlacedSnapshot(
            event_id,
            course_of[course],
            enrolment_of[course_of[course], person_of[person]] if person else None,
            time,
            snapshot,
        )
        for event_id, course, person, time, snapshot in taken
    ]


def follow_courses(db: Connection, kept: KeptSnapshots) -> set[CourseChange]:
    """Bring the details and contents of the batch's courses up to their latest snapshots."""
    changes = set()
    for course_id, before in sorted(kept.earlier_contents.items()):
        assert kept.latest_time
        course, after = courses.course_by_id(db, course_id), load_reported(db, course_id)
        changes |= follow_contents(db, course, before, after, kept.latest_time)
        changes |= _follow_details(db, course, before.outline, after.outline)
        changes.add(CourseChange(course_id, Effect.WORDING))
    return changes


def _follow_details(
    db: Connection, course: Course, before: CourseOutline, after: CourseOutline
) -> set[CourseChange]:
    """Take the LMS's name, dates, time zone and language, except where a person has set something else."""
    if after.language != course.lms_language:
        courses.update_course(db, course.id, lms_language=after.language)
    if after.name != before.name and course.name in (before.name, None):
        courses.update_course(db, course.id, name=after.name)
    stored_dates = (course.starts_on, course.ends_on)
    if after.dates and after.dates != before.dates and stored_dates in (before.dates, (None, None)):
        courses.update_course(db, course.id, starts_on=after.dates[0], ends_on=after.dates[1])
    if after.timezone == before.timezone or course.timezone != before.timezone:
        return set()
    return set_zone(db, course, after.timezone)
