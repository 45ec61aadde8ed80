"""What the plugin really sent for one term, replayed, against Moodle's own tables at its end."""

import copy
import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from services.core.snapshots import PluginSite
from services.core.weekly import Coursework
from services.flows.course_settings import get_course
from services.flows.inbound import interpret
from services.groups.conduct import conduct
from services.lms.moodle.plugin import signing_key
from services.local import moodle as xapi
from services.risk.standing import standing_on
from services.store.cohorts import runs
from services.store.database import snapshot
from services.store.inbound import plugin_sites, snapshots
from services.store.inbound.counting import COUNTED_ANSWERS
from tests.support.moodle_term import BEHAVIOURS, load_recording, own_marks, play_term

TERM = load_recording()
COURSE = str(TERM["course"])
USERS = {name: str(key) for name, key in TERM["users"].items()}
MODULES = {name: str(key) for name, key in TERM["modules"].items()}
ENTRIES = {name: f"entry-{key}" for name, key in TERM["entries"].items()}
EVENTS = [event for batch in TERM["batches"] for event in batch["events"]]
SITE = TERM["batches"][0]["site"]
OF_PEOPLE = "JOIN enrolments e ON e.id = enrolment_id JOIN people ON people.id = person_id"


@pytest.fixture
def source(service):
    return service.add_source()


def post(service, source, events, *, past=False):
    batch = {"site": SITE, "past": past, "events": events}
    bearer = {"Authorization": f"Bearer {source['secret']}"}
    return service.http.post(f"{source['url']}/moodle", json=batch, headers=bearer)


def send(service, source, events=EVENTS, **options):
    assert post(service, source, events, **options).json() == {"received": len(events)}
    interpret_all()


def interpret_all():
    while interpret.interpret_batch():
        pass


def latest(kind, user=None, item=None):
    """A copy of the last snapshot of a thing, ready to be changed and sent as a later one."""
    alike = [each for each in EVENTS if (each["kind"], each["user"]) == (kind, user and int(user))]
    event = copy.deepcopy([each for each in alike if item is None or each["id"] == int(item)][-1])
    return event | {"version": max(each["version"] for each in EVENTS) + 1}


def stored(service):
    """All that the snapshots leave behind, without the database's own ids."""
    statements = {
        "answers": f"""SELECT key, question, quiz, attempt, occurred_at, correct, response
            FROM answers {OF_PEOPLE}""",
        "scores": f"""SELECT people.key, a.key, occurred_at, score, max_score FROM scores {OF_PEOPLE}
            JOIN assessments a ON a.id = assessment_id""",
        "activity": f"SELECT key, type, occurred_at FROM activity {OF_PEOPLE}",
        "people": """SELECT key, name, role, joined_at, left_at, result
            FROM enrolments JOIN people ON people.id = person_id""",
        "questions": "SELECT key, name, text, concepts FROM questions",
        "placements": "SELECT quiz, question FROM quiz_questions",
        "assessments": """SELECT key, name, url, opens_at, due_at, closes_at, attempts, visible
            FROM assessments""",
        "courses": "SELECT name, starts_on, ends_on, timezone FROM courses",
    }
    return {name: sorted(service.sql(statement), key=repr) for name, statement in statements.items()}


def concepts_of(service, question):
    return service.sql("SELECT concepts FROM questions WHERE key = :key", key=ENTRIES[question])[0][0]


def assert_marks_equal_moodles(service, marks):
    tries = defaultdict(list)
    for student, question, _, attempt, _, correct, response in sorted(
        stored(service)["answers"], key=lambda row: row[4]
    ):
        if attempt:
            tries[student, str(attempt), question].append((correct, response))
    expected = {}
    for row in marks["questions"]:
        key = row["student"], row["attempt"], f"entry-{row['entry']}"
        if row["state"] == "needsgrading":
            expected[key] = None
        elif row["state"].endswith(("right", "partial", "wrong", "gaveup")):
            expected[key] = row["state"].endswith("right")
        elif row["state"] == "todo" and row["behaviour"].startswith("interactive"):
            expected[key] = False  # checked once, and wrong
        if key in expected:
            assert (tries[key][-1][1] or "").split() == (row["response"] or "").split()
    assert {key: own[-1][0] for key, own in tries.items()} == expected
    assert len(expected) > 300

    standing = {
        (student, module): (score, top)
        for student, module, _, score, top in sorted(stored(service)["scores"], key=lambda row: row[2])
        if score is not None
    }
    assert standing == {
        (row["student"], row["module"]): (float(row["grade"]), float(row["max"])) for row in marks["grades"]
    }


def test_every_stored_mark_is_moodles_own(service, source):
    for batch in TERM["batches"]:
        send(service, source, batch["events"], past=batch["past"])
    assert service.sql("SELECT rejection FROM interpretations WHERE rejection IS NOT NULL") == []
    assert_marks_equal_moodles(service, TERM["marks"])
    rows = TERM["marks"]["questions"]
    assert len({row["type"] for row in rows}) == 16
    assert {row["behaviour"] for row in rows} > {*BEHAVIOURS, "interactivecountback"}
    assert {row["state"] for row in rows} > {"mangrright", "mangrpartial", "gaveup", "needsgrading"}


def test_in_a_running_moodle_every_stored_mark_is_its_own(moodle, live):
    course, _ = play_term(moodle, live.add_source()["plugin_address"])
    live.settle()
    assert_marks_equal_moodles(live, own_marks(moodle, course))
    assert live.items("plans", course=str(course.id))


def test_each_try_is_an_answer_and_practice_counts(service, source):
    send(service, source)
    statement = f"""
        SELECT correct FROM ({COUNTED_ANSWERS}) counted {OF_PEOPLE}
        WHERE key = :student AND question = :question AND coalesce(quiz, '') IN (:quiz, '')
        ORDER BY occurred_at
    """

    def marks(name, question, quiz):
        rows = service.sql(statement, student=USERS[name], question=ENTRIES[question], quiz=MODULES[quiz])
        return [correct for (correct,) in rows]

    assert marks("Ada", "short", "interactive") == [False, False, True]
    assert marks("Ada", "short", "adaptive") == [False, True]  # Moodle ignores a repeated response
    assert marks("Ben", "warmup", "warmup") == [False, True]


@pytest.mark.parametrize("seed", range(3))
def test_order_batching_resends_and_a_replay_change_nothing(service, servers, source, seed):
    send(service, source)
    expected = stored(service)
    service.run("replay")
    interpret_all()
    assert stored(service) == expected

    servers.empty()
    source = service.add_source()
    resent = [event | {"version": event["version"] - 1} for event in EVENTS if event["kind"] == "attempt"]
    events = [*EVENTS, *EVENTS[:20], *resent]
    random.Random(seed).shuffle(events)
    for start in range(0, len(events), 11):
        send(service, source, events[start : start + 11])
    assert stored(service) == expected


def test_people_have_their_true_roles_and_what_they_can_open(service, source):
    send(service, source)
    people = {name: (role, left_at is None) for _, name, role, _, left_at, _ in stored(service)["people"]}
    assert people == {
        **dict.fromkeys(("Tess Example", "Nico Example"), ("teacher", True)),
        **dict.fromkeys(("Ada Example", "Ben Example", "Cy Example"), ("student", True)),
        "Dee Example": ("student", False),
    }
    [(ben, groups)] = service.sql(
        f"SELECT e.id, details -> 'groups' FROM snapshots {OF_PEOPLE} WHERE kind = 'member' AND key = :key",
        key=USERS["Ben"],
    )
    assert groups == ["Monday"]
    with snapshot() as db:
        access = snapshots.load_access(db, [ben])[ben]
    own = next(each for each in access.terms if each.assessment == MODULES["deferredfeedback"])
    assert (own.attempts, own.attempts_used, own.closes_at is not None) == (5, 1, True)
    assert [each.can_review for each in access.terms if each.assessment == MODULES["exam"]] == [False]
    assert own.can_review
    assert (access.unavailable, access.practice) == ((MODULES["exam"],), (ENTRIES["warmup"],))

    send(service, source, [latest("member", USERS["Nico"]) | {"data": None}])
    [(_, _, role, _, left_at, _)] = [row for row in stored(service)["people"] if row[0] == USERS["Nico"]]
    assert role == "teacher" and left_at


def test_the_course_has_its_dates_assessments_texts_and_categories(service, source):
    send(service, source)
    found, said = stored(service), latest("course")["data"]
    days = [datetime.fromtimestamp(said[end], ZoneInfo("Europe/London")).date() for end in ("starts", "ends")]
    assert found["courses"] == [("Numbers & sense", *days, "Europe/London")]
    assessments = {name: rest for _, name, *rest in found["assessments"]}
    assert assessments.keys() == {*BEHAVIOURS, "Warm-up", "Exam", "Homework"}
    assert assessments["Warm-up"] == [
        f"{SITE['url']}/mod/quiz/view.php?id={MODULES['warmup']}",
        None,
        None,
        None,
        1,
        True,
    ]
    assert assessments["Exam"][-1] is False and assessments["Homework"][2]
    in_exam = {question for quiz, question in found["placements"] if quiz == MODULES["exam"]}
    assert in_exam == {ENTRIES[f"exam{number}"] for number in (1, 2, 3)}
    questions = {key: rest for key, *rest in found["questions"]}
    assert questions[ENTRIES["truefalse"]] == ["truefalse, corrected", "1/3 > 1/2", ["Fractions"]]
    assert questions[ENTRIES["gapselect"]][1:] == ["0.1 is a ___ and 0.01 is a ___.", ["Numbers/Decimals"]]
    assert questions[ENTRIES["single"]][2] == ["Fractions"]  # though it is tagged "easy"
    assert questions[ENTRIES["unsorted"]][2] is None  # so its quiz stands in
    assert ENTRIES["description"] not in questions
    assert {kind for _, kind, _ in found["activity"]} == {"quiz", "assign", "page"}


def test_a_bank_that_is_all_in_its_default_category_leaves_the_quizzes_as_concepts(service, source):
    events = copy.deepcopy(EVENTS)
    for event in events:
        if event["kind"] == "question":
            event["data"]["categories"] = [{"id": 1, "name": "Standard für Zahlen", "default": True}]
    send(service, source, events)
    assert service.sql("SELECT * FROM question_concepts") == []
    assert service.sql(f"SELECT DISTINCT concepts FROM ({COUNTED_ANSWERS}) counted WHERE quiz IS NULL") == [
        ([f"quiz:{MODULES['warmup']}"],)
    ]


def test_the_course_follows_moodle_except_where_a_person_has_spoken(service, source):
    versions = {
        name: latest("question", item=TERM["entries"][name])["data"]["versions"]
        for name in ("truefalse", "short")
    }
    service.import_rows(
        "questions", [{"question": versions["truefalse"][0], "concept": "Order"}], course=COURSE
    )
    service.import_rows("course", [{"start": "2026-09-01", "end": "2027-06-01"}], course=COURSE)
    send(service, source)
    service.import_rows("questions", [{"question": versions["short"][0], "concept": "Words"}], course=COURSE)
    moved = [latest("question", item=TERM["entries"][name]) for name in ("truefalse", "short", "match")]
    for event in moved:
        event["data"]["categories"] = [{"id": 99, "name": "Ratios", "default": False}]
    course = latest("course")
    course["data"]["name"] = "Renamed"
    course["data"]["modules"] = [each for each in course["data"]["modules"] if each["name"] != "Warm-up"]
    send(service, source, [*moved, course])

    assert [concepts_of(service, name) for name in ("truefalse", "short", "match")] == [
        ["Order"],
        ["Words"],
        ["Ratios"],
    ]
    found = stored(service)
    assert all(key.startswith("entry-") for key, *_ in found["questions"])
    assert [str(each) for each in found["courses"][0][:3]] == ["Renamed", "2026-09-01", "2027-06-01"]
    assert [row[-1] for row in found["assessments"] if row[1] == "Warm-up"] == [False]
    assert MODULES["warmup"] not in dict(found["placements"])


def guesses():
    """What logstore_xapi says of the term's attempts, and of the one that was deleted: always right."""
    statements = []
    for event in EVENTS:
        if event["kind"] == "attempt" and event["data"] and event["data"]["finished"]:
            data, who = event["data"], (COURSE, event["user"])
            time = datetime.fromtimestamp(data["finished"], UTC)
            place = {"quiz": data["quiz"], "attempt": event["id"]}
            statements += [
                xapi.answered(*who, each["question"], True, time, **place) for each in data["questions"]
            ]
            statements.append(xapi.completed_quiz(*who, 1, 1, time, **place))
    return statements


@pytest.mark.parametrize("plugin_first", [True, False])
def test_logstore_xapi_adds_no_answer_and_no_score(service, source, plugin_first):
    if plugin_first:
        send(service, source)
    service.post(source, guesses()).raise_for_status()
    interpret_all()
    if not plugin_first:
        send(service, source)
    assert_marks_equal_moodles(service, TERM["marks"])
    assert all(key.startswith("entry-") for key, *_ in stored(service)["questions"])


def test_logstore_xapi_counts_again_after_the_plugin_is_removed(service, source):
    send(service, source)
    before = stored(service)
    [(_, _, seen)] = [row for row in before["activity"] if row[1] == "page"]
    later = seen + timedelta(days=2)
    version = latest("question", item=TERM["entries"]["short"])["data"]["versions"][0]
    statements = [xapi.viewed(COURSE, USERS["Ada"], "page", 1, time) for time in (seen, later)]
    quiz = int(MODULES["interactive"])
    statements.append(xapi.answered(COURSE, USERS["Ada"], version, True, later, quiz=quiz, attempt=10**6))
    service.post(source, statements).raise_for_status()
    interpret_all()
    after = stored(service)
    assert sorted(row[2] for row in after["activity"] if row[1] == "page") == [seen, later]
    assert [row[1] for row in after["answers"] if row not in before["answers"]] == [ENTRIES["short"]]


@pytest.mark.parametrize("plugin_first", [True, False])
def test_a_grades_export_adds_no_answer_and_no_score(service, source, tmp_path, plugin_first):
    [row] = [each for each in TERM["marks"]["questions"] if each["quiz"] == MODULES["warmup"]]
    finished = datetime.fromtimestamp(int(row["finished"]), UTC).strftime("%Y-%m-%d %H:%M")
    path = tmp_path / "grades.csv"
    path.write_text(
        "Last name,First name,student,Completed,Grade/10.00,Q. 1 /10.00\n"
        f"Example,Ben,{row['student']},{finished},10,10\n"
    )
    if plugin_first:
        send(service, source)
    place = ("--source", "lms", "--course", COURSE, "--quiz", row["quiz"], "--questions", row["question"])
    imported = service.run("import", "moodle-grades", path, *place)
    overruled = [each["thing"] for each in imported["changes"] if each["difference"] == "overruled"]
    assert overruled == (["answers", "scores"] if plugin_first else [])
    if not plugin_first:
        send(service, source)
    assert service.sql("SELECT * FROM answers WHERE event_id IS NULL") == []
    assert_marks_equal_moodles(service, TERM["marks"])
    before = stored(service)["scores"]
    service.run("imports", "undo", imported["id"], *place[:4])
    assert_marks_equal_moodles(service, TERM["marks"])
    assert stored(service)["scores"] == before


@pytest.mark.parametrize(
    ("changes", "result"),
    [
        ({}, None),
        ({"pass": 5}, None),
        ({"pass": 5, "ended": True}, "pass"),
        ({"pass": 7, "ended": True}, "fail"),
        ({"ended": True}, None),
        ({"completed": True}, "pass"),
    ],
)
def test_a_result_is_completion_or_the_pass_mark_once_the_course_has_ended(service, source, changes, result):
    event = latest("grades", USERS["Ben"])
    now = event["version"] // 10**6
    next(each for each in event["data"]["grades"] if each["type"] == "course").update(
        {"grade": 6, "pass": changes.get("pass")}
    )
    event["data"] |= {
        "course_ended": changes.get("ended") and now,
        "completed": changes.get("completed") and now,
    }
    send(service, source, [event])
    assert service.sql("SELECT result FROM enrolments") == [(result,)]


def test_the_past_is_planned_and_announces_nothing(service, source):
    send(service, source, past=True)
    assert service.sql("SELECT DISTINCT background, announce FROM jobs WHERE kind = 'trace'") == [
        (True, False)
    ]
    service.settle()
    assert USERS["Ben"] in {plan["student"] for plan in service.items("plans", course=COURSE)}
    send(service, source, [latest("practice", USERS["Ben"]) | {"id": 10**6}])
    assert service.sql("SELECT background, announce FROM jobs WHERE kind = 'trace'") == [(False, True)]


def test_a_student_can_be_exported_and_stays_erased(service, source):
    send(service, source)
    ben = USERS["Ben"]
    exported = service.run("privacy", "export", "--source", "lms", "--student", ben)
    assert len(exported["events"]) == sum(event["user"] == int(ben) for event in EVENTS)
    assert exported["snapshots"] and exported["answers"]
    service.run("privacy", "erase", "--source", "lms", "--student", ben, "--yes")
    send(service, source, [latest("member", ben), latest("practice", ben)])
    assert all(row[0] != ben for name in ("answers", "people") for row in stored(service)[name])
    assert not any(
        json.loads(bytes(body))["user"] == int(ben) for (body,) in service.sql("SELECT body FROM events")
    )


def test_an_odd_snapshot_never_costs_its_batch(service, source):
    good = latest("practice", USERS["Ben"])
    good["data"]["questions"][0]["tries"][0]["response"] = "5\x004"
    broken = [7, {}, good | {"version": "now"}, good | {"data": []}, good | {"user": None}, good | {"id": -1}]
    send(service, source, [*broken, good | {"kind": "badge"}, good])
    reasons = [
        reason for (reason,) in service.sql("SELECT rejection FROM interpretations WHERE rejection > ''")
    ]
    assert [reason.split(":")[0] for reason in reasons] == ["malformed"] * len(broken)
    assert service.sql("SELECT correct FROM answers") == [(True,)]


def test_connecting_needs_the_secret_of_a_moodle_source_and_keeps_the_key_encrypted(service, source):
    assert source["plugin_address"] == f"{source['url']}?secret={source['secret']}"
    assert post(service, source | {"secret": "wrong"}, []).status_code == 401
    assert "list of `events`" in post(service, source, None).json()["error"]
    canvas = service.add_source("other", "canvas")
    assert "plugin_address" not in canvas
    assert "of kind canvas" in post(service, canvas, []).json()["error"]

    send(service, source, [])
    [(source_id, sealed)] = service.sql("SELECT source_id, signing_key FROM plugin_sites")
    key = signing_key(source["secret"])
    assert key.encode() not in bytes(sealed)
    with snapshot() as db:
        assert plugin_sites.list_sites(db, source_id) == [PluginSite(SITE["url"], key)]


def test_the_doctor_sends_a_plugins_site_to_moodle_and_not_to_files(service, source):
    def problems():
        [report] = service.run("doctor")["sources"]
        return " ".join(each for part in (report, *report["courses"]) for each in part["problems"])

    send(service, source, [])
    assert "sent no course" in problems()
    send(service, source)
    assert "wait for marking in Moodle" in problems()
    assert not any(words in problems() for words in ("Import", "sent no course", "plugin_address"))
    new = service.run("source", "rotate", "lms")
    assert "Paste the new `plugin_address`" in problems()
    send(service, new, [])
    assert "plugin_address" not in problems()


def test_work_that_waits_for_its_mark_is_neither_missing_nor_zero(service, source):
    send(service, source)
    grades = latest("grades", USERS["Ada"])
    homework = int(MODULES["homework"])
    grades["data"]["grades"] = [each for each in grades["data"]["grades"] if each["module"] != homework]
    send(service, source, [grades])
    with snapshot() as db:
        run = runs.load_run(db, get_course("lms", COURSE), datetime.now(UTC) + timedelta(days=10**4))
    [(ada,)] = service.sql(f"SELECT DISTINCT e.id FROM scores {OF_PEOPLE} WHERE key = '{USERS['Ada']}'")
    row = run.students.index.get_loc(ada)
    own = run.scores[run.scores["student"] == row]
    assert own["assessment"].nunique() == len(BEHAVIOURS) + 1 and own["mark"].isna().any()
    standing = standing_on(run, run.scores["day"].max() + 3)
    hers = list(standing.students).index(row)
    assert standing.missing[hers] == 0 and standing.mark[hers] == pytest.approx(own["mark"].mean())
    assert not conduct(run, 0, 6)[Coursework.MARK].isna().any()
