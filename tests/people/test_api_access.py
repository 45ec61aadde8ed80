import pytest

from services.core.errors import InputError
from tests.support.course import STRUGGLE, answers, set_up

QUERY = {"source": "lms", "course": "2"}


@pytest.fixture
def source(service):
    source = service.add_source()
    set_up(service)
    return source


def test_pages_cover_every_plan_once_and_a_student_can_be_chosen(service, source):
    students = ["007", "7", "a&b=c", "é", "Z"]
    service.post(source, [statement for student in students for statement in answers(student, STRUGGLE)])
    service.settle()
    everything = service.items("plans")
    assert {plan["student"] for plan in everything} == set(students)
    assert service.items("plans", limit=2) == everything
    assert {plan["student"] for plan in service.items("plans", student="007")} == {"007"}
    assert service.items("plans", student="nobody") == []


@pytest.mark.parametrize("what", ["plans", "groups", "risks"])
def test_bad_requests_name_their_cause(service, source, what):
    def ask(headers=service.bearer, **changes):
        query = {name: value for name, value in (QUERY | changes).items() if value}
        response = service.http.get(f"/api/v1/{what}", params=query, headers=headers)
        return response.status_code, response.json().get("error", "")

    assert service.items(what) == []
    for (status, message), expected, cause in [
        (ask(headers={}), 401, "Bearer"),
        (ask(headers={"Authorization": f"Bearer {source['secret']}"}), 401, "wrong"),
        (ask(course=None), 400, "`course`"),
        (ask(course="a\0b"), 400, "`course`"),
        (ask(course="3"), 404, "no course '3'"),
        (ask(source="elsewhere"), 404, "no source named 'elsewhere'"),
    ]:
        assert (status, cause in message) == (expected, True), message


def test_a_token_can_be_limited_to_a_source_and_revoked(service, source):
    service.add_source("other")
    headers = {"Authorization": f"Bearer {service.run('token', 'add', 'one', '--source', 'lms')['token']}"}

    def status(source):
        return service.http.get(
            "/api/v1/plans", params=QUERY | {"source": source}, headers=headers
        ).status_code

    assert (status("lms"), status("other")) == (200, 403)
    service.run("token", "revoke", "one")
    assert status("lms") == 401


def test_a_rotated_secret_overlaps_the_old_one(service, source):
    second = service.run("source", "rotate", "lms")
    assert [service.post(each, []).status_code for each in (source, second)] == [200, 200]
    third = service.run("source", "rotate", "lms", "--hours", "0")
    assert [service.post(each, []).status_code for each in (source, second, third)] == [401, 401, 200]


@pytest.mark.parametrize(("name", "cause"), [("lms", "already"), ("a/b", "letters"), ("a:b", "letters")])
def test_a_source_needs_a_new_plain_name(service, source, name, cause):
    with pytest.raises(InputError, match=cause):
        service.add_source(name)


def test_probes_metrics_and_the_description_need_no_token(service, source):
    assert "recourse link" in service.http.get("/").text
    assert service.http.get("/healthz").status_code == 200
    assert "recourse_pending_jobs 1.0" in service.http.get("/metrics").text
    described = service.http.get("/api/docs/openapi.json").json()["paths"]
    lists = [
        "plans",
        "groups",
        "risks",
        "questions",
        "reteach",
        "courses",
        "students",
        "follow-up",
        "referrals",
    ]
    pilot = "pilot", "pilot/effects", "pilot/pooled"
    assert set(described) == {f"/api/v1/{name}" for name in (*lists, *pilot)}
