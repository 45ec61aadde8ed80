"""Each sender gets the reply that it counts as delivered, and bad input gets its cause."""

import json
import uuid

import pytest
import tincan

from services.events.values import MAX_BATCH
from services.local.moodle import answered
from tests.support.inbound import at, counts, envelope, interpret
from webhooks.intake import MAX_BODY_BYTES

WRONG = answered(2, 7, 11, False, at(0))
ID = "6f1c0b1e-5b0e-4a57-9d55-0d6f3c1a2b3c"


@pytest.fixture
def source(service):
    return service.add_source()


def send(service, source, body, method="POST", path="/statements", **options):
    options.setdefault("auth", (source["username"], source["secret"]))
    return service.http.request(method, source["url"] + path, content=body, **options)


def test_a_batch_gets_its_ids_in_order_and_the_same_again_when_resent(service, source):
    batch = [WRONG, answered(2, 7, 12, True, at(0)) | {"id": ID}, WRONG]
    first, second = service.post(source, batch), service.post(source, batch)

    assert (first.status_code, first.headers["X-Experience-API-Version"]) == (200, "1.0.3")
    assert first.json() == second.json() == [first.json()[0], ID, first.json()[0]]
    assert uuid.UUID(first.json()[0]).version == 4
    assert counts(service, "events", "pending_jobs") == (2, 2)


@pytest.mark.parametrize("path", ["/statements/", "/statements//statements", "//statements"])
def test_moodles_spellings_of_the_address_and_its_idle_post_succeed(service, source, path):
    response = send(service, source, "[]", path=path)
    assert (response.status_code, response.json()) == (200, [])


def test_put_stores_the_statement_under_the_given_id(service, source):
    bearer = {"auth": None, "headers": {"Authorization": f"Bearer {source['secret']}"}}
    assert (
        send(service, source, json.dumps(WRONG), "PUT", f"/statements?statementId={ID}", **bearer).status_code
        == 204
    )
    assert service.post(source, WRONG | {"id": ID}).json() == [ID]
    assert counts(service, "events") == (1,)


def test_statements_are_taken_from_beside_their_attachments(service, source):
    statement = json.dumps(WRONG | {"id": ID, "result": {"response": "Zoë"}}, ensure_ascii=False)
    parts = [f"Content-Type: application/json\r\n\r\n{statement}", "Content-Type: text/plain\r\n\r\nAn essay"]
    body = "".join(f"--a b\r\n{part}\r\n" for part in parts) + "--a b--\r\n"
    response = send(service, source, body, headers={"Content-Type": 'multipart/mixed; boundary="a b"'})
    assert (response.status_code, response.json()) == (200, [ID])


def test_about_needs_no_secret_and_the_version_header_follows_the_request(service, source):
    response = service.http.get(f"{source['url']}/about", headers={"X-Experience-API-Version": "2.0.0"})
    assert {"1.0.3", "2.0.0"} <= set(response.json()["version"])
    assert response.headers["X-Experience-API-Version"] == "2.0.0"


def test_only_the_sources_own_secret_opens_it(service, source):
    other = service.add_source("other")
    for auth in (None, ("lms", "guess"), ("other", other["secret"]), ("lms", other["secret"])):
        response = send(service, source, json.dumps(WRONG), auth=auth)
        assert response.status_code == 401
        assert "secret" in response.json()["error"]
        assert response.headers["X-Experience-API-Version"] == "1.0.3"
    assert counts(service, "events") == (0,)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/statements", '[{"actor": ', 400, "line 1 column 12"),
        ("POST", "/statements", "", 400, "empty"),
        ("POST", "/statements", "7", 400, "array of statements"),
        ("PUT", "/statements", "{}", 400, "statementId"),
        ("PUT", "/statements?statementId=a", '{"id": "b"}', 400, "differs"),
        ("PUT", "/statements?statementId=a", "[]", 400, "one statement"),
        ("GET", "/statements", "", 405, "not read back"),
        ("POST", "/activities/state", "{}", 404, "/statements"),
        ("POST", "/statements", "[" * 300 + "]" * 300, 413, "nested"),
        ("POST", "/statements", "[" * 100_000, 413, "nested"),
        ("POST", "/statements", json.dumps([{}] * (MAX_BATCH + 1)), 413, "20,000"),
        ("POST", "", '{"data": []}', 400, "dataVersion"),
        ("POST", "", json.dumps(envelope(version="v9")), 422, "v1p2"),
        ("POST", "", '{"metadata": 3}', 400, "Canvas"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_names_its_cause_and_stores_nothing(service, source, method, path, body, status, cause):
    response = send(service, source, body, method, path, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert counts(service, "events") == (0,)


def test_a_secret_stops_working_the_moment_that_it_expires(service, source):
    assert service.post(source, []).status_code == 200
    service.run("source", "rotate", "lms", "--hours", 0)
    assert service.post(source, WRONG).status_code == 401
    assert counts(service, "events") == (0,)


def test_a_dropped_database_connection_costs_no_request(service, source):
    service.post(source, [])
    service.sql(
        """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
           WHERE query LIKE '%source_secrets%' AND pid <> pg_backend_pid()"""
    )
    assert service.post(source, WRONG).status_code == 200
    assert counts(service, "events") == (1,)


def test_caliper_must_be_declared_as_json(service, source):
    response = send(service, source, json.dumps(envelope()), path="", headers={"Content-Type": "text/plain"})
    assert response.status_code == 415


def test_odd_statements_never_cost_their_batch(service, source):
    batch = [
        WRONG | {"id": ID},
        answered(2, 7, 11, True, at(0)) | {"id": ID},
        answered(2, 7, 12, True, at(1)) | {"context": {}},
        answered(2, 7, 13, True, at(2)) | {"verb": {"id": "https://lms.test/verbs/pondered"}},
        answered(2, "7\0", 14, True, at(3)),
        answered(2, 7, 15, True, at(4)) | {"timestamp": "yesterday"},
        answered(2, 7, 16, True, at(5))
        | {"result": {"success": True, "response": "\0 half an emoji \ud83d"}},
        answered(2, 7, 17, True, at(6)) | {"result": {"success": True, "score": {"scaled": float("nan")}}},
        "not a statement",
    ]
    batch[1]["timestamp"] = at(9).isoformat()
    response = send(service, source, json.dumps(batch))
    interpret()

    assert (response.status_code, len(response.json())) == (200, 9)
    assert counts(service, "events", "rejected_events", "answers") == (9, 6, 3)
    reasons = [row["reason"] for row in service.run("doctor")["sources"][0]["rejected_events"]]
    assert sorted(reason.partition(":")[0] for reason in reasons) == [
        "conflict",
        *["malformed"] * 3,
        "no course",
        "unknown verb",
    ]


def test_the_running_server_serves_tincan_and_refuses_oversized_bodies(live):
    source = live.add_source(kind="openedx")
    store = tincan.RemoteLRS(
        version="1.0.3", endpoint=source["url"], username=source["username"], password=source["secret"]
    )
    course = tincan.Activity(id="https://edx.test/course/course-v1:U+DB+2025")

    def evaluated(number, **more):
        return tincan.Statement(
            actor=tincan.Agent(account=tincan.AgentAccount(name="ann", home_page="https://edx.test")),
            verb=tincan.Verb(id="https://w3id.org/xapi/acrossx/verbs/evaluated"),
            object=tincan.Activity(
                id=f"https://edx.test/xblock/block-v1:U+DB+2025+type@problem+block@{number}"
            ),
            result=tincan.Result(success=True),
            context=tincan.Context(context_activities=tincan.ContextActivities(parent=[course])),
            timestamp=at(number),
            **more,
        )

    assert store.about().success
    assert store.save_statement(evaluated(1, id=ID)).response.status == 204
    assert store.save_statement(evaluated(2)).content.id
    assert store.save_statements([evaluated(1, id=ID), evaluated(3), evaluated(4, id=uuid.uuid4())]).success
    live.wait_for(lambda: counts(live, "events", "answers") == (4, 4))

    oversized = b"[" + b" " * MAX_BODY_BYTES + b"]"
    for body in (oversized, iter([oversized])):  # with a length, and chunked
        response = send(live, source, body)
        assert (response.status_code, "32 MiB" in response.json()["error"]) == (413, True)
