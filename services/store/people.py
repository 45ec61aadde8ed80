"""People, the ids that they go by, and their place in each course."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection, func, select, text

from services.core.errors import InputError
from services.core.records import Course
from services.core.secrets import digest
from services.core.uploads import Member
from services.store import facts, jobs, merging
from services.store.bulk import insert_rows
from services.store.events import lock_source
from services.store.tables.inbound import NAME_IN_COURSE, aliases, enrolments, erasures, people, standings

Place = tuple[int, int]  # a course's id and a person's


def find_people(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    """The person whom each key or alias names."""
    statement = """
        SELECT key, id FROM people WHERE source_id = :source AND key = ANY(:keys)
        UNION ALL SELECT alias, person_id FROM aliases WHERE source_id = :source AND alias = ANY(:keys)
    """
    return dict(db.execute(text(statement), {"source": source_id, "keys": list(keys)}).all())


def erased(db: Connection, source_id: int, keys: Iterable[str]) -> set[str]:
    """Those of the keys whose people have been erased, and must not come back."""
    by_digest = {digest(key): key for key in keys}
    found = select(erasures.c.alias_digest).where(
        erasures.c.source_id == source_id, text("alias_digest = ANY(:digests)")
    )
    return {by_digest[each] for each in db.scalars(found, {"digests": list(by_digest)})}


def mark_erased(db: Connection, source_id: int, keys: Iterable[str]) -> None:
    markers = ((source_id, digest(key)) for key in keys)
    insert_rows(db, erasures, "source_id, alias_digest", markers, "ON CONFLICT DO NOTHING")


def extend_erasures(db: Connection, source_id: int, keys: Iterable[str | None]) -> None:
    """Block further ids that erased people turn up with, unless one is somebody else's."""
    if named := {key for key in keys if key}:
        mark_erased(db, source_id, named - find_people(db, source_id, named).keys())


def exclude_erasures(db: Connection, source_id: int) -> None:
    """For an import that holds no lock on the source, and so could store someone just erased."""
    statement = "SELECT pg_advisory_xact_lock_shared(hashtext('erasure'), CAST(:id AS integer))"
    db.execute(text(statement), {"id": source_id})


def exclude_imports(db: Connection, source_id: int) -> None:
    db.execute(
        text("SELECT pg_advisory_xact_lock(hashtext('erasure'), CAST(:id AS integer))"), {"id": source_id}
    )


def ensure_people(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    known = find_people(db, source_id, keys)
    if new := [key for key in keys if key not in known]:
        insert_rows(db, people, "source_id, key", ((source_id, key) for key in new), "ON CONFLICT DO NOTHING")
        known |= find_people(db, source_id, new)
    return known


def name_people(db: Connection, names: Mapping[int, str], *, replace: bool) -> None:
    statement = """
        UPDATE people SET name = new.name
        FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[])) AS new (id, name)
        WHERE people.id = new.id AND (people.name IS NULL OR :replace AND people.name <> new.name)
    """
    if names:
        db.execute(text(statement), {"ids": list(names), "names": list(names.values()), "replace": replace})


def link_aliases(db: Connection, source_id: int, owners: Mapping[str, str]) -> set[int]:
    """Make each alias name its owner. What was stored under the alias alone becomes the owner's.

    Returns the enrolments that gained facts. The caller holds the source's lock.
    """
    if not owners:
        return set()
    person_of = ensure_people(db, source_id, set(owners.values())) | find_people(db, source_id, owners)
    changed = set()
    links = {alias: owner for alias, owner in owners.items() if person_of.get(alias) != person_of[owner]}
    for alias, owner in links.items():
        stand_in = (people.c.source_id == source_id) & (people.c.key == alias)
        if alias in person_of and (old := db.scalar(select(people.c.id).where(stand_in))):
            changed |= merging.merge_people(db, old, person_of[owner])
            person_of = {key: person_of[owner] if each == old else each for key, each in person_of.items()}
    insert_rows(
        db,
        aliases,
        "source_id, alias, person_id",
        ((source_id, alias, person_of[owner]) for alias, owner in links.items()),
        "ON CONFLICT (source_id, alias) DO UPDATE SET person_id = excluded.person_id",
    )
    derive_standings(db, changed)
    return changed


def ensure_enrolments(
    db: Connection, first_seen: Mapping[Place, datetime | None], *, confirm: bool = True
) -> dict[Place, int]:
    """Each place's enrolment, with `joined_at` brought forward to when the person was first seen."""
    statement = """
        SELECT course_id, person_id, id, joined_at, confirmed
        FROM unnest(CAST(:courses AS bigint[]), CAST(:people AS bigint[])) AS asked (course, person),
        LATERAL (
            SELECT * FROM enrolments WHERE course_id = course AND person_id = person LIMIT 1
        ) AS found
    """
    asked = {"courses": [course for course, _ in first_seen], "people": [person for _, person in first_seen]}
    ids, rows = {}, dict(first_seen)
    for course, person, enrolment_id, joined_at, confirmed in db.execute(text(statement), asked):
        ids[course, person] = enrolment_id
        if not joined_at:
            rows[course, person] = None
        seen = rows[course, person]
        if (not seen or joined_at <= seen) and (confirmed or not confirm):
            del rows[course, person]
    clauses = """
        ON CONFLICT (course_id, person_id) DO UPDATE
        SET joined_at = least(enrolments.joined_at, excluded.joined_at),
            confirmed = enrolments.confirmed OR excluded.confirmed
        RETURNING course_id, person_id, id
    """
    new = ((*place, seen, confirm) for place, seen in rows.items())
    saved = insert_rows(db, enrolments, "course_id, person_id, joined_at, confirmed", new, clauses)
    return ids | {(course, person): enrolment_id for course, person, enrolment_id in saved}


def derive_standings(db: Connection, enrolment_ids: Collection[int]) -> set[int]:
    """Role, leaving and result are a roster's word, or else the latest event's. Returns those changed.

    Someone who has stopped teaching the course loses their links to its pages.
    """

    def stated(column: str) -> str:
        return f"""(
            SELECT {column} FROM standings WHERE enrolment_id = id AND {column} IS NOT NULL
            ORDER BY event_id IS NOT NULL, occurred_at DESC, {column} DESC LIMIT 1
        )"""

    statement = f"""
        WITH derived AS MATERIALIZED (
            SELECT id, coalesce({stated("role")}, 'student') AS role, {stated("result")} AS result,
                CASE WHEN roster.enrolment_id IS NULL THEN joined_at END AS joined_at,
                (SELECT CASE WHEN NOT bool_or(enrolled) THEN max(occurred_at) END FROM (
                    SELECT DISTINCT ON (membership) enrolled, occurred_at FROM standings
                    WHERE enrolment_id = id AND enrolled IS NOT NULL
                        AND occurred_at >= coalesce(roster.occurred_at, '-infinity')
                    ORDER BY membership, occurred_at DESC, enrolled DESC
                ) AS latest) AS left_at
            FROM enrolments LEFT JOIN standings roster ON roster.enrolment_id = id AND roster.event_id IS NULL
            WHERE id = ANY(CAST(:ids AS bigint[]))
        ), changed AS (
            UPDATE enrolments e
            SET role = d.role, result = d.result, joined_at = d.joined_at, left_at = d.left_at
            FROM derived d WHERE e.id = d.id
                AND (e.role, e.result, e.joined_at, e.left_at)
                    IS DISTINCT FROM (d.role, d.result, d.joined_at, d.left_at)
            RETURNING e.*
        ), revoked AS (
            DELETE FROM page_links link USING changed
            WHERE (link.course_id, link.person_id) = (changed.course_id, changed.person_id)
                AND link.role = 'teacher' AND (changed.role <> 'teacher' OR left_at < expires_at)
        )
        SELECT id FROM changed
    """
    return set(db.scalars(text(statement), {"ids": list(enrolment_ids)})) if enrolment_ids else set()


def save_roster(
    db: Connection,
    course: Course,
    members: Sequence[Member],
    columns: Collection[str] = ("role",),
    *,
    by_teacher: bool = False,
) -> dict[str, int]:
    """Store what a roster says, and return each member's enrolment. Erased people are left out.

    `columns` names those of role, left and result that the roster speaks for; it leaves the others alone.
    """
    lock_source(db, course.source_id)
    gone = erased(db, course.source_id, (key for member in members for key in (member.id, *member.aliases)))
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

    stored = {"role": ["role"], "result": ["result"], "left": ["enrolled", "occurred_at", "local_time"]}
    updated = ["event_id", *(name for column in columns for name in stored[column])]
    rows = {
        enrolment_of[each.id]: (
            each.role,
            each.result,
            each.left and False,
            each.left,
            facts.is_local(each.left),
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
    jobs.replan_students(db, changed | facts.with_answers(db, derive_standings(db, rows)), backfill=True)
    return enrolment_of


def _name_in_course(db: Connection, course: Course, names: Mapping[int, str]) -> None:
    statement = """
        UPDATE enrolments SET roster_name = new.name
        FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[])) AS new (person, name)
        WHERE course_id = :course AND person_id = person
    """
    db.execute(text(statement), {"course": course.id, "ids": list(names), "names": list(names.values())})


def _refuse_listed(db: Connection, source_id: int, owners: Mapping[str, str]) -> None:
    """Merging cannot be undone, so an alias that a roster has listed as a person is taken for a mistake."""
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
    everyone = select(people.c.key, NAME_IN_COURSE, func.array(own.scalar_subquery()))
    rows = db.execute(everyone.join_from(enrolments, people).where(enrolments.c.course_id == course.id))
    return [Member(key, name, aliases=tuple(others)) for key, name, others in rows]
