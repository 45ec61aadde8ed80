import json
import os
import re
import subprocess
import sys

import pytest
import structlog

from benchmarks.support import ROOT
from services.core.logs import configure_logging
from services.core.secrets import new_secret
from services.core.settings import Settings


@pytest.mark.parametrize(
    ("command", "variables", "message"),
    [
        ("celery -A worker worker", {"RECOURSE_BROKER_URL": ""}, "RECOURSE_BROKER_URL: Field required"),
        ("celery -A worker beat", {"RECOURSE_LEASE_SECONDS": "soon"}, "RECOURSE_LEASE_SECONDS"),
        (
            "gunicorn -c python:webhooks.gunicorn -b 127.0.0.1:0",
            {"RECOURSE_REQUIRE_SECRET_KEY": "true"},
            "RECOURSE_SECRET_KEY: this deployment needs one",
        ),
        (
            "services.cli migrate",
            {"RECOURSE_DATABASE_URL": "postgresql://127.0.0.1:hunter2/x"},
            "must look like postgresql://",
        ),
    ],
)
def test_a_bad_setting_stops_the_start_with_one_line(command, variables, message, servers, tmp_path):
    environment = os.environ | variables
    result = subprocess.run(
        [sys.executable, "-m", *command.split()],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    [line] = result.stderr.strip().splitlines()
    assert result.returncode and message in line and "hunter2" not in line


def test_the_table_of_settings_has_each_one_with_its_default():
    table = dict(
        re.findall(r"^\| `RECOURSE_(\w+)` \| (.*?) \|", (ROOT / "docs/operations.md").read_text(), re.M)
    )
    assert table.keys() == {name.upper() for name in Settings.model_fields} | {"HOME"}
    for name, field in Settings.model_fields.items():
        default = "required" if field.is_required() else f"`{field.default}`" if field.default else "none"
        assert table[name.upper()].lower() == default.lower() or field.default is False


def test_errors_reach_the_log_without_the_data_or_secrets_that_they_quote(capsys):
    configure_logging("INFO")
    name, secret = "Ada Lovelace", new_secret()
    try:
        int(name)
    except ValueError:
        structlog.get_logger().exception(f"Failed at /teach/{secret}/")
    line = json.loads(capsys.readouterr().err)
    assert line["event"] == "Failed at /teach/(secret)/"
    assert line["exception"].endswith("int(name)\nValueError")


def test_celery_keeps_to_our_broker_and_checks_its_certificate(servers):
    asking = (
        "from worker import app; b = app.connection_for_read(); print(b.port, b.ssl['ssl_cert_reqs'].name)"
    )
    brokers = {"RECOURSE_BROKER_URL": "rediss://127.0.0.1:1/0", "CELERY_BROKER_URL": "redis://127.0.0.1:2/0"}
    answer = subprocess.check_output([sys.executable, "-c", asking], env=os.environ | brokers, text=True)
    assert answer.split() == ["1", "CERT_REQUIRED"]
