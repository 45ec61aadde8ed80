"""People, and the ids that they go by."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select, text

from services.store.bulk import insert_rows
from services.store.people import merging
from services.store.people.memberships import derive_memberships
from services.store.tables.people import aliases, people


def find_people(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    """The person whom each key or alias names. An alias names its owner, and not a stand-in."""
    statement = """
        SELECT key, id, false AS is_alias FROM people WHERE source_id = :source AND key = ANY(:keys)
        UNION ALL SELECT alias, person_id, true FROM aliases WHERE source_id = :source AND alias = ANY(:keys)
        ORDER BY is_alias
    """
    rows = db.execute(text(statement), {"source": source_id, "keys": list(keys)})
    return {key: person_id for key, person_id, _ in rows}


def find_alias_owners(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    statement = "SELECT alias, person_id FROM aliases WHERE source_id = :source AND alias = ANY(:keys)"
    return dict(db.execute(text(statement), {"source": source_id, "keys": list(keys)}).all())


def find_with_stand_ins(db: Connection, source_id: int, keys: Collection[str]) -> set[int]:
    """Find every record of the people with these ids."""
    own = select(people.c.id).where(people.c.source_id == source_id, people.c.key.in_(keys))
    return {*db.scalars(own), *find_alias_owners(db, source_id, keys).values()}


def ensure_people(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    known = find_people(db, source_id, keys)
    if new := [key for key in keys if key not in known]:
        insert_rows(db, people, "source_id, key", ((source_id, key) for key in new), "ON CONFLICT DO NOTHING")
        known |= find_people(db, source_id, new)
    return known


def ensure_stand_in(db: Connection, source_id: int, alias: str, owner_id: int) -> int:
    """Find or create a separate person whose key is an alias. The owner's opt-out holds for them too."""
    statement = """
        INSERT INTO people (source_id, key, opted_out_at)
        SELECT :source, :alias, opted_out_at FROM people WHERE id = :owner
        ON CONFLICT (source_id, key) DO UPDATE SET opted_out_at = excluded.opted_out_at RETURNING id
    """
    return db.execute(text(statement), {"source": source_id, "alias": alias, "owner": owner_id}).scalar_one()


def name_people(db: Connection, names: Mapping[int, str], *, replace: bool) -> None:
    """Store the names that the LMS gives. With `replace` they outrank the names known so far."""
    statement = """
        UPDATE people SET lms_name = new.name,
            lms_named_at = CASE WHEN :replace THEN clock_timestamp() END,
            name = CASE WHEN :replace THEN new.name ELSE coalesce(people.name, new.name) END
        FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[])) AS new (id, name)
        WHERE people.id = new.id AND (lms_name IS NULL OR :replace AND (
            lms_named_at IS NULL OR (people.name, lms_name) IS DISTINCT FROM (new.name, new.name)))
    """
    if names:
        db.execute(text(statement), {"ids": list(names), "names": list(names.values()), "replace": replace})


def derive_names(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Name these enrolments' people as the latest operator's roster does, or else as the LMS does."""
    # A person at a time, so that each is read through an index however stale the statistics are.
    statement = """
        WITH derived AS MATERIALIZED (
            SELECT id, coalesce((
                SELECT value #>> '{}'
                FROM (SELECT id FROM enrolments WHERE person_id = people.id OFFSET 0) AS own,
                    LATERAL (SELECT * FROM stated_details WHERE enrolment_id = own.id OFFSET 0) AS said
                WHERE (subject, detail, speaker) = ('member', 'name', :speaker)
                    AND stated_at > coalesce(lms_named_at, '-infinity')
                ORDER BY stated_at DESC, said.key DESC LIMIT 1), lms_name) AS name
            FROM people
            WHERE id = ANY(ARRAY(SELECT person_id FROM enrolments WHERE id = ANY(CAST(:ids AS bigint[]))))
        )
        UPDATE people SET name = derived.name FROM derived
        WHERE people.id = derived.id AND people.name IS DISTINCT FROM derived.name
    """
    if enrolment_ids:
        db.execute(text(statement), {"ids": list(enrolment_ids), "speaker": "operator's file"})


def link_aliases(
    db: Connection, source_id: int, owners: Mapping[str, str], *, by_lms: bool = True
) -> set[int]:
    """Make each alias name its owner. What was stored under the alias alone becomes the owner's.

    Returns the enrolments that gained facts. The caller holds the source's lock.
    """
    if not owners:
        return set()
    person_of = ensure_people(db, source_id, set(owners.values())) | find_people(db, source_id, owners)
    changed: set[int] = set()
    links = {alias: owner for alias, owner in owners.items() if person_of.get(alias) != person_of[owner]}
    merges = {}
    for alias, owner in links.items():
        stand_in = (people.c.source_id == source_id) & (people.c.key == alias)
        if alias in person_of and (old := db.scalar(select(people.c.id).where(stand_in))):
            if old == person_of[owner]:  # an earlier link of this batch has made them one
                continue
            if not by_lms:
                merges[alias] = merging.describe_merge(db, old, person_of[owner])
            changed |= merging.merge_people(db, old, person_of[owner])
            person_of = {key: person_of[owner] if each == old else each for key, each in person_of.items()}
    insert_rows(
        db,
        aliases,
        "source_id, alias, person_id, merged",
        ((source_id, alias, person_of[owner], merges.get(alias)) for alias, owner in links.items()),
        "ON CONFLICT (source_id, alias) DO UPDATE "
        "SET (person_id, merged) = (excluded.person_id, excluded.merged)",
    )
    if by_lms:
        statement = """
            UPDATE aliases SET lms_owner = owner
            FROM unnest(CAST(:aliases AS text[]), CAST(:owners AS text[])) AS new (alias, owner)
            WHERE (source_id, aliases.alias) = (:source, new.alias) AND lms_owner IS DISTINCT FROM owner
        """
        db.execute(text(statement), {"source": source_id, "aliases": [*owners], "owners": [*owners.values()]})
    derive_memberships(db, changed)
    derive_names(db, changed)
    return changed
