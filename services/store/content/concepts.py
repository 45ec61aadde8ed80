"""A curriculum's concepts and the links between them."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection, Row, delete, select
from sqlalchemy.dialects.postgresql import insert

from services.core.records import Course
from services.core.uploads import LinkKind, Named
from services.store.bulk import insert_rows, keep_if_blank
from services.store.content.curricula import course_ids_of
from services.store.tables import content
from services.store.tables.content import concepts, links


def save_concepts(db: Connection, course: Course, concepts: Iterable[Named]) -> set[int]:
    known = select(content.concepts.c.key).where(content.concepts.c.curriculum_id == course.curriculum_id)
    before = set(db.scalars(known))
    rows = {concept.id: (course.curriculum_id, *concept) for concept in concepts}
    clauses = f"ON CONFLICT (curriculum_id, key) DO UPDATE SET {keep_if_blank('concepts')}"
    insert_rows(db, content.concepts, "curriculum_id, key, name, url", rows.values(), clauses)
    return set() if before.issuperset(rows) else course_ids_of(db, course.curriculum_id)


def save_links(db: Connection, course: Course, links: Mapping[tuple[str, str], LinkKind]) -> set[int]:
    table = content.links
    mine = table.c.curriculum_id == course.curriculum_id
    before = {(source, target): kind for _, source, target, kind in db.execute(select(table).where(mine))}
    changes = {
        pair: kind for pair, kind in links.items() if len(set(pair)) == 2 and before.get(pair, "none") != kind
    }
    if not changes:
        return set()
    rows = ((course.curriculum_id, *pair, kind) for pair, kind in changes.items())
    clauses = "ON CONFLICT (curriculum_id, source, target) DO UPDATE SET kind = excluded.kind"
    insert_rows(db, table, "curriculum_id, source, target, kind", rows, clauses)
    db.execute(delete(table).where(mine, table.c.kind == "none"))
    return course_ids_of(db, course.curriculum_id)


def list_links(db: Connection, curriculum_id: int) -> Sequence[Row]:
    rows = select(links.c.source, links.c.target, links.c.kind).where(links.c.curriculum_id == curriculum_id)
    return db.execute(rows.order_by(links.c.source, links.c.target)).all()


def describe_concepts(db: Connection, curriculum_id: int, described: Sequence[Named]) -> None:
    """Unlike an import, this takes a blank address to mean that there is no material."""
    new = insert(concepts)
    fresh = {"name": new.excluded.name, "url": new.excluded.url}
    rows = [
        {"curriculum_id": curriculum_id, "key": key, "name": name, "url": url} for key, name, url in described
    ]
    db.execute(new.on_conflict_do_update(constraint=concepts.primary_key, set_=fresh), rows)
