"""The web server while clients stall, or send more than it can hold."""

import socket
import time
from contextlib import ExitStack

import httpx

from services.core.settings import settings
from services.local.processes import stop_together
from services.local.stack import serves, web_server
from webhooks import load


def test_stalled_uploads_are_turned_away_while_probes_and_small_batches_go_through(service, servers):
    source = service.add_source()
    head = (
        f"POST /ingest/lms/statements HTTP/1.1\r\nHost: lms\r\nAuthorization: Bearer {source['secret']}\r\n"
        f"Content-Length: {30 * 2**20}\r\n\r\n[{{}},"
    )
    with ExitStack() as cleanup:
        (web := web_server(servers.home, servers.port)).start()
        cleanup.callback(stop_together, [web])
        while not serves(settings().public_url):
            web.check()
            time.sleep(0.1)
        for _ in range(16):
            stalled = cleanup.enter_context(socket.create_connection(("127.0.0.1", servers.port)))
            stalled.sendall(head.encode())
        service.http = cleanup.enter_context(httpx.Client(base_url=settings().public_url, trust_env=False))
        assert service.http.get("/healthz").status_code == 200
        assert service.post(source, [{}]).status_code == 200


def test_a_large_batch_with_no_room_gets_503_and_then_its_turn(service, monkeypatch):
    source, batch = service.add_source(), [{"padding": "x" * load.LARGE_BYTES}]
    monkeypatch.setattr(load, "_bytes_in_memory", memory := load.Allowance(2**20, wait_seconds=0))
    memory.take(memory.total)
    refused = service.post(source, batch)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    memory.give_back(memory.total)
    assert [service.post(source, batch).status_code for _ in range(6)] == [200] * 6
    assert service.run("status")["events"] == 1


def test_a_body_of_very_many_tiny_values_is_refused(service):
    refused = service.post(service.add_source(), {"values": [[]] * 1_600_000})
    assert refused.status_code == 413 and "JSON values" in refused.text
