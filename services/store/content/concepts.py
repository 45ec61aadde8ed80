"""A curriculum's concepts."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from services.core.uploads import Named
from services.store.bulk import insert_rows, keep_if_blank
from services.store.tables.content import concepts


def save_concepts(db: Connection, curriculum_id: int, named: Iterable[Named]) -> None:
    """Add concepts or fill in their details. This changes no plan: only questions and links do."""
    rows = {concept.id: (curriculum_id, *concept) for concept in named}
    clauses = f"ON CONFLICT (curriculum_id, key) DO UPDATE SET {keep_if_blank('concepts')}"
    insert_rows(db, concepts, "curriculum_id, key, name, url", rows.values(), clauses)


def describe_concepts(db: Connection, curriculum_id: int, described: Sequence[Named]) -> None:
    """Set names and addresses. Unlike in an import, a blank address means that there is no material."""
    new = insert(concepts)
    fresh = {"name": new.excluded.name, "url": new.excluded.url}
    rows = [
        {"curriculum_id": curriculum_id, "key": key, "name": name, "url": url} for key, name, url in described
    ]
    db.execute(new.on_conflict_do_update(constraint=concepts.primary_key, set_=fresh), rows)
