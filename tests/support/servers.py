"""The PostgreSQL and Redis that a test run shares."""

import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import redis
from sqlalchemy import text

from services.core.settings import settings
from services.flows.upkeep import operations
from services.local.processes import free_port
from services.local.servers import Server, private_postgres, private_redis, running
from services.store.database import engine
from services.store.tables import metadata


@dataclass
class Servers:
    home: Path
    port: int
    postgres: Server
    redis: Server

    def empty(self):
        # Ids keep rising, so nothing that a process cached from an earlier test can match.
        with engine().begin() as db:
            for table in reversed(metadata.sorted_tables):
                db.execute(text(f"DELETE FROM {table.name}"))
        self.flush_redis()

    def flush_redis(self):
        with redis.Redis.from_url(self.redis.url) as client:
            client.flushall()


@contextmanager
def running_servers(home):
    with running(private_postgres(home)) as postgres, running(private_redis(home)) as broker:
        port = free_port()
        os.environ.update(
            RECOURSE_HOME=str(home),
            RECOURSE_EMBEDDING_MODEL="none",
            RECOURSE_DATABASE_URL=postgres.url,
            RECOURSE_BROKER_URL=broker.url,
            RECOURSE_PUBLIC_URL=f"http://127.0.0.1:{port}",
        )
        settings.cache_clear()
        # Tests kill PostgreSQL but never the machine, so nothing needs to reach the disk.
        with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.execute(text("ALTER SYSTEM SET fsync = off"))
            db.execute(text("SELECT pg_reload_conf()"))
        operations.migrate()
        yield Servers(home, port, postgres, broker)
