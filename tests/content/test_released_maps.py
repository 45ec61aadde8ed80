"""The concepts, links and question maps that the first release stored become entries that say the same."""

from alembic import command

from services.core.changes import CourseChange
from services.flows.content.map_building import rebuild_map
from services.flows.transaction import transaction
from services.store import courses
from services.store.schema import alembic_config
from tests.upkeep.test_upgrades import no_tables, released  # noqa: F401

CONCEPTS = "SELECT courses.id, concepts.key, concepts.name, url FROM concepts JOIN courses"
MAP = (
    "SELECT * FROM links",
    "SELECT course_id, question, concept FROM question_concepts",
    "SELECT course_id, key, name, url, in_bank, same_as, concepts FROM questions",
    "SELECT * FROM outcomes",
)


def test_rebuilding_an_upgraded_map_changes_nothing(service, released):  # noqa: F811
    with transaction() as db:
        command.upgrade(alembic_config(db), "0019")
    # The Moodle plugin, which came after the release, reports question 12 in its category.
    service.sql("""
        INSERT INTO snapshots (course_id, kind, item, taken_at, event_id, assessments, details)
        SELECT course_id, 'question', 1, now(), 1, '{}',
            '{"key": "12", "name": "Explain", "categories": ["SQL", "Joins"], "versions": []}'
        FROM question_concepts WHERE concept = 'SQL/Joins'
    """)
    before = [sorted(service.sql(each), key=repr) for each in (f"{CONCEPTS} USING (curriculum_id)", *MAP)]
    service.run("migrate")
    changes: set[CourseChange] = set()
    with transaction() as db:
        for course in courses.list_courses(db):
            changes |= rebuild_map(db, course).changes
    after = [sorted(service.sql(each), key=repr) for each in (f"{CONCEPTS} ON courses.id = course_id", *MAP)]
    assert all(before) and after == before and changes == set()
    origins = set(service.sql("SELECT concept, origin FROM question_concepts"))
    assert {("SQL/Joins", "lms"), ("poem", "file")} <= origins
