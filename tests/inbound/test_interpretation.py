"""From stored xAPI statements to the answers that count."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from services.core.secrets import digest
from services.flows.inbound import interpret as flow
from services.local.moodle import answered, completed_quiz, viewed
from tests.support.inbound import at, counts, deliver, history, interpret, stored, syllabus, voiding

ID = "6f1c0b1e-5b0e-4a57-9d55-0d6f3c1a2b3c"
WRONG = answered(2, 7, 11, False, at(0))


@pytest.fixture
def source(service):
    return service.add_source()


def about_course(verb, minute, student=7):
    statement = viewed(2, student, "page", 1, at(minute))
    course = statement["context"]["contextActivities"]["parent"].pop()
    return statement | {"verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"}, "object": course}


def queued(service):
    return service.sql("DELETE FROM jobs WHERE kind = 'trace' RETURNING background")


def test_each_quiz_is_a_concept_for_the_questions_that_have_none(service, source):
    deliver(service, source, [WRONG, answered(2, 7, 12, True, at(0), quiz=5)])
    assert history(service, "7") == [("11", ("quiz:1",), False), ("12", ("quiz:5",), True)]
    assert syllabus().questions == {"11": ("quiz:1",), "12": ("quiz:5",)}
    assert counts(service, "answers", "unmapped_answers") == (2, 2)

    service.import_rows(
        "questions", [{"question": 11, "concept": "joins"}, {"question": 11, "concept": "keys"}]
    )
    assert history(service, "7") == [("11", ("joins", "keys"), False), ("12", ("quiz:5",), True)]
    assert syllabus().concepts == ("joins", "keys", "quiz:5")
    assert counts(service, "answers", "unmapped_answers") == (2, 1)


def test_a_rebuilt_replay_is_recognised_while_two_attempts_stay_two(service, source):
    rebuilt = answered(2, 7, 11, False, at(0)) | {"timestamp": "2025-03-03T10:00:00+01:00"}
    rebuilt["actor"]["name"] = "A New Name"
    rebuilt["context"]["registration"] = ID
    regraded = [completed_quiz(2, 7, right, 4, at(0)) for right in (1, 3)]
    deliver(
        service,
        source,
        [WRONG, regraded[0]],
        [rebuilt, regraded[1], answered(2, 7, 11, False, at(0), attempt=2)],
    )
    assert counts(service, "events", "answers") == (3, 2)


def test_history_is_in_event_order_whatever_the_arrival(service, source):
    late = [answered(2, 7, 13, True, at(0), attempt=9), answered(2, 7, 12, True, at(0), attempt=10)]
    deliver(service, source, answered(2, 7, 10, True, at(5)), late[1], late[0], WRONG)
    assert [question for question, *_ in history(service, "7")] == ["11", "13", "12", "10"]


@pytest.mark.parametrize("void_first", [False, True])
def test_voiding_works_in_either_order_and_cannot_be_voided(service, source, void_first):
    pair = [WRONG | {"id": ID}, voiding(ID.upper()) | {"id": "the-voiding"}]
    deliver(service, source, *(pair[::-1] if void_first else pair), voiding("the-voiding"))
    assert stored(service)["answers"] == stored(service)["activity"] == []
    assert counts(service, "rejected_events") == (0,)


def test_a_generated_id_can_be_voided_and_that_replans_the_student(service, source):
    (generated,) = service.post(source, WRONG).json()
    interpret()
    assert queued(service) == [(False,)]
    deliver(service, source, voiding(generated))
    assert (history(service, "7"), queued(service)) == ([], [(False,)])


def test_one_source_cannot_touch_anothers_data(service, source):
    other = service.add_source("other")
    deliver(service, source, WRONG | {"id": ID})
    before = stored(service)
    deliver(
        service,
        other,
        answered(2, 7, 11, True, at(0)) | {"id": ID},
        voiding(ID),
        about_course("unregistered", 1),
    )
    assert stored(service) == before
    assert counts(service, "rejected_events") == (0,)


def test_a_teachers_attempts_stop_counting_when_their_role_is_known(service, source):
    deliver(service, source, WRONG, answered(2, 8, 11, False, at(0)))
    queued(service)
    service.import_rows("roster", [{"student": 7, "role": "Teacher"}])
    assert (history(service, "7"), queued(service)) == ([], [(True,)])

    marked = viewed(2, 9, "assign", 4, at(1)) | {"result": {"score": {"raw": 1, "max": 2}}}
    marked["verb"] = {"id": "https://w3id.org/xapi/tla/verbs/scored"}
    marked["context"]["instructor"] = {"account": {"name": "8"}}
    deliver(service, source, marked)
    assert counts(service, "answers") == (0,)
    service.import_rows("roster", [{"student": 8, "role": "student"}])
    assert counts(service, "answers") == (1,)


def test_a_late_event_does_not_undo_a_later_one(service, source):
    deliver(service, source, about_course("unregistered", 5), about_course("registered", 1))
    assert stored(service)["enrolments"] == [("2", "7", "student", at(1), at(5), None)]
    deliver(
        service, source, *(about_course(*each) for each in [("registered", 6), ("passed", 9), ("failed", 8)])
    )
    assert stored(service)["enrolments"] == [("2", "7", "student", at(1), None, "pass")]


def test_all_four_kinds_of_actor_are_read_and_a_mailbox_is_one_with_its_digest(service, source):
    actors = [
        {"mbox_sha1sum": hashlib.sha1(b"mailto:ann@lms.test").hexdigest()},
        {"mbox": "mailto:Ann@lms.test".lower()},
        {"openid": "https://id.test/bob"},
        {"account": {"homePage": "https://lms.test", "name": "007"}},
    ]
    deliver(
        service,
        source,
        *(answered(2, 0, 11, False, at(n)) | {"actor": each} for n, each in enumerate(actors)),
    )
    students = [row[1] for row in stored(service)["answers"]]
    assert students == ["007", "ann@lms.test", "ann@lms.test", "https://id.test/bob"]


def test_an_imported_answer_that_also_came_as_an_event_counts_once(service, source):
    row = {"student": 7, "question": 11, "correct": 0, "time": at(0).isoformat()}
    service.import_rows("answers", [row, row])
    deliver(service, source, WRONG)
    assert counts(service, "answers") == (2,)
    deliver(service, source, answered(2, 7, 11, False, at(0), attempt=2), answered(2, 7, 11, False, at(1)))
    assert counts(service, "answers") == (3,)


def test_an_erased_person_does_not_come_back(service, source):
    service.sql(
        "INSERT INTO erasures (source_id, alias_digest) SELECT id, :key FROM sources", key=digest("7")
    )
    deliver(service, source, [WRONG, WRONG | {"context": {}}, answered(2, 8, 11, True, at(0))])
    service.import_rows("roster", [{"student": 7, "name": "Ann"}])
    service.import_rows("activity", [{"student": 7, "type": "page", "time": "2025-03-03"}])
    assert (service.sql("SELECT key FROM people"), counts(service, "events")) == ([("8",)], (1,))


def test_an_event_that_keeps_failing_is_rejected_alone(service, source):
    service.sql("ALTER TABLE answers ADD CONSTRAINT unlucky CHECK (question <> '13')")
    try:
        deliver(service, source, [answered(2, 7, question, True, at(0)) for question in (12, 13, 14)])
    finally:
        service.sql("ALTER TABLE answers DROP CONSTRAINT unlucky")
    assert counts(service, "answers", "rejected_events") == (2, 1)
    assert service.sql("SELECT person FROM interpretations WHERE rejection LIKE 'failed%'") == [("7",)]

    service.run("replay")
    assert counts(service, "answers", "rejected_events") == (3, 0)


def test_an_outage_rejects_nothing(service, source, monkeypatch):
    def lose_connection(db, *_, **__):
        db.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    service.post(source, WRONG)
    with monkeypatch.context() as patched:
        patched.setattr(flow, "record", lose_connection)
        for _ in range(flow.MAX_ATTEMPTS + 1):
            with pytest.raises(Exception) as raised:
                flow.interpret_batch()
            assert isinstance(raised.value.orig, psycopg.OperationalError)
    interpret()
    assert counts(service, "answers", "rejected_events") == (1, 0)


def test_several_interpreters_at_once_agree_with_one(service, source, monkeypatch):
    statements = []
    for number in range(120):
        statements.append(answered(number % 3, number % 7, number, True, at(number)) | {"id": f"id-{number}"})
        statements += [voiding(f"id-{number}")] * (number % 2)
    deliver(service, service.add_source("alone"), statements)
    service.post(source, statements)
    monkeypatch.setattr(flow, "BATCH_EVENTS", 9)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: interpret(), range(4)))
    assert stored(service) == stored(service, "alone")
    assert len(stored(service)["answers"]) == 60
