"""Export, erasure, retention and the audit log."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import LargeBinary
from typer.testing import CliRunner

from services import cli
from services.core.errors import NotFoundError
from services.core.records import WorkKind
from services.core.settings import settings
from services.flows.batches import JobRunner
from services.flows.students import planning
from services.flows.transaction import transaction
from services.flows.upkeep import retention
from services.local import moodle
from services.store.people import erasures, identities
from services.store.tables import metadata
from tests.support import course
from tests.support.inbound import SHARD, at, canvas_event, deliver, envelope, graded, stored

ADA, EMAIL, NAME = "70707", "ada@example.edu", "Ada Lovelace"
STUDENT = "--source", "lms", "--student"


def by_email(statements, email=EMAIL):
    return [each | {"actor": {"mbox": f"mailto:{email}"}} for each in statements]


def everything(service):
    """The whole database as text."""
    selects = [
        f"SELECT '{table.name}', "
        + ", ".join(
            f"encode({c.name}, 'escape')" if isinstance(c.type, LargeBinary) else f'"{c.name}"::text'
            for c in table.c
        )
        + f" FROM {table.name}"
        for table in metadata.sorted_tables
    ]
    return "\n".join(str(row) for select in selects for row in service.sql(select))


def enrolment(service, student):
    return service.sql(
        "SELECT e.id FROM enrolments e JOIN people p ON p.id = person_id AND key = :k", k=student
    )[0][0]


def erase(service, student=ADA, *options):
    return service.run("privacy", "erase", *STUDENT, student, "--yes", *options)


@pytest.fixture
def source(service):
    credentials = service.add_source()
    course.set_up(service)
    service.import_rows(
        "roster", [{"student": ADA, "name": NAME, "alias": EMAIL}, {"student": 2, "name": "Bo"}]
    )
    return credentials


@pytest.fixture
def busy(service, lms, source):
    """Ada has something of every kind, with her last event uninterpreted and her deliveries unsent."""
    lms.add_messenger(), lms.add_webhook()
    today = datetime.now(UTC).date()
    service.import_rows("course", [{"start": course.START.date(), "end": today + timedelta(30)}])
    for student in (ADA, *range(2, 9)):
        service.post(source, course.answers(student, course.STRUGGLE))
    for student in range(2, 9):  # as Ada does below, so that they rank alike
        service.post(source, course.answers(student, [(11, True)], hours=1))
    for student in (101, 102, 103):  # nobody is at risk where all do alike
        service.post(source, course.answers(student, course.ALL_RIGHT))
    [odd] = course.answers(ADA, [(11, True)], hours=1)
    team = {"objectType": "Group", "member": [odd["actor"]]}
    service.post(
        source,
        [*by_email([odd]), odd | {"verb": {"id": "http://example.edu/juggled"}}, odd | {"actor": team}],
    )
    service.import_rows(
        "scores", [{"student": ADA, "assessment": "a", "score": 1, "max": 9, "time": course.START}]
    )
    service.settle()
    service.run("refresh", "--source", "lms", "--course", "2", "--as-of", course.START.date() + timedelta(7))
    pages = service.run("link", "--source", "lms", "--course", "2")["url"]
    service.http.get(f"{pages}students/{enrolment(service, ADA)}").raise_for_status()
    note = {"key": "k", "to": enrolment(service, ADA), "subject": "Hello", "text": "Dear Ada, do come by."}
    assert service.http.post(f"{pages}send", data=note).status_code == 303
    service.post(source, course.answers(ADA, [(33, False)], hours=2))
    service.drain(WorkKind.INTERPRET), service.drain(WorkKind.TRACE)
    service.post(source, by_email(course.answers(ADA, [(34, False)], hours=3)))
    return pages


def test_an_export_holds_all_of_one_student_and_nothing_of_another(service, busy):
    exported = service.run("privacy", "export", *STUDENT, EMAIL.upper())
    assert {ADA, EMAIL} <= set(exported["ids"])
    assert len(exported["events"]) == len(course.STRUGGLE) + 4
    assert [each["rejection"][:12] for each in exported["events"] if each["rejection"]] == ["unknown verb"]
    for table in (
        "answers",
        "scores",
        "mastery",
        "plans",
        "plan_revisions",
        "notes",
        "deliveries",
        "risks",
        "jobs",
    ):
        assert exported[table], table
        assert {row.get("enrolment_id") for row in exported[table]} <= {enrolment(service, ADA), None}
    assert exported["reviews"][0]["group_plan"]
    assert [entry["action"] for entry in exported["audit_log"]] == [
        "POST /teach/send",
        "GET /teach/students/*",
    ]
    assert "Bo" not in json.dumps(exported["people"])


def test_erasure_leaves_no_trace_and_nothing_brings_the_student_back(service, source, lms, busy):
    others = [plan for plan in course.advice(service.items("plans")) if plan["student"] != ADA]
    assert ADA in service.items("groups")[0]["members"]
    erased = erase(service, EMAIL)
    assert (erased["events"], erased["mentions"]) == (len(course.STRUGGLE) + 4, 1)

    def assert_gone():
        service.settle()
        left = everything(service)
        assert not [trace for trace in (f"'{ADA}'", f'"{ADA}"', EMAIL, "Ada") if trace in left]
        assert course.advice(service.items("plans")) == others
        assert ADA not in service.items("groups")[0]["members"]

    assert_gone()
    assert lms.messages == []
    service.http.get(f"{busy}groups").raise_for_status()

    service.post(
        source, course.answers(ADA, course.STRUGGLE) + by_email(course.answers(ADA, [(10, False)], hours=9))
    )
    service.import_rows("answers", [{"student": EMAIL, "question": 10, "correct": 0, "time": course.START}])
    service.import_rows("roster", [{"student": ADA, "name": NAME, "alias": "Ada@new.example"}])
    service.post(source, by_email(course.answers(ADA, [(10, False)]), "ada@new.example"))
    service.run("replay")
    assert_gone()
    assert not service.sql("SELECT FROM people WHERE key LIKE 'ada%'")
    assert erase(service)["events"] == 0


def marked_by_ada(minute):
    ada = {"name": NAME, "account": {"homePage": moodle.SITE, "name": ADA}}
    statement = moodle.completed_quiz(2, 2, 1, 2, at(minute))
    return statement | {"context": statement["context"] | {"instructor": ada}}


def about_adas_posts(minute):
    """Moodle's `user_report_viewed` names her in its object."""
    report = {
        "id": f"{moodle.SITE}/mod/forum/user.php?id={ADA}&course=2",
        "definition": {"name": {"en": NAME}},
    }
    statement = moodle.completed_quiz(2, 2, 1, 2, at(minute))
    statement["context"]["contextActivities"]["other"] = [report]
    return statement


def with_ada_in_an_extension(minute):
    statement = moodle.completed_quiz(2, 2, 1, 2, at(minute))
    statement["context"]["extensions"] = {"https://moodle.org/xapi/extensions/user_id": ADA}
    return statement


def graded_by_ada_in_canvas(minute):
    grade = {"student_id": 2, "assignment_id": 4, "score": 1, "points_possible": 2}
    by = {"user_id": str(SHARD + int(ADA)), "user_login": EMAIL, "context_type": "Course", "context_id": 2}
    return canvas_event("grade_change", minute, grade, **by)


def graded_by_ada_in_caliper(minute):
    return envelope(graded(minute, 1, "essay") | {"actor": {"id": ADA, "type": "Person", "name": NAME}})


@pytest.mark.parametrize(
    "event",
    [
        marked_by_ada,
        about_adas_posts,
        with_ada_in_an_extension,
        graded_by_ada_in_canvas,
        graded_by_ada_in_caliper,
    ],
)
def test_erasure_reaches_mentions_in_others_events_and_leaves_them_their_facts(service, source, event):
    elsewhere = service.add_source("elsewhere")  # where the same id is somebody else's
    deliver(service, elsewhere, event(0))
    deliver(service, source, event(0), course.answers(2, [(10, True)]))
    assert erase(service)["mentions"] == 1
    deliver(service, source, event(0), event(1))
    service.run("replay")

    assert len(stored(service)["scores"]) == 2
    texts = "SELECT name FROM events JOIN sources s ON s.id = source_id WHERE body <> '' ORDER BY events.id"
    assert service.sql(texts) == [("elsewhere",), ("lms",)]
    assert service.sql("SELECT count(mentions) FROM interpretations WHERE :ada = ANY(mentions)", ada=ADA) == [
        (1,)
    ]


def test_erasure_deletes_a_broken_event_that_names_the_student(service, source):
    deliver(service, source, [{"actor": {"name": ADA}}, {"actor": {"name": "2"}}])
    assert erase(service)["events"] == 1
    assert ADA not in everything(service)


@pytest.mark.parametrize("stage", [WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE])
def test_a_result_computed_before_the_erasure_is_not_stored_after_it(service, source, stage):
    service.settle()
    service.post(source, course.answers(ADA, course.STRUGGLE) + course.answers(2, course.STRUGGLE))
    stages = [WorkKind.INTERPRET, WorkKind.TRACE, WorkKind.EXPLAIN, WorkKind.SIZE]
    for earlier in stages[: stages.index(stage)]:
        service.drain(earlier)

    def erasing_at_the_last_moment(batch):
        finish = batch.finish
        batch.finish = lambda: erase(service) and finish()
        getattr(planning, stage)(batch)

    JobRunner(stage, erasing_at_the_last_moment).run_batch()
    assert not service.sql("SELECT FROM jobs WHERE attempts > 0")
    service.settle()
    assert {plan["student"] for plan in service.items("plans")} == {"2"}
    assert service.sql("SELECT DISTINCT enrolment_id FROM mastery") == [(enrolment(service, "2"),)]


def test_an_erasure_waits_for_an_import_that_has_already_checked_the_markers(service, source):
    [(source_id,)] = service.sql("SELECT id FROM sources")
    with ThreadPoolExecutor(1) as pool:
        with transaction() as db:
            erasures.lock_for_import(db, source_id)
            erasing = pool.submit(erase, service, "new", "--even-if-unknown")
            while not service.sql("SELECT FROM pg_locks WHERE NOT granted"):
                assert not erasing.done()
            identities.ensure_people(db, source_id, ["new"])
        assert erasing.result()["people"] == 1
    assert not service.sql("SELECT FROM people WHERE key = 'new'")


def test_a_mistyped_id_blocks_nobody(service, source):
    with pytest.raises(NotFoundError, match="holds nothing about '7070'"):
        erase(service, "7070")
    assert service.sql("SELECT FROM erasures") == []


def test_expired_events_lose_their_text_but_keep_their_effect_and_count_once(service, source):
    old, waiting = course.answers(ADA, course.STRUGGLE), course.answers(2, course.STRUGGLE)
    service.post(source, old)
    service.settle()
    plans = course.advice(service.items("plans"))
    service.post(source, waiting)
    retention.expire()
    assert service.sql("SELECT FROM events WHERE body = ''") == []

    service.sql("UPDATE events SET received_at = now() - interval '401 days'")
    retention.expire()
    assert service.run("audit")[0]["details"] == {"events": len(old)}
    service.post(source, old)
    # As if a replay had queued them just as they expired.
    service.sql("INSERT INTO pending_events SELECT true, id, 0, true FROM events WHERE body = ''")
    service.run("replay")
    service.settle()
    assert course.advice(service.items("plans", student=ADA)) == plans
    assert service.run("status")["answers"] == len(old + waiting)
    assert erase(service)["events"] == len(old)


def test_a_finished_course_is_forgotten_only_on_request(service, source, monkeypatch):
    course.set_up(service, course="3")
    for key in "23":
        service.import_rows("course", [{"start": "2020-01-01", "end": "2020-06-01"}], course=key)
    long_ago = (datetime(2020, 2, 1, tzinfo=UTC) - course.START) / timedelta(hours=1)
    old = course.answers(ADA, course.STRUGGLE, hours=long_ago)
    login = {
        "verb": {"id": "https://brindlewaye.com/xAPITerms/verbs/loggedin"},
        "object": {"id": moodle.SITE},
    }
    old.append({"actor": old[0]["actor"] | {"name": NAME}, "timestamp": old[0]["timestamp"], **login})
    old.append(marked_by_ada(0) | login | {"actor": {"mbox": "mailto:admin@lms.test"}})
    old[-1]["context"].pop("contextActivities")
    # Course 3 has the wrong dates: it is in use.
    recently = (datetime.now(UTC) - course.START) / timedelta(hours=1) - 1
    service.post(source, old + course.answers(2, course.STRUGGLE, course="3", hours=recently))
    service.settle()
    retention.expire()
    assert service.items("plans")

    monkeypatch.setattr(settings(), "course_days", 365)
    retention.expire()
    service.post(source, old)
    service.run("replay")
    service.settle()
    assert not service.items("plans") and service.items("plans", course="3")
    assert not [trace for trace in (f"'{ADA}'", f'"{ADA}"', EMAIL, NAME) if trace in everything(service)]
    assert [entry["course"] for entry in service.run("audit") if entry["action"] == "expire course"] == ["2"]


def test_the_audit_log_says_who_saw_or_changed_what(service, lms):
    lms.register()
    lms.add_messenger()
    service.import_rows("roster", [{"student": ADA}])
    pages = lms.launch().headers["Location"]
    service.http.get(f"{pages}students/{enrolment(service, ADA)}").raise_for_status()
    service.items("plans", student=ADA)
    service.items("groups", student="\0 is no parameter of this list")
    service.run("configure", "--source", "lms", "--course", "2", "--threshold", 0.6)

    entries = service.run("audit", "--source", "lms", "--course", "2")
    assert [
        (each["actor"].split()[0], each["action"], each["student"], each["details"]) for each in entries
    ] == [
        ("operator", "configure", None, {"threshold": 0.6}),
        ("token", "GET /api/v1/groups", None, {}),
        ("token", "GET /api/v1/plans", ADA, {}),
        ("teacher", "GET /teach/students/*", ADA, {}),
        ("operator", "import", None, {"kind": "roster"}),
    ]
    assert [each["actor"] for each in service.run("audit", *STUDENT, ADA)] == ["token tests", "teacher 7"]
    assert "sending-accounts-token" not in everything(service)

    service.sql("UPDATE audit_log SET at = now() - interval '731 days'")
    retention.expire()
    assert [each["action"] for each in service.run("audit")] == ["expire audit entries"]


def test_a_record_stores_account_is_not_taken_for_the_student_of_the_same_name(service, source):
    vouched = {"authority": {"account": {"homePage": "https://lrs.test", "name": ADA}}}
    deliver(service, source, [each | vouched for each in course.answers(2, [(10, True)])])
    assert erase(service)["mentions"] == 0


@pytest.mark.parametrize(("limit", "is_cut"), [(1, True), (2, False)])
def test_an_audit_listing_says_when_it_leaves_entries_out(service, limit, is_cut):
    for name in ("first", "second"):
        service.run("token", "add", name)
    result = CliRunner().invoke(cli.app, ["audit", "--limit", str(limit), "--json"])
    assert len(json.loads(result.stdout)) == limit
    assert ("Raise --limit" in result.stderr) == is_cut
