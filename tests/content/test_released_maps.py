"""The concepts, links and question maps that the first release stored become entries that say the same."""

from services.core.changes import CourseChange
from services.flows.content.map_building import rebuild_map
from services.flows.transaction import transaction
from services.store import courses
from tests.upkeep.test_upgrades import no_tables, released  # noqa: F401

CONCEPTS = "SELECT courses.id, concepts.key, concepts.name, url FROM concepts JOIN courses"
MAP = (
    "SELECT * FROM links",
    "SELECT course_id, question, concept FROM question_concepts",
    "SELECT course_id, key, name, url, in_bank, same_as, concepts FROM questions",
    "SELECT * FROM outcomes",
)


def test_rebuilding_an_upgraded_map_changes_nothing(service, released):  # noqa: F811
    before = [sorted(service.sql(each), key=repr) for each in (f"{CONCEPTS} USING (curriculum_id)", *MAP)]
    service.run("migrate")
    changes: set[CourseChange] = set()
    with transaction() as db:
        for course in courses.list_courses(db):
            changes |= rebuild_map(db, course).changes
    after = [sorted(service.sql(each), key=repr) for each in (f"{CONCEPTS} ON courses.id = course_id", *MAP)]
    assert all(before) and after == before and changes == set()
    assert {origin for (origin,) in service.sql("SELECT origin FROM question_concepts")} == {"file", "bank"}
