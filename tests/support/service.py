"""The service as its users call it: commands and HTTP."""

import json
import logging
import tempfile
from contextlib import redirect_stdout
from functools import cached_property
from io import StringIO
from pathlib import Path

import httpx
import pytest
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import text
from typer.main import get_command

from services import cli
from services.core.settings import home, settings
from services.local.client import write_table
from services.store.database import engine
from services.store.upkeep import backlog
from webhooks import create_app

_RECOURSE = get_command(cli.app)  # built once, since that takes longer than most commands


class Service:
    @cached_property
    def http(self):
        app = create_app()
        app.jinja_env.bytecode_cache = FileSystemBytecodeCache(home())  # or each test compiles them
        # Intake logs from a thread of its own, at times between two tests, when pytest captures nothing.
        logging.getLogger("services.queue").setLevel(logging.WARNING)
        return httpx.Client(transport=httpx.WSGITransport(app), base_url=settings().public_url)

    def run(self, *arguments):
        """A command's JSON result. Its errors are raised."""
        with redirect_stdout(StringIO()) as printed, pytest.raises(SystemExit) as ended:
            _RECOURSE([*map(str, arguments), "--json"])
        assert not ended.value.code, printed.getvalue()
        return json.loads(printed.getvalue())

    def drain(self, kind):
        """Do one batch with the workers' own task."""
        from worker.tasks import run_batch

        run_batch(kind)

    def settle(self):
        while True:
            with engine().connect() as db:
                waiting = backlog.waiting_kinds(db)
            if not waiting:
                break
            for kind in sorted(waiting):
                self.drain(kind)
        assert self.sql("SELECT kind, error FROM jobs") == []

    def sql(self, statement, **values):
        with engine().begin() as db:
            result = db.execute(text(statement), values)
            return [tuple(row) for row in result] if result.returns_rows else []

    def add_source(self, name="lms", kind="moodle"):
        return self.run("source", "add", name, "--kind", kind)

    def post(self, source, statements):
        auth = (source["username"], source["secret"])
        return self.http.post(f"{source['url']}/statements", json=statements, auth=auth)

    def import_rows(self, kind, rows, *, source="lms", course="2"):
        """Import a list of dicts as a CSV file."""
        with tempfile.TemporaryDirectory() as folder:
            path = write_table(Path(folder) / f"{kind}.csv", rows)
            return self.run("import", kind, path, "--source", source, "--course", course)

    @cached_property
    def bearer(self):
        return {"Authorization": f"Bearer {self.run('token', 'add', 'tests')['token']}"}

    def items(self, what, *, source="lms", course="2", **query):
        """Every page of an API list."""
        response = self.http.get(
            f"/api/v1/{what}", params={"source": source, "course": course, **query}, headers=self.bearer
        )
        page = response.raise_for_status().json()
        items = page["items"]
        while page["next"]:
            page = self.http.get(page["next"], headers=self.bearer).raise_for_status().json()
            items += page["items"]
        return items
