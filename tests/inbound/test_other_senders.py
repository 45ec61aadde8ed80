"""xAPI senders that are not an LMS: their courses, their exports, and content in a browser."""

import codecs
import gzip
import itertools
import json

import pytest

from services.core.errors import InputError, NotFoundError
from tests.support.inbound import interpret

SITE = "https://content.test"
COURSE = "http://adlnet.gov/expapi/activities/course"
SECONDS = itertools.count()


def activity(path, kind=None):
    return {"id": f"{SITE}/{path}", "definition": {"type": kind}}


def statement(target, verb="answered", **context):
    second = next(SECONDS)
    return {
        "actor": {"mbox": "mailto:ida@lms.test"},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"},
        "object": target,
        "result": {"success": False, "score": {"raw": 1.5, "max": 2}},
        "timestamp": f"2026-11-09T10:{second // 60:02}:{second % 60:02}Z",
        "context": {"contextActivities": context},
    }


@pytest.fixture
def send(service):
    source = service.add_source(kind="xapi")

    def send(*statements):
        service.post(source, statements).raise_for_status()
        interpret()

    return send


def answers_by_course(service):
    counted = """
        SELECT key, count(question) FROM courses LEFT JOIN enrolments e ON course_id = courses.id
        LEFT JOIN answers ON enrolment_id = e.id GROUP BY key
    """
    return {key.removeprefix(f"{SITE}/"): count for key, count in service.sql(counted)}


def test_the_doctor_lists_activities_with_no_course_and_naming_them_places_past_and_future(service, send):
    send(*(statement(activity(path)) for path in ("unit1/q1", "unit1/q1", "unit10/q1", "other/q1")))
    [report] = service.run("doctor")["sources"]
    assert report["unplaced_activities"][0] == {"activity": f"{SITE}/unit1/q1", "statements": 2}
    assert "recourse source name-course lms" in report["problems"][-1]

    service.run("source", "name-course", "lms", "--course", "geo", "--activity", f"{SITE}/unit1")
    assert answers_by_course(service) == {"geo": 2}
    service.run("source", "name-course", "lms", "--course", "rest")
    send(statement(activity("q9"), parent=activity("unit1")), statement(activity("q9")))
    assert answers_by_course(service) == {"geo": 3, "rest": 3}
    assert service.run("status")["rejected_events"] == 0

    assert service.run("source", "forget-course", "lms")["removed_courses"] == ["rest"]
    assert (answers_by_course(service), service.run("status")["rejected_events"]) == ({"geo": 3}, 3)
    assert service.run("source", "named-courses", "lms") == [{"activity": f"{SITE}/unit1", "course": "geo"}]
    with pytest.raises(NotFoundError, match="the whole source"):
        service.run("source", "forget-course", "lms")


def test_cmi5_units_become_one_course_and_a_course_that_was_worked_in_stays(service, send):
    send(*(statement(activity(f"au/{unit}/q"), grouping=activity(f"geo/{unit}")) for unit in "abc"))
    send(statement(activity("q"), grouping=activity("art", COURSE)))
    service.import_rows("course", [{"start": "2026-10-01", "end": "2027-02-01"}], course=f"{SITE}/geo/c")
    service.settle()
    service.run("source", "name-course", "lms", "--course", "geo")
    service.settle()
    assert answers_by_course(service) == {"geo": 3, "geo/c": 0, "art": 1}


def test_finishing_a_package_that_calls_itself_a_course_does_not_pass_the_real_one(service, send):
    package = activity("safety", COURSE)
    send(statement(package, "passed") | {"result": {"score": {"scaled": 0.9}}})
    service.run("source", "name-course", "lms", "--course", "chemistry", "--activity", package["id"])
    assert service.sql("SELECT key, name FROM courses") == [("chemistry", None)]
    assert service.sql("SELECT result, score FROM enrolments JOIN scores ON enrolment_id = id") == [
        (None, 0.9)
    ]


@pytest.mark.parametrize("batches", [[[0], [1]], [[1], [0]], [[1, 0]]])
def test_a_parent_that_is_a_known_course_places_a_statement_in_any_order(service, send, batches):
    both = [
        statement(activity("safety", COURSE), "attempted"),
        statement(activity("q"), parent=activity("safety")),
    ]
    for batch in batches:
        send(*(both[place] for place in batch))
    assert answers_by_course(service) == {"safety": 1}


def test_a_course_area_is_a_course(service, send):
    area = "http://xapi.jisc.ac.uk/courseArea"
    in_extension = statement(activity("q")) | {"context": {"extensions": {area: activity("bio")}}}
    send(statement(activity("q"), grouping=activity("bio", area)), in_extension)
    assert answers_by_course(service) == {"bio": 2}


EXPORTS = {
    "array.json": lambda rows: json.dumps(rows, indent=2).encode(),
    "minified.json": lambda rows: json.dumps(rows).encode(),
    "page.json": lambda rows: json.dumps({"more": "", "statements": rows}, indent=1).encode(),
    "wrapped.json": lambda rows: json.dumps([{"statement": row} for row in rows], indent=1).encode(),
    "one-after-another.json": lambda rows: "\n".join(json.dumps(row, indent=1) for row in rows).encode(),
    "windows.json": lambda rows: codecs.BOM_UTF8 + json.dumps(rows, indent=2).replace("\n", "\r\n").encode(),
    "array.json.gz": lambda rows: gzip.compress(json.dumps(rows, indent=2).encode()),
}


def test_every_layout_of_an_export_gives_the_statements_that_came_live(service, send, tmp_path):
    rows = [statement(activity(f"q{number}"), grouping=activity("bio")) for number in range(3)]
    send(rows[0])
    for place, (name, write) in enumerate(EXPORTS.items()):
        (tmp_path / name).write_bytes(write(rows))
        loaded = service.run("backfill", tmp_path / name, "--source", "lms")
        assert (loaded["statements"], loaded["new"]) == (3, 0 if place else 2), name
    assert answers_by_course(service) == {"bio": 3}


def test_a_cut_export_loads_nothing(service, send, tmp_path):
    (path := tmp_path / "cut.json").write_bytes(EXPORTS["array.json"]([statement(activity("q"))] * 3)[:-20])
    with pytest.raises(InputError, match="after 2 statements: Not valid JSON"):
        service.run("backfill", path, "--source", "lms")
    assert service.run("status")["events"] == 0


def test_only_listed_origins_may_send_from_a_browser(service):
    source = service.add_source(kind="xapi")
    address = f"{source['url']}/statements"

    def allowed(method, origin, **options):
        reply = service.http.request(method, address, headers={"Origin": origin}, **options)
        return reply.status_code, reply.headers.get("Access-Control-Allow-Origin")

    assert allowed("OPTIONS", SITE) == (403, None)
    assert service.run("source", "allow-origins", "lms", "HTTPS://Content.test:443/unit1/")["origins"] == [
        SITE
    ]
    assert allowed("OPTIONS", SITE) == (204, SITE)
    assert allowed("OPTIONS", f"{SITE}.elsewhere.test") == (403, None)
    assert allowed("POST", SITE, json=[]) == (401, SITE)
    assert allowed("POST", SITE, json=[], auth=("", source["secret"])) == (200, SITE)
    with pytest.raises(InputError, match="no origin"):
        service.run("source", "allow-origins", "lms", "*")
    service.run("source", "allow-origins", "lms")
    assert allowed("OPTIONS", SITE) == (403, None)
