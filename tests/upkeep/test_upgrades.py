from pathlib import Path

import pytest
from alembic import command

from services.store.database import engine
from services.store.schema import alembic_config
from tests.support import course


@pytest.fixture
def no_tables(service):
    service.sql("ALTER SCHEMA public RENAME TO set_aside; CREATE SCHEMA public")
    yield
    service.sql("DROP SCHEMA public CASCADE; ALTER SCHEMA set_aside RENAME TO public")


def test_data_from_the_first_schema_works_after_every_migration(service, no_tables):
    assert service.http.get("/readyz").status_code == 503
    with engine().begin() as db:
        command.upgrade(alembic_config(db), "0001")
        db.exec_driver_sql(Path(__file__).with_name("first_schema.sql").read_text())
    service.run("migrate")

    source = {"url": "/ingest/lms", "username": "lms", "secret": "an old secret"}
    service.post(
        source, course.answers(1, [(33, False)]) + course.answers(13, [(33, False)])
    ).raise_for_status()
    service.settle()
    service.bearer = {"Authorization": "Bearer an old token"}
    assert [
        (plan["student"], plan["target"], plan["inputs"]["answers"]) for plan in service.items("plans")
    ] == [("1", "pow", 4)]
    exported = service.run("privacy", "export", "--source", "lms", "--student", "ada@example.edu")
    assert [note["text"] for note in exported["notes"]] == ["Do come by."]
    assert service.sql("SELECT key FROM people") == [("1",)]


def test_a_server_stays_ready_when_the_next_release_has_migrated(service, no_tables):
    service.run("migrate")
    service.sql("UPDATE alembic_version SET version_num = 'later'")
    assert service.http.get("/readyz").status_code == 200
