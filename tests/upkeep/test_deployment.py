"""The files in deploy/, and their very commands run as plain processes on a restored dump."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import httpx
import kubernetes_validate
import pytest
import yaml
from standardwebhooks import Webhook

from benchmarks.support import ROOT
from services.core.settings import Settings, secret_key
from services.local.processes import Process, free_port, stop_together
from services.local.programs import find_or_install
from services.local.stack import serves
from services.queue import QUEUES
from tests.support import course
from tests.support.live import LiveService
from tests.support.lms import running_lms
from tests.support.service import Service

DEPLOY = ROOT / "deploy"
SECRETS = dict.fromkeys(("RECOURSE_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD"), "0" * 32)
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
OURS = {name: service["command"] for name, service in COMPOSE.items() if "build" in service}
IMAGE_COMMANDS = [
    json.loads(each) for each in re.findall("^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.M)
]


def tool(name, *arguments, **environment):
    if not shutil.which(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Install {name} to run this test.")
    variables = {"PATH": os.environ["PATH"], **environment}
    return subprocess.run([name, *arguments], env=variables, cwd=DEPLOY, capture_output=True, text=True)


def compose_config(**variables):
    options = "--env-file", os.devnull, "--profile", "gpu", "config"
    return tool("docker-compose", *options, RECOURSE_PUBLIC_URL="https://recourse.example", **variables)


def test_compose_is_valid_and_passes_every_setting_on():
    result = compose_config(**SECRETS)
    assert result.returncode == 0, result.stderr
    services = yaml.safe_load(result.stdout)["services"]
    assert services["tracing-gpu"]["build"]["target"] == "cuda-worker"
    passed = {name.removeprefix("RECOURSE_").lower() for name in services["cpu"]["environment"]}
    assert passed == Settings.model_fields.keys() - {"require_secret_key", "expect_gpu"}  # set by the images


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    result = compose_config(**{name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode and missing in result.stderr


def test_manifests_fit_the_schemas_and_run_the_commands_of_compose():
    result = tool("kustomize", "build", "kubernetes")
    assert result.returncode == 0, result.stderr
    pods = {}
    for resource in yaml.safe_load_all(result.stdout):
        kubernetes_validate.validate(resource, "1.32", strict=True)
        if "template" in resource["spec"]:
            pods[resource["metadata"]["name"].removeprefix("recourse-")] = resource["spec"]["template"][
                "spec"
            ]
    assert {name: pod["containers"][0]["command"] for name, pod in pods.items()} == OURS
    for name, pod in pods.items():
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert "RECOURSE_SECRET_KEY" in [each["name"] for each in container["env"] if "valueFrom" in each]
        assert ("livenessProbe" in container) == (name not in ("migrate", "beat"))


def test_alerts_pass_promtool_and_each_has_its_metrics_and_a_runbook_section(service):
    for arguments in (("check", "rules", "alerts.yaml"), ("test", "rules", "alerts.test.yaml")):
        result = tool("promtool", *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
    service.add_source()
    metrics, rules = service.http.get("/metrics").text, (DEPLOY / "alerts.yaml").read_text()
    assert set(re.findall(r"recourse_\w+", rules)) <= set(re.findall(r"^\w+", metrics, re.M))
    sections = re.findall(r"^\| `(Recourse\w+)`", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert sections == re.findall(r"alert: (\w+)", rules)


class Deployment(LiveService):
    """Each process has a folder of its own, as in a container."""

    def __init__(self, folders, environment):
        self.url = f"http://127.0.0.1:{free_port()}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        self.environment = environment | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.folders, self.processes = folders, []

    def process(self, name, command):
        home = self.folders.mktemp(name)
        own = {"RECOURSE_HOME": str(home), "RECOURSE_ALIVE_FILE": str(home / "alive"), "C_FORCE_ROOT": "1"}
        command = [part.replace("0.0.0.0:8000", self.url.removeprefix("http://")) for part in command]
        process = Process(name, command, home, self.environment | own)
        process.start()
        return process

    def metrics(self):
        lines = (line.rpartition(" ") for line in self.http.get("/metrics").text.splitlines())
        return {name: float(value) for name, _, value in lines if name.startswith("recourse")}

    def settle(self):
        self.wait_for(lambda: self.metrics()["recourse_pending_jobs"] == 0)

    def logs(self):
        lines = [(each.name, line) for each in self.processes for line in each.log.read_text().splitlines()]
        return [json.loads(line) | {"process": name} for name, line in lines if line.startswith("{")]

    def post(self, source, statements):
        return super().post(source | {"url": f"{self.url}/ingest/lms"}, statements).raise_for_status()


def restore_dump(servers, folder):
    """The runbook's commands."""
    programs, restored = find_or_install("initdb", servers.home).resolve().parent, f"{servers.postgres.url}2"
    for program, *arguments in (
        ("pg_dump", "--format=custom", "--file", folder / "dump", servers.postgres.url),
        ("createdb", "--maintenance-db", servers.postgres.url, "postgres2"),
        ("pg_restore", "--no-owner", "--exit-on-error", "--dbname", restored, folder / "dump"),
    ):
        subprocess.run([programs / program, *arguments], check=True)
    return restored


@pytest.fixture(scope="module")
def deployed(servers, tmp_path_factory):
    servers.empty()
    before = Service()
    with running_lms(before) as lms:
        source, webhook = before.add_source(), lms.add_webhook()
        course.set_up(before)
        before.import_rows("roster", [{"student": "ada.lovelace", "name": "Ada Lovelace"}])
        before.import_rows(
            "answers", [{"student": 1, "question": 30, "correct": 0, "time": course.START}] * 3
        )
        before.settle()
        before.post(source, course.answers(2, course.STRUGGLE))  # and still waiting in the dump
        plans, bearer = before.items("plans"), before.bearer
        environment = {
            "RECOURSE_DATABASE_URL": restore_dump(servers, tmp_path_factory.mktemp("backup")),
            "RECOURSE_SECRET_KEY": secret_key().decode(),
            "RECOURSE_REQUIRE_SECRET_KEY": "true",
            "no_proxy": "*",
        }
        servers.empty()
        after = Deployment(tmp_path_factory, environment)
        vars(after).update(source=source, webhook=webhook, lms=lms, plans_before=plans, bearer=bearer)
        assert after.process("migrate", OURS["migrate"]).child.wait() == 0
        try:
            after.processes = [after.process(name, OURS[name]) for name in OURS.keys() - {"migrate"}]
            after.wait_for(lambda: serves(after.url))
            after.wait_for(lambda: sum(n for name, n in after.metrics().items() if "_workers{" in name) == 6)
            after.settle()
            yield after
        finally:
            stop_together(after.processes)


def test_a_restored_dump_is_a_working_service(deployed):
    def outline(plans):  # the waiting events go on to name the questions
        kept = ("id", "revision", "opened_at", "target", "mastery", "mastery_after", "evidence")
        return [
            ([plan[name] for name in kept], [step["questions"] for step in plan["steps"]]) for plan in plans
        ]

    assert deployed.plans_before
    assert outline(deployed.items("plans", student="1")) == outline(deployed.plans_before)
    assert deployed.items("plans", student="2")
    body, headers = deployed.lms.webhooks[0]
    assert Webhook(deployed.webhook["secret"]).verify(body, headers)["data"]["student"] == "2"


def test_every_queue_is_served_and_the_workers_pass_their_probe(deployed):
    served = {
        re.search('queue="(.*?)"', name)[1]
        for name, n in deployed.metrics().items()
        if "_workers{" in name and n
    }
    assert served == set(QUEUES.values())
    probe = [part.replace("$$", "$") for part in COMPOSE["cpu"]["healthcheck"]["test"][1:]]
    for process in deployed.processes:
        passes = subprocess.run(probe, env=process.environment, capture_output=True).returncode == 0
        assert passes == (process.name not in ("web", "beat"))


def test_the_images_own_commands_are_those_of_compose():
    assert [OURS["tracing-gpu"], OURS["cpu"], OURS["web"]] == IMAGE_COMMANDS


def test_logs_follow_an_event_to_its_delivery_and_say_nothing_of_the_student(deployed):
    [statement] = course.answers("ada.lovelace", [(30, False)])
    statement["actor"]["name"], statement["result"]["response"] = "Ada Lovelace", "my secret answer"
    deployed.post(deployed.source, [statement, *course.answers("ada.lovelace", [(31, False)], hours=1)])
    deployed.settle()
    deployed.wait_for(lambda: [line for line in deployed.logs() if line["event"] == "Events received"])
    event = max(line["events"][0] for line in deployed.logs() if line["event"] == "Events received")

    def trail():
        return {
            line.get("work", line["event"]) for line in deployed.logs() if event in line.get("events", ())
        }

    deployed.wait_for(lambda: "Delivery" in trail() and "size" in trail())
    assert trail() == {"Events received", "Events interpreted", "trace", "explain", "size", "Delivery"}
    everything = "".join(process.log.read_text() for process in deployed.processes).lower()
    passwords = [httpx.URL(os.environ[f"RECOURSE_{name}_URL"]).password for name in ("DATABASE", "BROKER")]
    for private in (
        "lovelace",
        "secret answer",
        deployed.source["secret"],
        deployed.webhook["secret"],
        *passwords,
    ):
        assert private.lower() not in everything
    deployed.wait_for(lambda: deployed.metrics()["recourse_time_to_plan_seconds_count"] >= 2)
    deployed.wait_for(lambda: deployed.metrics()['recourse_deliveries_total{state="sent"}'] >= 2)


def test_two_workers_with_no_shared_folder_share_the_work_and_repeat_none(deployed):
    deployed.post(
        deployed.source, [each for n in range(100, 220) for each in course.answers(n, course.STRUGGLE)]
    )

    def traced():
        by_worker = defaultdict(list)
        for line in deployed.logs():
            if line.get("work") == "trace":
                by_worker[line["process"]] += line["events"]
        return by_worker

    deployed.wait_for(lambda: sum(map(len, traced().values())) >= 120 * len(course.STRUGGLE))
    deployed.settle()
    assert traced().keys() == {"tracing", "tracing-gpu"}
    assert set(Counter(event for events in traced().values() for event in events).values()) == {1}
