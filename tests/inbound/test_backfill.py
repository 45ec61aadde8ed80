"""Backfill, replay and the doctor."""

import gzip
import json

import pytest
from typer.testing import CliRunner

from services import cli
from services.core import tallies
from services.core.errors import InputError
from services.flows.inbound import backfill
from services.flows.inbound.interpret import interpret_batch
from services.flows.upkeep import background
from services.local.moodle import answered, completed_quiz
from tests.support.inbound import at, counts, deliver, stored, voiding

TERM = [answered(2, student, question, True, at(question)) for student in (7, 8) for question in range(5)]


@pytest.fixture
def source(service):
    return service.add_source()


def export(path, statements):
    """As a record store writes them, with its own ids."""
    added = ({"id": f"lrs-{n}", "stored": at(99).isoformat()} | each for n, each in enumerate(statements))
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt") as file:
        file.writelines(f"{json.dumps(statement)}\n\n" for statement in added)
    return path


def trace_jobs(service):
    return sorted(service.sql("DELETE FROM jobs WHERE kind = 'trace' RETURNING background"))


@pytest.mark.parametrize(("kind", "name"), [("moodle", "term.jsonl"), ("xapi", "term.jsonl.gz")])
def test_backfill_adds_only_what_did_not_come_live_and_notifies_nobody(service, tmp_path, kind, name):
    deliver(service, service.add_source(kind=kind), TERM[:3])
    trace_jobs(service)
    result = service.run("backfill", export(tmp_path / name, TERM), "--source", "lms")
    assert (result["statements"], result["new"], counts(service, "answers")) == (10, 7, (10,))
    assert trace_jobs(service) == [(True,), (True,)]


def test_moodle_may_resend_what_was_backfilled(service, source, tmp_path):
    service.run("backfill", export(tmp_path / "term.jsonl", TERM), "--source", "lms")
    deliver(service, source, TERM)
    assert counts(service, "events", "answers") == (10, 10)


def test_an_interrupted_backfill_goes_on_where_it_stopped(service, source, tmp_path, monkeypatch):
    def interrupt(stage, done, total):
        if stage == "Storing":
            raise KeyboardInterrupt

    monkeypatch.setattr(backfill, "CHUNK_STATEMENTS", 4)
    path = export(tmp_path / "term.jsonl", TERM)
    with pytest.raises(KeyboardInterrupt):
        backfill.backfill(path, "lms", interrupt)
    assert service.run("backfill", path, "--source", "lms") == {
        "statements": 6,
        "new": 6,
        "lines_done_before": 7,
    }
    assert counts(service, "answers") == (10,)


def test_live_events_go_before_waiting_backfill(service, source):
    deliver(service, source, TERM)
    service.sql("INSERT INTO pending_events (backfill, event_id) SELECT true, id FROM events")
    service.post(source, answered(2, 9, 1, False, at(0)))
    assert (interpret_batch(), counts(service, "answers"), interpret_batch()) == (1, (11,), 10)


def test_a_broken_export_names_its_line_and_stores_nothing(service, source, tmp_path, monkeypatch):
    monkeypatch.setattr(backfill, "CHUNK_STATEMENTS", 4)
    path = export(tmp_path / "term.jsonl", TERM)
    path.write_text(path.read_text() + '{"actor": ')
    with pytest.raises(InputError, match="line 21: Not valid JSON"):
        service.run("backfill", path, "--source", "lms")
    assert counts(service, "events") == (0,)


def test_replay_rebuilds_what_came_from_retained_events_and_keeps_the_rest(service, source):
    clash = answered(2, 7, 20, False, at(0)) | {"id": "kept"}
    voided = answered(2, 7, 21, False, at(0)) | {"id": "voided"}
    deliver(
        service,
        source,
        TERM,
        [TERM[0] | {"id": "kept"}, clash, voided, voiding("voided")],
        completed_quiz(2, 7, 1, 2, at(9)),
    )
    service.import_rows("answers", [{"student": 7, "question": 30, "correct": 0, "time": at(0)}])
    before = stored(service)
    service.sql("DELETE FROM events WHERE id = (SELECT min(id) FROM events)")
    service.sql("UPDATE answers SET correct = NOT correct WHERE event_id IN (SELECT id FROM events)")
    service.sql("DELETE FROM scores")
    trace_jobs(service)

    assert service.run("replay", "--source", "lms", "--course", 2) == {"events": 14}
    assert stored(service) == before
    assert counts(service, "rejected_events") == (1,)
    assert trace_jobs(service) == [(True,), (True,)]


def test_the_doctor_names_what_a_course_lacks_until_it_is_supplied(service, source):
    assert "No event has arrived" in service.run("doctor")["sources"][0]["problems"][0]
    unmarked = answered(2, 7, 9, True, at(9), quiz=5) | {"result": {}}
    deliver(service, source, [*TERM[:4], TERM[7], unmarked, answered(2, 7, 1, True, at(9), quiz=5)])
    (report,) = service.run("doctor", "--source", "lms", "--course", 2)["sources"][0]["courses"]
    assert [(row["question"], row["answers"]) for row in report["unmapped_questions"]] == [
        ("1", 2),
        ("2", 2),
        ("0", 1),
        ("3", 1),
    ]
    assert [(quiz["name"], quiz["usable_share"]) for quiz in report["quizzes"]] == [
        ("Quiz 5", 0.5),
        ("Quiz 1", 1),
    ]
    printed = CliRunner().invoke(cli.app, ["doctor"]).output
    for lack in ("no dates", "each quiz stands in", "no concept graph", "No teacher", "Quiz 5", "Question 3"):
        assert lack in printed

    service.import_rows("course", [{"start": "2025-03-01", "end": "2025-06-01"}])
    service.import_rows("questions", [{"question": number, "concept": "keys"} for number in range(4)])
    service.import_rows("links", [{"from": "keys", "to": "joins"}])
    service.import_rows("roster", [{"student": 1, "role": "teacher"}])
    service.import_rows("answers", [{"student": 7, "question": 9, "correct": 1, "time": at(9)}])
    service.sql("UPDATE events SET received_at = now() - interval '73 hours'")
    (checked,) = service.run("doctor")["sources"]
    assert [problem[:38] for problem in checked["problems"] + checked["courses"][0]["problems"]] == [
        "The source has been silent for 73 hour",
        "Unmapped questions: 1. Each counts und",
    ]


def test_an_operator_can_tell_that_a_sender_has_the_wrong_secret(service, source):
    assert service.run("source", "list") == [{"name": "lms", "kind": "moodle", "url": source["url"]}]
    tallies.take()
    service.post(source | {"secret": "mistyped"}, answered(2, 7, 11, True, at(0)))
    background.save_tallies()
    assert service.run("doctor")["sources"][0]["problems"][1].endswith("wrong name or secret: 1.")
