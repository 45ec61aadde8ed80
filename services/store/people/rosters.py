"""Lists of a course's people, from files and from the LMS."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select, text

from services.core.errors import InputError
from services.core.records import Course
from services.core.uploads import ActivityRow, AnswerRow, Member, ScoreRow, is_local
from services.core.written_times import write_time
from services.store.inbound import facts
from services.store.people import identities, outsiders, sections, splitting
from services.store.people.enrolments import enrol
from services.store.people.erasures import extend_erasures, find_erased
from services.store.people.memberships import FIRST_SEEN, FIRST_SEEN_LOCAL, LISTED, derive_memberships
from services.store.sources import lock_source
from services.store.stated_details import LMS, Speaker, StatedDetail, save_details
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, aliases, enrolments, people


class SavedRoster(NamedTuple):
    enrolment_of: dict[str, int]  # by each member's id
    changed: set[int]  # the enrolments whose answers now count differently
    regrouped: splitting.Regrouped  # by a file's aliases


def store_roster(
    db: Connection,
    course: Course,
    members: Sequence[Member],
    columns: Collection[str],
    speaker: Speaker,
    *,
    is_class_list: bool = True,
) -> SavedRoster:
    """Store what a roster says. Erased people are left out.

    `columns` names those of role, left, result and section in which a blank clears what was said before.
    """
    lock_source(db, course.source_id)
    gone = find_erased(
        db, course.source_id, (key for member in members for key in (member.id, *member.aliases))
    )
    extend_erasures(db, course.source_id, (alias for m in members if m.id in gone for alias in m.aliases))
    members = [member for member in members if gone.isdisjoint((member.id, *member.aliases))]
    owners = {alias: member.id for member in members for alias in member.aliases if alias != member.id}
    _refuse_listed(db, course.source_id, owners)
    changed = identities.link_aliases(db, course.source_id, owners) if speaker == LMS else set()
    keys = {member.id for member in members}
    person_of = _ensure_people(db, course, keys, speaker)
    enrolment_of, now = enrol(db, course.id, person_of), datetime.now(UTC)
    said = [
        StatedDetail(course.id, "member", member.id, detail, value, speaker, now, enrolment_of[member.id])
        for member in members
        for detail, value in [(LISTED, is_class_list), *_details(member, columns, speaker)]
    ]
    save_details(db, said)
    regrouped = splitting.Regrouped()
    if speaker == LMS:
        identities.name_people(db, {person_of[it.id]: it.name for it in members if it.name}, replace=True)
    elif owners:
        given = (
            StatedDetail(course.id, "alias", owner, alias, True, speaker, now, enrolment_of[owner])
            for alias, owner in owners.items()
        )
        save_details(db, given)
        regrouped = splitting.follow_files(db, course.source_id, dict.fromkeys(owners))
        enrolment_of = enrol(db, course.id, identities.find_people(db, course.source_id, keys))
    if speaker.kind == "operator's file":
        identities.derive_names(db, enrolment_of.values())
    sections.save_lms_sections(
        db, {enrolment_of[each.id]: each.lms_sections for each in members if each.lms_sections}
    )
    changed |= facts.with_answers(db, derive_memberships(db, set(enrolment_of.values())))
    return SavedRoster(enrolment_of, changed, regrouped)


def _details(member: Member, columns: Collection[str], speaker: Speaker) -> Iterator[tuple[str, Any]]:
    if member.name and speaker != LMS:
        yield "name", member.name
    values = {
        "role": member.role,
        "left": write_time(member.left),
        "result": member.result,
        "section": member.sections,
    }
    yield from ((column, value) for column, value in values.items() if value or column in columns)


def enrol_students(
    db: Connection, course: Course, rows: Iterable[AnswerRow | ActivityRow | ScoreRow], speaker: Speaker
) -> dict[str, int]:
    """Enrol the students of a file's answers, activity or scores. The erased get no enrolment."""
    first_seen: dict[tuple[str, str], datetime] = {}
    for row in rows:
        seen = row.student, FIRST_SEEN_LOCAL if is_local(row.time) else FIRST_SEEN
        if seen not in first_seen or row.time < first_seen[seen]:
            first_seen[seen] = row.time
    if not (keys := {key for key, _ in first_seen}):
        return {}
    keys -= find_erased(db, course.source_id, keys)
    enrolment_of, now = enrol(db, course.id, _ensure_people(db, course, keys, speaker)), datetime.now(UTC)
    said = (
        StatedDetail(course.id, "member", key, detail, write_time(time), speaker, now, enrolment_of[key])
        for (key, detail), time in first_seen.items()
        if key in keys
    )
    save_details(db, said)
    derive_memberships(db, set(enrolment_of.values()))
    return enrolment_of


def _ensure_people(db: Connection, course: Course, keys: Collection[str], speaker: Speaker) -> dict[str, int]:
    if speaker.is_teacher:
        return outsiders.ensure_people_for_teacher(db, course, keys)
    return identities.ensure_people(db, course.source_id, keys)


def _refuse_listed(db: Connection, source_id: int, owners: Mapping[str, str]) -> None:
    """Refuse an alias that a roster lists as a person. It is likely a mistake."""
    statement = """
        SELECT key FROM people JOIN enrolments ON person_id = people.id
        JOIN standings ON enrolment_id = enrolments.id AND event_id IS NULL
        WHERE source_id = :source AND key = ANY(:aliases) AND confirmed ORDER BY key LIMIT 1
    """
    if owners and (alias := db.scalar(text(statement), {"source": source_id, "aliases": list(owners)})):
        raise InputError(f"The alias {alias!r} of {owners[alias]!r} is the id of someone else on a roster.")


def ids_and_names(db: Connection, course: Course) -> list[Member]:
    """The key, name and aliases of everyone in the course, as far as the course may know them."""
    return [Member(it.key, it.name, aliases=tuple(it.aliases)) for it in load_members(db, course.id).values()]


class MemberInCourse(NamedTuple):
    """What a course may know of one of its people."""

    key: str
    name: str | None
    role: str
    left_at: datetime | None
    result: str | None
    sections: list[str]
    aliases: list[str]


def load_members(db: Connection, course_id: int) -> dict[int, MemberInCourse]:
    """Load everyone in a course, by enrolment."""
    own = select(aliases.c.alias).where(aliases.c.person_id == people.c.id, enrolments.c.confirmed)
    everyone = select(
        enrolments.c.id,
        KEY_IN_COURSE,
        NAME_IN_COURSE,
        *enrolments.c["role", "left_at", "result", "roster_sections"],
        func.array(own.order_by(aliases.c.alias).scalar_subquery()),
    )
    rows = everyone.join_from(enrolments, people).where(enrolments.c.course_id == course_id)
    return {row.id: MemberInCourse._make(row[1:]) for row in db.execute(rows.order_by(KEY_IN_COURSE))}
