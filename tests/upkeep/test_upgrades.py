"""A database that the first release wrote opens whole after `recourse migrate`.

`released/record.py` says what the database holds. Never adapt it to a later schema: a migration does that.
"""

import csv
import io
import sys
from collections import Counter
from importlib.metadata import version

import numpy as np
import pytest
from standardwebhooks import Webhook

from services.core.settings import secret_key, settings
from services.counterfactual import Planner
from services.flows.students.answer_logs import read_log
from services.risk.storage import load_signed
from services.store.database import engine
from services.tracing import load_model
from tests.support import course
from tests.support.lms import LEARNER
from tests.support.pages import Page
from tests.upkeep.released.recording import TOLERANCE, differences, load_database, read_recording

# The released columns that a migration rewrites or drops. Another test must show that their meaning is kept.
CHANGED_COLUMNS = {
    "alembic_version.version_num",
    *("jobs.backfill", "jobs.payload", "plan_revisions.backfill", "answer_counts.revision"),  # 0002
    *("review_groups.details", "reviews.digest", "digests.groups_fingerprint"),  # 0003
    *("risks.reasons", "risks.plan"),  # 0003
    "concepts.curriculum_id",  # each course has its own rows: see tests/content/test_released_maps.py
}
# A privacy export holds a student's rows as they are stored, except that it puts these into words.
WORDED_IN_EXPORTS = {"risks.reasons", "risks.plan"}
# These depend on when, and in which order, work is done.
CIRCUMSTANCES = ("id", "opened_at", "updated_at", "course_revision")

REVIEWED, TAUGHT, GROWN = "2", "3", "5"  # courses of the source `lms`, as the recorder names them


@pytest.fixture
def no_tables(service):
    service.sql("ALTER SCHEMA public RENAME TO set_aside; CREATE SCHEMA public")
    yield
    service.sql("DROP SCHEMA public CASCADE; ALTER SCHEMA set_aside RENAME TO public")


@pytest.fixture
def released(service, lms, no_tables):
    """The release's recording, with its database loaded and not yet migrated."""
    recording = read_recording(lms)
    assert service.http.get("/readyz").status_code == 503
    load_database(lms)
    service.bearer = bearer(recording["secrets"]["token"])
    lms.members = recording["roster"]
    lms.registration.set_tool_key_set(recording["jwks"])
    # A process keeps an access token by its platform's id, which these tests share. So grant none that lasts.
    grant = lms.platform.get_access_token
    lms.platform.get_access_token = lambda form: grant(form) | {"expires_in": 0}
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("RECOURSE_SECRET_KEY", recording["secrets"]["secret_key"])
        environment.setenv("PGTZ", "UTC")
        reread_environment()
        yield recording
    reread_environment()


@pytest.fixture
def upgraded(service, released):
    """The release's recording, with its database migrated."""
    service.run("migrate")
    return released


def reread_environment():
    settings.cache_clear()
    secret_key.cache_clear()
    engine().dispose()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def ask_api(service, urls):
    return {url: service.http.get(url, headers=service.bearer).raise_for_status().json() for url in urls}


def finish_waiting_work(service):
    service.sql("UPDATE deliveries SET queued_at = now()")  # or they are too old to be tried again
    service.run("jobs", "retry")
    service.settle()
    # The webhook whose worker died has paused its channel.
    service.sql("UPDATE channels SET ready_at = now(); UPDATE deliveries SET due_at = now()")
    service.settle()


def discard_waiting_work(service):
    """For a test of new work, which is then quick and sees only its own effects."""
    service.sql("DELETE FROM jobs; DELETE FROM pending_events; DELETE FROM deliveries WHERE state <> 'sent'")


def test_no_row_or_value_is_lost(service, released):
    kept = {}
    listing = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'"
    for table, column in service.sql(listing):
        kept.setdefault(table, [])
        if f"{table}.{column}" not in CHANGED_COLUMNS:
            kept[table].append(f'"{column}"')

    def rows(table):
        return Counter(service.sql(f"SELECT ROW({', '.join(kept[table])})::text FROM {table}"))

    before = {table: rows(table) for table in kept}
    assert all(before.values())
    service.run("migrate")
    lost = {table: (before[table] - rows(table)).total() for table in kept}
    assert {table: count for table, count in lost.items() if count} == {}
    assert service.http.get("/readyz").status_code == 200


def test_the_api_gives_the_releases_tokens_what_the_release_gave(service, upgraded):
    assert differences(upgraded["api"], ask_api(service, upgraded["api"])) == []
    limited = bearer(upgraded["secrets"]["canvas_token"])
    assert service.http.get("/api/v1/plans?source=canvas&course=2", headers=limited).status_code == 200
    assert service.http.get("/api/v1/plans?source=lms&course=2", headers=limited).status_code == 403


def test_every_earlier_review_reads_as_it_did(service, upgraded):
    for review_id, answers in upgraded["reviews"].items():
        service.sql("UPDATE reviews SET shown = false")
        service.sql("UPDATE reviews SET shown = true WHERE id = :id", id=int(review_id))
        assert differences(answers, ask_api(service, answers)) == []


def test_commands_and_privacy_exports_give_what_the_release_gave(service, upgraded):
    now = {command: service.run(*command.split()) for command in upgraded["commands"]}
    assert differences(upgraded["commands"], now, ignoring=CHANGED_COLUMNS - WORDED_IN_EXPORTS) == []
    by_alias = now["privacy export --source lms --student ada@example.edu"]
    assert "Do come by." in [note["text"] for note in by_alias["notes"]]


def test_the_releases_links_open_every_page(service, upgraded):
    links = upgraded["links"]
    pages = {url: Page.open(service.http, url) for url in [*upgraded["pages"], links["launched_teacher"]]}
    assert [url for url, page in pages.items() if page.status != 200] == []
    assert "Do come by." in pages[links["student"]].text
    assert Page.open(service.http, links["expired"]).status == 403

    for query, link in links["teachers"].items():
        for group in upgraded["api"][f"/api/v1/groups?{query}"]["items"]:
            for words in (group["name"], group["plan"]["sentence"]):
                assert words in pages[f"{link}groups"].text


def test_csv_exports_keep_their_columns_and_values(service, upgraded):
    def rows(text):
        return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))

    for url, text in upgraded["exports"].items():
        now = service.http.get(url).raise_for_status().text
        assert differences(rows(text), rows(now), path=url) == []


def test_senders_secrets_and_erasures_still_hold(service, upgraded):
    discard_waiting_work(service)
    source = upgraded["sources"]["lms"]
    before_rotation = source | {"secret": upgraded["secrets"]["earlier_source_secret"]}
    [by_alias] = course.answers(8, [(31, False)], course=TAUGHT, hours=9)
    by_alias["actor"] = {"mbox": "mailto:ada@example.edu"}
    service.post(source, [by_alias]).raise_for_status()
    for student in (8, 13):  # who was erased
        answers = course.answers(student, [(30, False)], course=TAUGHT, hours=10)
        service.post(before_rotation, answers).raise_for_status()
    service.post(source, course.answers(8, course.STRUGGLE, course=TAUGHT)).raise_for_status()  # a resend
    service.settle()

    plans = service.items("plans", course=TAUGHT, student="8")
    assert (plans[0]["target"], plans[0]["inputs"]["answers"]) == ("pow", len(course.STRUGGLE) + 2)
    assert service.sql("SELECT key FROM people WHERE key IN ('13', 'ada@example.edu')") == []


def test_lti_launches_and_signs_as_registered(service, lms, upgraded):
    def launch(**visit):
        return Page.open(service.http, lms.launch(course=TAUGHT, **visit).headers["Location"])

    assert "Ada" in launch().follow("Students").text
    assert "Do come by." in launch(user="8", roles=[LEARNER], name="Ada").text
    assert service.http.get("/lti/jwks").json() == upgraded["jwks"]
    # The LMS trusts only the keys that the release published.
    roster = service.run("lti", "roster", "--source", "lms", "--course", TAUGHT)
    assert (roster["members"], roster["unmatched"]) == (len(upgraded["roster"]), 0)


def test_tracing_models_predict_the_same(service, upgraded, tmp_path):
    recorded = upgraded["predictions"]
    (tmp_path / "answers.csv").write_text(recorded["answer_log"])
    log = read_log(tmp_path / "answers.csv")
    mastery = {}
    for model_id, weights in service.sql("SELECT id, weights FROM tracing_models"):
        traces = Planner(load_model(weights), log.syllabus).trace(list(log.histories.values()))
        mastery[str(model_id)] = [dict(trace.mastery) for trace in traces]
    assert differences(recorded["mastery"], mastery, tolerance=TOLERANCE) == []


def test_the_signed_risk_model_predicts_the_same_and_stays_in_use(service, upgraded):
    recorded = upgraded["predictions"]
    [stored] = service.sql("SELECT pickled, signature, fingerprint FROM risk_models")
    model = load_signed(*stored, secret_key())
    assert model.risk(np.array(recorded["features"])).tolist() == pytest.approx(recorded["risks"])

    before = service.sql("SELECT id, trained_at FROM risk_models")
    assert service.run("train", "risk", "--source", "lms", "--course", REVIEWED)["promoted"]
    was_found = service.sql("SELECT id, trained_at FROM risk_models") == before
    # Under other versions of Python or its libraries, the model is rightly trained again.
    python = [str(part) for part in sys.version_info[:2]]
    libraries = {name: version(name) for name in recorded["libraries"]}
    assert was_found == ((python, libraries) == (recorded["python"], recorded["libraries"]))


def test_waiting_work_ends_as_it_did_under_the_release(service, lms, upgraded):
    expected = upgraded["after_waiting_work"]
    finish_waiting_work(service)

    now = ask_api(service, expected["api"])
    reviews = {url: answer for url, answer in expected["api"].items() if "/plans?" not in url}
    # Where the release's waiting job used its rule, the preset now reviews the same day.
    redone = {url for url, answer in reviews.items() if answer.get("basis") == "rule" != now[url]["basis"]}
    assert {(now[url]["basis"], now[url]["as_of"] == reviews[url]["as_of"]) for url in redone} == {
        ("preset", True)
    }
    unchanged = {url: answer for url, answer in reviews.items() if url not in redone}
    # The waiting job gives the same risks, and groups and plans by today's method.
    for url in unchanged:
        planned = "items" if "/groups?" in url else "items.plan"
        ignoring = (*CIRCUMSTANCES, planned)
        assert differences({url: unchanged[url]}, now, ignoring=ignoring, tolerance=TOLERANCE) == []
        assert bool(unchanged[url].get("items")) == bool(now[url].get("items"))
    # Plans set other questions than the release's did, but they rest on the same answers and settings.
    for url in expected["api"].keys() - reviews.keys():
        before, after = (
            {plan["student"]: plan["inputs"] for plan in each[url]["items"]}
            for each in (expected["api"], now)
        )
        both = before.keys() & after.keys()
        assert both >= {plan["student"] for plan in expected["api"][url]["items"] if plan["mastery"] < 0.4}
        assert (
            differences({student: before[student] for student in both}, after, ignoring=CIRCUMSTANCES) == []
        )
    assert len(service.run("models", "list", "--source", "lms", "--course", GROWN)) == 1
    assert service.sql("SELECT name FROM people WHERE key = '15'") == [("Newly enrolled",)]

    # The channels' secrets were encrypted by the release.
    assert lms.messages == expected["messages"]
    receiver = Webhook(upgraded["secrets"]["webhook_secret"])
    events = [receiver.verify(body, headers) for body, headers in lms.webhooks]

    def announced(events):
        # Beyond a student's most pressing plan, the release asked for help at other levels of mastery.
        plans = ((each["data"], each["type"]) for each in events if each["data"]["rank"] == 1)
        return sorted((plan["student"], plan["target"], kind) for plan, kind in plans)

    assert announced(events) == announced(expected["webhooks"])
    live, backfill = {"20", "21", "22", "23", "24", "25"}, {"30", "31", "32", "33", "35"}
    assert {plan["student"] for plan in service.items("plans", course=TAUGHT)} >= live | backfill
    assert {student for student, *_ in announced(events)} & (live | backfill) == live


def test_the_backfill_flag_keeps_each_of_its_meanings(service, released):
    jobs = service.sql(
        "SELECT id, backfill, NOT backfill, backfill FROM jobs WHERE enrolment_id > 0 ORDER BY id"
    )
    revisions = service.sql("SELECT plan_id, revision, NOT backfill FROM plan_revisions ORDER BY 1, 2")
    service.run("migrate")
    assert (
        service.sql("SELECT id, background, announce, redraw FROM jobs WHERE enrolment_id > 0 ORDER BY id")
        == jobs
    )
    assert service.sql("SELECT plan_id, revision, announced FROM plan_revisions ORDER BY 1, 2") == revisions


def test_a_server_stays_ready_when_the_next_release_has_migrated(service, no_tables):
    service.run("migrate")
    service.sql("UPDATE alembic_version SET version_num = 'later'")
    assert service.http.get("/readyz").status_code == 200


def test_meeting_canvass_module_requirements_is_no_longer_a_pass(service, released):
    results = "SELECT id, result FROM enrolments"
    before = dict(service.sql(results))
    [(event, source)] = service.sql("SELECT max(id), max(source_id) FROM events WHERE format = 'canvas'")
    [(completed,)] = service.sql(
        "SELECT min(e.id) FROM enrolments e JOIN courses c ON c.id = course_id WHERE source_id = :id",
        id=source,
    )
    failed = next(key for key, result in before.items() if result == "fail")  # by a roster, which stands
    service.sql(
        """INSERT INTO standings (enrolment_id, event_id, result, occurred_at)
           VALUES (:completed, :event, 'pass', now()), (:failed, :event, 'pass', now())
           ON CONFLICT (enrolment_id, coalesce(event_id, 0)) DO UPDATE SET result = 'pass'""",
        completed=completed,
        failed=failed,
        event=event,
    )
    service.sql("UPDATE enrolments SET result = 'pass' WHERE id = :id", id=completed)
    service.run("migrate")
    assert dict(service.sql(results)) == before
    assert service.sql("SELECT result FROM standings WHERE event_id = :id", id=event) == []
