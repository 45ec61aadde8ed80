"""Metrics, the API's description, and memory."""

import gc
import shutil
import weakref
from types import SimpleNamespace

import schemathesis
import torch
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from prometheus_client.parser import text_string_to_metric_families

from services.core import tallies, vault
from services.flows.students import planners
from services.store import courses
from services.store.database import snapshot
from services.tracing import dump_model, preset_model
from tests.support import course
from webhooks import create_app


def scrape(service):
    families = text_string_to_metric_families(service.http.get("/metrics").raise_for_status().text)
    return {
        (sample.name.removeprefix("recourse_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_follow_an_answer_from_intake_to_delivery(service, lms):
    tallies.take()
    source = service.add_source()
    lms.add_webhook()
    course.set_up(service)
    service.settle()
    service.post(source, [*course.answers(1, course.STRUGGLE), {"actor": "nobody"}])
    service.post(source | {"secret": "wrong"}, [])
    service.sql("UPDATE events SET received_at = now() - interval '100 s'")
    waiting = scrape(service)
    assert waiting["oldest_pending_job_seconds", "live"] >= 100
    assert (waiting["intake_responses_total", "200"], waiting["intake_responses_total", "401"]) == (1, 1)

    service.settle()
    done, plans = scrape(service), service.items("plans")
    assert done["oldest_pending_job_seconds", "live"] == done["pending_jobs",] == 0
    assert (done["interpreted_events_total", "rejected"], done["source_events_total", "lms"]) == (1, 8)
    assert [done["time_to_plan_seconds_bucket", limit] for limit in ("60.0", "300.0", "+Inf")] == [0, 1, 1]
    assert done["plans_total", "true"] == sum(plan["reaches_goal"] for plan in plans)
    assert done["counterfactuals_total", "true"] + done["counterfactuals_total", "false"] == len(plans)
    assert done["deliveries_total", "sent"] == len(lms.webhooks) == len(plans)


def test_a_key_that_cannot_read_the_stored_secrets_is_reported(service, monkeypatch):
    service.http.get("/lti/jwks").raise_for_status()
    assert scrape(service)["unreadable_secrets",] == 0
    monkeypatch.setattr(vault, "secret_key", lambda: b"another machine's key")
    assert scrape(service)["unreadable_secrets",] == 1


def test_the_api_does_what_its_description_says(service):
    source = service.add_source()
    course.set_up(service)
    service.import_rows("course", [{"start": "2026-03-01", "end": "2026-06-01"}])
    service.post(source, [each for student in range(8) for each in course.answers(student, course.STRUGGLE)])
    service.post(
        source, [each for student in (8, 9, 10) for each in course.answers(student, course.ALL_RIGHT)]
    )
    service.settle()
    service.run("refresh", "--source", "lms", "--course", "2", "--as-of", "2026-03-08")
    schema = schemathesis.openapi.from_wsgi("/api/docs/openapi.json", create_app())

    @hypothesis_settings(max_examples=45, suppress_health_check=list(HealthCheck))
    @given(
        case=schema.as_strategy() | schema.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)
    )
    def check(case):
        case.call_and_validate(headers=service.bearer)

    check()
    real = [each.ok().Case(query={"source": "lms", "course": "2"}) for each in schema.get_all_operations()]
    listed = {case.path for case in real if case.call_and_validate(headers=service.bearer).json()["items"]}
    with_items = ("plans", "groups", "risks", "questions", "courses", "students")
    assert listed == {f"/api/v1/{name}" for name in with_items}


def test_serving_five_hundred_courses_keeps_few_models_in_memory(service):
    service.add_source()
    service.sql(
        """
        WITH own AS (
            INSERT INTO curricula (source_id) SELECT id FROM sources, generate_series(1, 500) RETURNING *
        ), added AS (INSERT INTO courses (source_id, curriculum_id, key) SELECT source_id, id, id FROM own)
        INSERT INTO tracing_models (curriculum_id, kind, weights, metrics, in_use)
        SELECT id, 'starter', :weights, '{}', true FROM own
        """,
        weights=dump_model(preset_model()),
    )
    loaded = weakref.WeakValueDictionary()
    with snapshot() as db:
        for each in courses.list_courses(db):
            _, built_with = planners.planner_for(db, each, cpu := torch.device("cpu"))
            loaded[built_with.model_id] = planners.model_by_id(db, built_with.model_id, cpu)
    gc.collect()
    assert 0 < len(loaded) <= 48


def test_the_doctor_names_the_processes_that_are_missing(service):
    missing = service.run("doctor")["problems"]
    assert [problem[:24] for problem in missing] == ["Queues with no worker: c", "Beat is not running, so "]
    service.sql("INSERT INTO workers VALUES ('b', '{beat}', 'cpu'), ('g', '{gpu}', 'cuda-missing')")
    service.sql("INSERT INTO workers VALUES ('w', '{cpu,train,weekly,deliver}', 'cpu')")
    [problem] = service.run("doctor")["problems"]
    assert "should have a GPU, and has none: gpu" in problem


def test_a_full_disk_is_named(service):
    source = service.add_source()
    service.sql("""
        CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_room BEFORE INSERT ON events EXECUTE FUNCTION no_room()
    """)
    try:
        reply = service.post(source, [{}])
    finally:
        service.sql("DROP FUNCTION no_room CASCADE")
    assert reply.status_code == 503 and "disk is full" in reply.json()["error"]


def test_status_and_the_doctor_name_a_disk_that_is_full_while_reading_still_works(service):
    assert "problem" not in service.run("status")
    service.sql("""
        CREATE FUNCTION no_room() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE EVENT TRIGGER no_room ON ddl_command_end WHEN TAG IN ('CREATE TABLE AS')
        EXECUTE FUNCTION no_room()
    """)
    try:
        said = service.run("status")["problem"], service.run("doctor")["problems"][0]
    finally:
        service.sql("DROP FUNCTION no_room CASCADE")
    assert all(each.startswith("PostgreSQL's disk is full") for each in said)


def test_a_full_disk_is_named_after_it_has_stopped_our_own_postgresql(service, servers, monkeypatch):
    source, local_settings = service.add_source(), servers.home / "settings.env"

    def is_named(free_megabytes, url):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_megabytes * 2**20))
        local_settings.write_text(f"RECOURSE_DATABASE_URL={url}\n")
        reply = service.post(source, [{}])
        assert reply.status_code == 503
        return reply.json()["error"].startswith("PostgreSQL's disk is full")

    servers.postgres.stop()
    try:
        assert is_named(15, servers.postgres.url)
        assert not is_named(500, servers.postgres.url)
        assert not is_named(15, "postgresql://recourse@127.0.0.1/another")
    finally:
        local_settings.unlink(missing_ok=True)
        servers.postgres.start()
