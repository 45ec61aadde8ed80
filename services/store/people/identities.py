"""People, and the ids that they go by."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select, text

from services.store.bulk import insert_rows
from services.store.people import merging
from services.store.people.enrolments import derive_standings
from services.store.tables.people import aliases, people


def find_people(db: Connection, source_id: int, keys: Collection[str]) -> dict[str, int]:
    """The person whom each key or alias names."""
    statement = """
        SELECT key, id FROM people WHERE source_id = :source AND key = ANY(:keys)
        UNION ALL SELECT alias, person_id FROM aliases WHERE source_id = :source AND alias = ANY(:keys)
    """
    return dict(db.execute(text(statement), {"source": source_id, "keys": list(keys)}).all())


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
