"""Lists of a course's people, from files and from the LMS."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from services.core import uploads
from services.core.errors import InputError
from services.core.records import Course
from services.core.uploads import Member
from services.store.bulk import insert_rows
from services.store.inbound import facts
from services.store.people import sections
from services.store.people.enrolments import derive_standings, ensure_enrolments, keep_roster_keys
from services.store.people.erasures import extend_erasures, find_erased
from services.store.people.identities import ensure_people, link_aliases, name_people
from services.store.sources import lock_source
from services.store.tables.inbound import standings
from services.store.tables.people import KEY_IN_COURSE, NAME_IN_COURSE, aliases, enrolments, people


class SavedRoster(NamedTuple):
    enrolment_of: dict[str, int]  # by each member's id
    changed: set[int]  # the enrolments whose answers now count differently


def store_roster(
    db: Connection,
    course: Course,
    members: Sequence[Member],
    columns: Collection[str],
    *,
    by_teacher: bool,
) -> SavedRoster:
    """Store what a roster says. Erased people are left out.

    `columns` names those of role, left, result and section that it speaks for; it leaves the others alone.
    """
    lock_source(db, course.source_id)
    gone = find_erased(
        db, course.source_id, (key for member in members for key in (member.id, *member.aliases))
    )
    extend_erasures(db, course.source_id, (alias for m in members if m.id in gone for alias in m.aliases))
    members = [member for member in members if gone.isdisjoint((member.id, *member.aliases))]
    owners = {alias: member.id for member in members for alias in member.aliases if alias != member.id}
    _refuse_listed(db, course.source_id, owners)
    changed = link_aliases(db, course.source_id, owners)
    person_of = ensure_people(db, course.source_id, {member.id for member in members})
    listed = dict.fromkeys((course.id, person) for person in person_of.values())
    places = ensure_enrolments(db, listed, confirm=not by_teacher)
    names = {person_of[member.id]: member.name for member in members if member.name}
    if by_teacher:
        _name_in_course(db, course, names)
    else:
        name_people(db, names, replace=True)
    enrolment_of = {key: places[course.id, person] for key, person in person_of.items()}
    if by_teacher:
        keep_roster_keys(db, enrolment_of)
    if "section" in columns:
        sections.save_roster_sections(db, {enrolment_of[each.id]: each.sections for each in members})
    sections.save_lms_sections(
        db, {enrolment_of[each.id]: each.lms_sections for each in members if each.lms_sections}
    )

    stored = {"role": ["role"], "result": ["result"], "left": ["enrolled", "occurred_at", "local_time"]}
    updated = ["event_id", *(name for column in columns for name in stored.get(column, ()))]
    rows = {
        enrolment_of[each.id]: (
            each.role,
            each.result,
            each.left and False,
            each.left,
            uploads.is_local(each.left),
        )
        for each in members
    }
    insert_rows(
        db,
        standings,
        "enrolment_id, role, result, enrolled, occurred_at, local_time",
        ((enrolment_id, *row) for enrolment_id, row in rows.items()),
        "ON CONFLICT (enrolment_id, coalesce(event_id, 0)) DO UPDATE SET "
        + ", ".join(f"{name} = excluded.{name}" for name in updated),
    )
    return SavedRoster(enrolment_of, changed | facts.with_answers(db, derive_standings(db, rows)))


def _name_in_course(db: Connection, course: Course, names: Mapping[int, str]) -> None:
    statement = """
        UPDATE enrolments SET roster_name = new.name
        FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[])) AS new (person, name)
        WHERE course_id = :course AND person_id = person
    """
    db.execute(text(statement), {"course": course.id, "ids": list(names), "names": list(names.values())})


def _refuse_listed(db: Connection, source_id: int, owners: Mapping[str, str]) -> None:
    """Refuse an alias that a roster lists as a person. It is likely a mistake, and a merge is for good."""
    statement = """
        SELECT key FROM people JOIN enrolments ON person_id = people.id
        JOIN standings ON enrolment_id = enrolments.id AND event_id IS NULL
        WHERE source_id = :source AND key = ANY(:aliases) AND confirmed ORDER BY key LIMIT 1
    """
    if owners and (alias := db.scalar(text(statement), {"source": source_id, "aliases": list(owners)})):
        raise InputError(f"The alias {alias!r} of {owners[alias]!r} is the id of someone else on a roster.")


def ids_and_names(db: Connection, course: Course) -> list[Member]:
    """The key, name and aliases of everyone in the course, as far as the course may know them."""
    own = select(aliases.c.alias).where(aliases.c.person_id == people.c.id, enrolments.c.confirmed)
    everyone = select(KEY_IN_COURSE, NAME_IN_COURSE, func.array(own.scalar_subquery()))
    rows = db.execute(everyone.join_from(enrolments, people).where(enrolments.c.course_id == course.id))
    return [Member(key, name, aliases=tuple(others)) for key, name, others in rows]
