"""Events keep coming while each part fails in turn. RECOURSE_LONG_FAULTS=1 makes the outages last."""

import json
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count

import httpx
import psutil
import pytest
import redis
from kombu.exceptions import OperationalError

from benchmarks.support import ROOT
from services import queue
from services.core.deliveries import Wording
from services.core.records import WorkKind
from services.core.settings import settings
from services.flows import course_settings
from services.flows.outbound import messages
from services.flows.transaction import transaction
from services.local.processes import free_port, stop_together
from services.local.stack import celery_beat, celery_worker, serves
from tests.support import course
from tests.support.live import LiveService
from tests.support.lms import Lms, _app, serving

OUTAGE_SECONDS = 60 if os.environ.get("RECOURSE_LONG_FAULTS") else 2
DEADLY = "666"


@pytest.fixture
def stack(servers, monkeypatch):
    servers.empty()
    monkeypatch.setenv("no_proxy", "*")
    service = LiveService(servers)
    service.gpu_worker = celery_worker(servers.home, "gpu", "gpu")
    others = {"cpu": "cpu", "deliver": "deliver,weekly"}
    workers = [service.gpu_worker, *(celery_worker(servers.home, *each) for each in others.items())]
    service.beats = [celery_beat(servers.home), celery_beat(servers.home)]
    for process in (*workers, *service.beats):
        process.command = list(process.command)
        process.command[process.command.index("-A") + 1] = "tests.upkeep.saboteur"
        process.environment = {**process.environment, "PYTHONPATH": str(ROOT), "RECOURSE_LEASE_SECONDS": "2"}
    service.processes = [service.web, *workers]
    for process in service.processes:
        process.start()
    try:
        service.wait_for(lambda: serves(settings().public_url))
        yield service
    finally:
        stop_together(service.processes)


class Traffic:
    """Sends quizzes as an LMS does: each again and again, until it is acknowledged."""

    def __init__(self, stack, source):
        self.stack, self.source, self.acknowledged = stack, source, []

    @contextmanager
    def flowing(self):
        over = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(self._send, over)
            try:
                yield
            finally:
                over.set()
        sending.result()

    def _send(self, over):
        rng = random.Random(0)
        for hour in count(1):
            marks = [(each["question"], rng.random() < 0.5) for each in rng.sample(course.QUESTIONS, 3)]
            quiz = course.answers(100 + rng.randrange(40), marks, hours=hour)
            while not self._accepts(quiz):
                if over.wait(0.1):
                    return
            if over.wait(0.25):
                return

    def _accepts(self, quiz):
        with suppress(httpx.TransportError):
            if (response := self.stack.post(self.source, quiz)).status_code != 503:
                response.raise_for_status()
                self.acknowledged += quiz
                return True
        return False

    def goes_on(self):
        so_far = len(self.acknowledged)
        self.stack.wait_for(lambda: len(self.acknowledged) > so_far + 3)


def kill_and_restart(process):
    os.killpg(process.child.pid, signal.SIGKILL)
    process.child.wait()
    process.start()


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def paused(server):
    server.process.child.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.child.send_signal(signal.SIGCONT)


def write_to_a_student(stack, text):
    [(enrolment,)] = stack.sql(
        "SELECT e.id FROM enrolments e JOIN people p ON p.id = person_id AND key = '100'"
    )
    wordings = {enrolment: Wording("Hello", text)}
    with transaction() as db:
        messages.send_to_each(db, course_settings.get_course("lms", "2"), None, wordings, key=text)


def scheduler_runs(stack):
    return sum(value for (value,) in stack.sql("SELECT value FROM totals WHERE name = 'scheduler_runs'"))


def test_nothing_is_lost_or_doubled_while_every_part_fails(stack, servers):
    source, lms, port = stack.add_source(), Lms(stack), free_port()
    lms.listen_at(port)
    lms.add_messenger(), lms.add_webhook()
    course.set_up(stack), course.set_up(stack, course=DEADLY)
    stack.import_rows("roster", [{"student": 7, "role": "teacher"}])
    traffic = Traffic(stack, source)

    with ExitStack() as cleanup:
        # The LMS is away from the start, with a webhook, a message and a digest waiting for it.
        traffic.acknowledged += course.answers(100, course.STRUGGLE)
        stack.post(source, traffic.acknowledged).raise_for_status()
        stack.wait_for(lambda: stack.sql("SELECT FROM plans"))
        stack.sql("UPDATE plans SET opened_at = date_trunc('day', now() - interval '422 min', 'UTC') + '6 h'")
        write_to_a_student(stack, "while the LMS was away")
        stack.wait_for(lambda: len(stack.sql("SELECT DISTINCT kind FROM deliveries WHERE error <> ''")) == 2)
        cleanup.enter_context(serving(_app(lms), port))
        for beat in stack.beats:
            beat.start()
            stack.processes.append(beat)

        with traffic.flowing():
            psutil.Process(stack.web.child.pid).children()[0].kill()
            traffic.goes_on()
            kill_and_restart(stack.web)
            traffic.goes_on()

            (servers.home / "stall").touch()
            stack.wait_for((servers.home / "stalled").exists)
            kill_and_restart(stack.gpu_worker)
            killed_at = datetime.now(UTC)
            stack.wait_for(lambda: not stack.sql("SELECT FROM jobs WHERE due_at < :then", then=killed_at))
            servers.flush_redis()
            traffic.goes_on()

            for away in (stopped, paused):
                with away(servers.redis):
                    write_to_a_student(stack, f"while Redis was {away.__name__}")
                    traffic.goes_on()
                    time.sleep(OUTAGE_SECONDS)
                    traffic.goes_on()

            with stopped(servers.postgres):
                address, auth = f"{source['url']}/statements", (source["username"], source["secret"])
                refusal = stack.http.post(address, json=traffic.acknowledged[:1], auth=auth, timeout=3)
                time.sleep(OUTAGE_SECONDS / 2)
            assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "5")
            runs_before = scheduler_runs(stack)

            deadly = course.answers(1, [(10, False)], course=DEADLY) + course.answers(DEADLY, [(10, True)])
            stack.post(source, deadly[:1]).raise_for_status()
            stack.wait_for(lambda: stack.sql("SELECT FROM people WHERE key = '1'"))
            stack.post(source, deadly[1:]).raise_for_status()
            traffic.goes_on()

        stack.wait_for(lambda: not stack.sql("SELECT FROM deliveries WHERE state = 'pending' LIMIT 1"))
        calm = stack.add_source("calm")
        course.set_up(stack, source="calm")
        stack.settle()
        stack.post(calm, traffic.acknowledged).raise_for_status()
        stack.settle()

    stored = stack.sql("SELECT body FROM events JOIN sources s ON s.id = source_id AND name = 'lms'")
    as_text = Counter(json.dumps(json.loads(body)) for (body,) in stored)
    assert as_text == Counter(map(json.dumps, traffic.acknowledged + deadly))
    plans = course.advice(stack.items("plans"))
    assert len(plans) > 5 and plans == course.advice(stack.items("plans", source="calm"))

    assert [(job["kind"], job["course"]) for job in stack.run("jobs", "failed")] == [("trace", DEADLY)]
    assert stack.sql("SELECT rejection FROM interpretations WHERE rejection IS NOT NULL") == [
        ("failed: workers died while reading it",)
    ]
    assert scheduler_runs(stack) > runs_before

    assert stack.sql("SELECT DISTINCT state FROM deliveries") == [("sent",)]
    announced = [json.loads(body)["data"] for body, _ in lms.webhooks]
    assert sorted((plan["id"], plan["revision"]) for plan in announced) == stack.sql("""
        SELECT plan_id, r.revision FROM plan_revisions r JOIN plans ON plans.id = plan_id
        JOIN enrolments e ON e.id = enrolment_id JOIN people ON people.id = person_id
        JOIN sources s ON s.id = source_id WHERE s.name = 'lms' AND announced ORDER BY 1, 2
    """)
    assert Counter(message["to"] for message in lms.messages) == {"100": 3, "7": 1}
    assert len({message["text"] for message in lms.messages}) == 4


def test_publishing_to_a_paused_or_stopped_broker_ends_in_an_error(servers):
    queue.wake([WorkKind.SIZE])  # so that there is a connection to go quiet
    for away in (paused, stopped):
        with ThreadPoolExecutor(1) as pool, away(servers.redis), pytest.raises(OperationalError):
            pool.submit(queue._sender().send_task, "worker.drain", [WorkKind.SIZE]).result(timeout=30)


def test_a_worker_outlives_a_failover_of_the_broker(service, servers):
    worker = celery_worker(servers.home, "failover", "deliver")
    with ExitStack() as cleanup:
        broker = cleanup.enter_context(redis.Redis.from_url(servers.redis.url))
        worker.start()
        cleanup.callback(stop_together, [worker])
        worker.wait_until(lambda: broker.info()["blocked_clients"])
        try:
            broker.replicaof("127.0.0.1", broker.get_connection_kwargs()["port"])  # now it is read-only
            worker.wait_until(lambda: "ResponseError" in worker.log.read_text())
        finally:
            broker.replicaof("NO", "ONE")
        queue.wake([WorkKind.DELIVER])
        worker.wait_until(lambda: not broker.exists(f"recourse:waking:{WorkKind.DELIVER}", "deliver"))
        worker.check()
