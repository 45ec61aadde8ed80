"""Canvas Live Events: outcome results, the link to a user, and signatures."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import permutations

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from services.core.settings import settings
from tests.support.inbound import (
    CANVAS_ACCOUNT,
    SHARD,
    at,
    canvas_enrolment,
    canvas_event,
    counts,
    deliver,
    history,
    outcome_result,
    stored,
    syllabus,
)


@pytest.fixture
def source(service):
    return service.add_source(kind="canvas")


def marks(service, student="uuid-ann", source="lms"):
    return [correct for *_, correct in history(service, student, source=source)]


def test_a_retake_is_a_further_answer_and_a_regrade_replaces_one(service, source):
    deliver(service, source, outcome_result(0, False), outcome_result(5, False, attempt=2))
    assert history(service, "uuid-ann") == [(None, ("30",), False)] * 2
    deliver(service, source, outcome_result(9, True, attempt=2, assessed=5))
    assert marks(service) == [False, True]


def test_a_retraction_withdraws_what_came_before_it_in_any_order(service):
    events = [
        outcome_result(0, False),
        outcome_result(5, False, workflow_state="deleted"),
        outcome_result(9, True, attempt=2),
    ]
    for number, order in enumerate(permutations(events)):
        deliver(service, service.add_source(f"s{number}", "canvas"), *order)
        assert marks(service, source=f"s{number}") == [True]


@pytest.mark.parametrize("link_first", [False, True])
@pytest.mark.parametrize(
    "link",
    [
        canvas_enrolment(1, 7, user_uuid="uuid-ann"),
        canvas_event("user_updated", 1, {"user_id": str(SHARD + 7), "uuid": "uuid-ann", "name": "Ann"}),
    ],
    ids=["enrolment", "user"],
)
def test_results_reach_the_user_whom_their_uuid_names(service, source, link, link_first):
    events = [canvas_enrolment(0, 7), outcome_result(2, False), link]
    deliver(service, source, *(events[::-1] if link_first else events), outcome_result(3, True, result=2))
    assert marks(service, "7") == [False, True]
    assert service.sql("SELECT key FROM people") == [("7",)]


def test_a_roster_can_supply_the_link(service, source):
    deliver(service, source, outcome_result(2, False))
    assert "user_uuid: 1" in str(service.run("doctor"))
    service.import_rows("roster", [{"student": 7, "alias": "uuid-ann"}])
    assert marks(service, "7") == [False]
    assert "user_uuid" not in str(service.run("doctor"))


def test_an_outcome_event_ties_results_to_the_imported_concept(service, source):
    service.import_rows(
        "canvas-outcomes", [{"vendor_guid": "bio.1", "object_type": "outcome", "title": "Cells"}]
    )
    deliver(service, source, outcome_result(2, False))
    service.sql("DELETE FROM jobs")
    deliver(
        service,
        source,
        canvas_event("learning_outcome_created", 0, {"learning_outcome_id": 30, "vendor_guid": "bio.1"}),
    )
    assert history(service, "uuid-ann") == [(None, ("bio.1",), False)]
    assert syllabus().concepts == ("bio.1",)
    assert service.sql("SELECT kind FROM jobs") == [("replan",)]


def test_changing_section_is_not_leaving(service, source):
    deliver(
        service,
        source,
        canvas_enrolment(0, 7),
        canvas_enrolment(1, 7, enrolment=2),
        canvas_enrolment(2, 7, "deleted"),
    )
    assert stored(service)["enrolments"][0][4] is None
    deliver(service, source, canvas_enrolment(3, 7, "deleted", enrolment=2))
    assert stored(service)["enrolments"][0][4] == at(3)


def test_a_user_from_another_shard_is_not_the_local_user_with_that_number(service, source):
    deliver(service, source, canvas_enrolment(0, 7), canvas_enrolment(0, 10**13 + 7))
    assert [row[1] for row in stored(service)["enrolments"]] == ["7", "80000000000007"]


def test_the_latest_due_date_stands_unless_one_was_imported(service, source):
    def moved(minute, due):
        body = {"assignment_id": 4, "context_type": "Course", "context_id": 2, "due_at": at(due).isoformat()}
        return canvas_event("assignment_updated", minute, body)

    deliver(service, source, moved(2, 200), moved(1, 100))
    assert service.sql("SELECT due_at FROM assessments") == [(at(200),)]
    row = {"student": 7, "assessment": 4, "score": 1, "max": 2, "time": at(3), "due": at(300)}
    service.import_rows("scores", [row])
    deliver(service, source, moved(4, 400))
    assert service.sql("SELECT due_at FROM assessments") == [(at(300),)]


@pytest.fixture
def canvas_key(service, monkeypatch):
    """A signing key, whose public half a stand-in for Canvas serves on loopback."""
    key = rsa.generate_private_key(65537, 2048)
    public = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "march"}

    class Keys(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/jwks" else 500)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": [public]}).encode())

    with HTTPServer(("127.0.0.1", 0), Keys) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(settings(), "canvas_keys_url", f"http://127.0.0.1:{server.server_port}/jwks")
        yield key
        server.shutdown()


def signed(event, key, algorithm="RS256"):
    return jwt.encode(event, key, algorithm, headers={"kid": "march"})


def test_a_signed_event_needs_canvass_key_and_our_account(service, source, canvas_key):
    event = outcome_result(0, False)
    foreign = event | {"metadata": event["metadata"] | {"root_account_uuid": "another-customer"}}
    assert service.http.post(source["url"], content=signed(event, canvas_key)).status_code == 401
    service.run("source", "canvas-account", "lms", CANVAS_ACCOUNT)

    for body in (
        json.dumps(event),
        signed(foreign, canvas_key),
        signed(event, rsa.generate_private_key(65537, 2048)),
        signed(event, "a shared secret of thirty-two bytes", "HS256"),
        signed(event, None, "none"),
    ):
        assert service.http.post(source["url"], content=body).status_code == 401
    assert counts(service, "events") == (0,)

    assert service.http.post(source["url"], content=signed(event, canvas_key)).status_code == 200
    assert (
        service.http.post(source["url"], params={"secret": source["secret"]}, json=event).status_code == 200
    )
    assert counts(service, "events") == (1,)


def test_canvas_is_asked_to_retry_while_its_keys_are_away(service, source, canvas_key, monkeypatch):
    service.run("source", "canvas-account", "lms", CANVAS_ACCOUNT)
    monkeypatch.setattr(settings(), "canvas_keys_url", settings().canvas_keys_url + "-down")
    token = signed(outcome_result(0, False), canvas_key)
    assert service.http.post(source["url"], content=token).status_code == 503
    assert (
        service.http.post(source["url"], params={"secret": source["secret"]}, content=token).status_code
        == 200
    )
