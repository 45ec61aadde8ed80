"""Whatever is posted, and in whatever order."""

import copy
import json
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from services.core.records import SourceKind
from services.events import canvas
from services.flows.people.access import add_source
from services.flows.transaction import transaction
from services.local.moodle import answered, completed_quiz, viewed
from services.store.inbound.events import store_events
from services.store.sources import get_source
from tests.support.inbound import (
    at,
    canvas_enrolment,
    canvas_event,
    deliver,
    envelope,
    graded,
    interpret,
    outcome_result,
    stored,
    voiding,
)

EDX = "https://edx.test/xblock/block-v1:U+DB+1+type@problem+block@a"
STATEMENTS = [
    answered(2, 7, 11, False, at(0)) | {"id": "first"},
    answered(2, 7, 11, True, at(0), attempt=2),
    answered(2, 8, 11, True, at(4)) | {"actor": {"mbox": "mailto:bob@lms.test"}},
    completed_quiz(2, 7, 1, 2, at(1)),
    viewed(3, 7, "page", 5, at(2)) | {"id": "second"},
    voiding("second"),
    answered(2, 7, 11, False, at(3))
    | {
        "object": {"id": f"{EDX}_2_1", "definition": {"extensions": {}}},
        "context": {
            "contextActivities": {"parent": [{"id": EDX}], "grouping": {"id": "/course/course-v1:U+DB+1"}}
        },
    },
    completed_quiz(2, 7, 1, 2, at(5)) | {"context": {"contextActivities": {"grouping": [{"id": "plain"}]}}},
]
IN_COURSE = {"context_type": "Course", "context_id": "2", "user_id": "9"}
OTHERS = [
    outcome_result(0, False),
    outcome_result(1, True, assessed=0),
    outcome_result(2, False, attempt=2),
    outcome_result(3, False, result=2),
    outcome_result(4, False, result=2, workflow_state="deleted"),
    canvas_enrolment(1, 9, user_uuid="uuid-ann", user_name="Ann"),
    canvas_enrolment(6, 9, "inactive"),
    canvas_event(
        "grade_change",
        2,
        {"student_id": 9, "assignment_id": 4, "score": 1, "points_possible": 2},
        **IN_COURSE,
    ),
    canvas_event(
        "assignment_updated", 2, {"assignment_id": 4, "due_at": at(50).isoformat(), "title": "A"}, **IN_COURSE
    ),
    canvas_event("assignment_updated", 3, {"assignment_id": 4, "due_at": None}, **IN_COURSE),
    canvas_event("asset_accessed", 2, {"asset_type": "wiki_page", "role": "StudentEnrollment"}, **IN_COURSE),
    canvas_event(
        "learning_outcome_created", 0, {"learning_outcome_id": 30, "vendor_guid": "g", "title": "G"}
    ),
    canvas_event("course_completed", 7, {"user": {"id": 9, "name": "Ann"}, "course": {"id": 2, "name": "C"}}),
    envelope(graded(0, 1, {"id": "item", "type": "AssessmentItem", "isPartOf": {"id": "quiz", "name": "Q"}})),
    envelope(graded(1, 0, "test"), {"id": "test", "type": "Assessment", "dateToSubmit": at(9).isoformat()}),
]
AWKWARD = [
    "\0",
    "\ud800",
    "",
    " ",
    "²",
    "٣",
    "9" * 400,
    "x" * 3000,
    "9999-12-31T23:59:59-12:00",
    "0001-01-01",
    "mailto:",
]
AWKWARD += [
    10**40,
    -1,
    1e308,
    float("nan"),
    [],
    {},
    [[]],
    {"id": {}},
    None,
    True,
    "2025-03-03T09:00+23:59:59.5",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(AWKWARD),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["id", "data", "metadata", "actor", "verb"]) | st.text(), inner, max_size=3
        )
    ),
    max_leaves=8,
)
sharing_one_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
numbers = count()


def with_each_value_replaced(event, replacement):
    """Copies of the event, with one value at any depth replaced in each."""
    for key in event if isinstance(event, dict) else range(len(event)):
        inner = (
            with_each_value_replaced(event[key], replacement) if isinstance(event[key], dict | list) else ()
        )
        for value in (replacement, *inner):
            changed = copy.copy(event)
            changed[key] = value
            yield changed


def post(service, source, path, payload):
    headers = {"Authorization": f"Bearer {source['secret']}", "Content-Type": "application/json"}
    return service.http.post(source["url"] + path, content=json.dumps(payload), headers=headers).status_code


def failures(service):
    interpret()
    return service.sql("SELECT rejection FROM interpretations WHERE rejection LIKE 'failed%'")


@settings(sharing_one_database, max_examples=150)
@given(JSON)
def test_no_json_gives_a_500(service, payload):
    source = vars(add_source(f"s{next(numbers)}", SourceKind.XAPI))
    assert post(service, source, "/statements", payload) in (200, 400)
    assert post(service, source, "", payload) in (200, 400, 422)
    assert post(service, source, "", envelope(payload)) == 200
    assert failures(service) == []


def test_no_value_anywhere_in_an_event_breaks_intake_or_interpretation(service):
    source = service.add_source()
    for value in AWKWARD:
        statements = [each for event in STATEMENTS for each in with_each_value_replaced(event, value)]
        assert post(service, source, "/statements", statements) == 200
        items = [each for event in OTHERS[-2:] for each in with_each_value_replaced(event["data"][0], value)]
        assert post(service, source, "", envelope(*items)) == 200
        # Canvas posts one event at a time, so these go straight to the store.
        events = [each for event in OTHERS[:-2] for each in with_each_value_replaced(event, value)]
        raws = [
            canvas.to_raw(json.loads(json.dumps(each)))
            for each in events
            if isinstance(each["metadata"], dict)
        ]
        with transaction() as db:
            store_events(db, get_source(db, "lms").id, "canvas", raws, backfill=False)
        assert failures(service) == []


@settings(sharing_one_database, max_examples=12)
@given(st.data())
def test_order_batching_and_duplication_do_not_change_what_is_stored(service, data):
    everything = [*STATEMENTS, *OTHERS]
    if not service.sql("SELECT id FROM sources"):
        deliver(service, service.add_source("in-order"), STATEMENTS, *OTHERS)
    source = vars(add_source(f"s{next(numbers)}", SourceKind.XAPI))
    repeats = data.draw(st.lists(st.sampled_from(everything), max_size=8))
    for event in data.draw(st.permutations(everything + repeats)):
        assert post(service, source, "/statements" if event in STATEMENTS else "", event) == 200
        if data.draw(st.booleans()):
            interpret()
    interpret()
    assert stored(service, source["username"]) == stored(service, "in-order")
    assert len(stored(service, "in-order")["answers"]) == 8
