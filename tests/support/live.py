"""The service with its real processes."""

import time
from contextlib import contextmanager

import httpx

from services.core.settings import settings
from services.flows.upkeep import operations
from services.local.processes import stop_together
from services.local.stack import celery_beat, celery_worker, serves, web_server
from tests.support.service import Service


class LiveService(Service):
    def __init__(self, servers):
        self.servers = servers
        self.http = httpx.Client(base_url=settings().public_url, trust_env=False, timeout=60)
        self.web = web_server(servers.home, servers.port)
        self.gpu_worker = celery_worker(servers.home, "gpu", "gpu,train")
        self.cpu_worker = celery_worker(servers.home, "cpu", "cpu,weekly,deliver,fetch")
        self.processes = [self.web, self.gpu_worker, self.cpu_worker, celery_beat(servers.home)]

    def wait_for(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            for process in self.processes:
                process.check()
            assert time.monotonic() < deadline, self.sql("SELECT kind, attempts, error FROM jobs")
            time.sleep(0.1)

    def settle(self):
        self.wait_for(lambda: operations.pending_jobs() == 0)


@contextmanager
def running_service(servers):
    service = LiveService(servers)
    for process in service.processes:
        process.environment = {**process.environment, "RECOURSE_LEASE_SECONDS": "5"}
        process.start()
    try:
        service.wait_for(lambda: serves(settings().public_url))
        yield service
    finally:
        stop_together(service.processes)
