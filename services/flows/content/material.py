"""Which of a course's material each student can open."""

from collections.abc import Collection

from sqlalchemy import Connection

from services.core.records import Course
from services.store.content import concepts
from services.store.inbound import snapshots


def closed_material(db: Connection, course: Course, enrolment_ids: Collection[int]) -> dict[int, set[str]]:
    """Find the concepts' addresses that each student cannot open, as far as the LMS has said."""
    with_material = [each for each in concepts.list_concepts(db, course.id) if each.url]
    if not with_material or (outline := snapshots.load_outline(db, course.id)) is None:
        return {key: set() for key in enrolment_ids}
    deleted = {each.url for each in with_material if each.url and each.url_suggested}
    deleted -= {page.url for page in outline.pages}
    access = snapshots.load_access(db, enrolment_ids)
    return {
        key: deleted | {page.url for page in outline.pages if not page.can_be_opened(access.get(key))}
        for key in enrolment_ids
    }
