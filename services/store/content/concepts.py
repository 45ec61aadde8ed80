"""The concepts that are in force in a course, and those that once were."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, or_, select, update

from services.core.concept_map import Concept
from services.store.bulk import insert_rows
from services.store.tables.concept_map import former_concepts
from services.store.tables.content import concepts

_former = former_concepts.c


def list_concepts(db: Connection, course_id: int) -> list[Concept]:
    rows = select(*concepts.c[Concept._fields]).filter_by(course_id=course_id).order_by(concepts.c.key)
    return [Concept(*row) for row in db.execute(rows)]


def replace_concepts(db: Connection, course_id: int, wanted: Mapping[str, Concept]) -> None:
    """Make these the course's concepts. The names and addresses of the others are kept as former ones."""
    stored = {concept.key: concept for concept in list_concepts(db, course_id)}
    fresh = [(course_id, *concept) for key, concept in wanted.items() if stored.get(key) != concept]
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE SET name = excluded.name, url = excluded.url,
            suggested = excluded.suggested, url_suggested = excluded.url_suggested,
            description = excluded.description
    """
    insert_rows(db, concepts, ", ".join(["course_id", *Concept._fields]), fresh, clauses)
    if gone := stored.keys() - wanted.keys():
        db.execute(delete(concepts).where(concepts.c.course_id == course_id, concepts.c.key.in_(gone)))
        rows = ((course_id, key, stored[key].name, stored[key].url) for key in gone)
        clauses = "ON CONFLICT (course_id, key) DO UPDATE SET name = excluded.name, url = excluded.url"
        insert_rows(db, former_concepts, "course_id, key, name, url", rows, clauses)


def load_successors(db: Connection, course_id: int) -> dict[str, str | None]:
    """Load the concept that each merged one became, with None for each deleted one."""
    rows = select(_former.key, _former.successor).filter_by(course_id=course_id)
    return dict(db.execute(rows.where(or_(_former.deleted, _former.successor.is_not(None)))).all())


def replace_successors(
    db: Connection, course_id: int, successors: Mapping[str, str | None], names: Mapping[str, str]
) -> bool:
    """Store which concepts are merged or deleted, and say whether that is a change."""
    if load_successors(db, course_id) == successors:
        return False
    db.execute(update(former_concepts).filter_by(course_id=course_id).values(successor=None, deleted=False))
    rows = ((course_id, key, names.get(key), into, into is None) for key, into in successors.items())
    clauses = """
        ON CONFLICT (course_id, key) DO UPDATE SET successor = excluded.successor, deleted = excluded.deleted
    """
    insert_rows(db, former_concepts, "course_id, key, name, successor, deleted", rows, clauses)
    return True
