"""Bringing the schema up to date, wherever the package is installed."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text


def alembic_config(db: Connection | None = None) -> Config:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "migrations:.")
    return config


def migrate(db: Connection) -> str | None:
    # Replicas that start together would otherwise all try to create the same tables.
    db.execute(text("SELECT pg_advisory_xact_lock(hashtext('recourse migrate'))"))
    db.execute(text("SET LOCAL lock_timeout = '30s'"))
    command.upgrade(alembic_config(db), "head")
    return MigrationContext.configure(db).get_current_revision()


def is_current(db: Connection) -> bool:
    """Say whether the schema is up to date. An unknown revision is a later release's, and counts."""
    return db.scalar(text("SELECT version_num FROM alembic_version")) not in {None, *_earlier_revisions()}


@cache
def _earlier_revisions() -> list[str]:
    _head, *earlier = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    return [script.revision for script in earlier]
