"""The people whom a teacher's file names, and whom neither the LMS nor an operator placed in the course.

The teacher must learn nothing of them, not even that two ids are one person's.
"""

from collections.abc import Collection

from sqlalchemy import Connection, text

from services.core.errors import InputError
from services.core.language import _
from services.core.records import Course
from services.store.people import identities

_IDS_OF_MEMBERS = """
    SELECT unnest(key || ARRAY(SELECT alias FROM aliases WHERE aliases.person_id = people.id)), person_id
    FROM enrolments JOIN people ON people.id = person_id WHERE course_id = :course AND confirmed
"""


def ensure_people_for_teacher(db: Connection, course: Course, keys: Collection[str]) -> dict[str, int]:
    """Find or create the person behind each id. Each id of an outsider gets a person of its own."""
    values = {"course": course.id}
    members: dict[str, int] = dict(db.execute(text(_IDS_OF_MEMBERS), values).all())
    statement = "SELECT roster_key, person_id FROM enrolments WHERE course_id = :course AND NOT confirmed"
    outsiders: dict[str, int] = dict(db.execute(text(statement), values).all())
    known = outsiders | members
    new = {key for key in keys if key not in known}
    _refuse_mixed_ids(new.union(outsiders))
    person_of = identities.ensure_people(db, course.source_id, new)
    aliases = identities.find_alias_owners(db, course.source_id, new.union(outsiders))
    named_by = {person: key for key, person in outsiders.items()}
    # A person's own key can name nobody else, so it goes first, and an alias that came earlier makes way.
    for key in sorted(new, key=lambda key: (key in aliases, key)):
        person = known[key] = person_of[key]
        if person not in named_by:
            named_by[person] = key
        elif key in aliases:
            known[key] = identities.ensure_stand_in(db, course.source_id, key, person)
        else:
            alias = named_by[person]
            known[alias] = identities.ensure_stand_in(db, course.source_id, alias, person)
            moving = "UPDATE enrolments SET person_id = :new WHERE (course_id, person_id) = (:course, :old)"
            db.execute(text(moving), values | {"old": person, "new": known[alias]})
    return {key: known[key] for key in keys}


def _refuse_mixed_ids(outsiders: set[str]) -> None:
    """Refuse to name outsiders both by address and by id.

    The LMS could later show an address and a guessed id to be one person, and their rows would become one.
    The refusal depends only on what the teacher knows already, so it shows nothing itself.
    """
    addresses = {key for key in outsiders if "@" in key}
    if addresses and (others := outsiders - addresses):
        raise InputError(
            _(
                "The LMS has placed neither %(address)r nor %(id)r in this course, and its "
                "files may name such people by email address or by id, but not by both. "
                "Use one kind, or ask an operator to import this file.",
                address=min(addresses),
                id=min(others),
            )
        )
