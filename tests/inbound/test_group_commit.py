"""Requests that arrive during a commit share the next one, and none is answered before its own."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from services.local import moodle
from services.store.inbound import group_commit
from services.store.inbound.group_commit import commit_together
from tests.support.course import START


def send_during_a_commit(outcome):
    """Send events 1 to 3 while event 0 is being committed. Returns the commits, and those three requests."""
    commits, begun, may_end = [], threading.Event(), threading.Event()

    def commit(raws):
        commits.append(sorted(raws))
        begun.set()
        may_end.wait()
        return list(raws) if raws == [0] else outcome(raws)

    with ThreadPoolExecutor(4) as pool:
        pool.submit(commit_together, "lms", [0], commit)
        begun.wait()
        requests = [pool.submit(commit_together, "lms", [event], commit) for event in (1, 2, 3)]
        while sum(len(group.raws) for group in list(group_commit._gathering.values())) < 3:
            time.sleep(0.01)
        of_another_sender = commit_together("other", [9], list)
        answered_early = any(request.done() for request in requests)
        may_end.set()
    assert of_another_sender == [9] and not answered_early
    return commits, requests


def test_waiting_requests_share_one_commit_and_each_new_event_is_reported_once():
    commits, requests = send_during_a_commit(list)
    assert commits == [[0], [1, 2, 3]]
    assert sorted(event for request in requests for event in request.result()) == [1, 2, 3]


def test_a_lapsed_secret_refuses_every_request_of_the_group():
    _, requests = send_during_a_commit(lambda raws: None)
    assert [request.result() for request in requests] == [None] * 3


def test_a_failed_commit_fails_every_request_of_the_group():
    _, requests = send_during_a_commit(lambda raws: 1 / 0)
    for request in requests:
        with pytest.raises(ZeroDivisionError):
            request.result()


def test_each_statement_is_stored_when_it_is_acknowledged_and_a_resend_is_not(service):
    source = service.add_source()
    service.http.get("/healthz")

    def send(number):
        student = number // 2  # each twice
        service.post(source, [moodle.answered(2, f"s{student}s", 1, True, START)]).raise_for_status()
        statement = "SELECT count(*) FROM events WHERE encode(body, 'escape') LIKE :name"
        return service.sql(statement, name=f"%s{student}s%")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(send, range(120))) == [[(1,)]] * 120
    assert service.sql("SELECT count(*) FROM pending_events") == [(60,)]
