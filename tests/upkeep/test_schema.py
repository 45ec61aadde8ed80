from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from services.store.database import engine
from services.store.tables import metadata


def test_migrations_build_the_tables_that_the_code_expects(service):
    with engine().connect() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_migrating_again_from_another_folder_keeps_the_data(service, tmp_path, monkeypatch):
    service.add_source()
    monkeypatch.chdir(tmp_path)
    assert service.run("migrate")["schema"]
    assert service.sql("SELECT name FROM sources") == [("lms",)]
    assert service.http.get("/readyz").json() == {"schema": True, "broker": True}
