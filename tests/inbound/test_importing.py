"""The eight kinds of table, through the command and into the database."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from itertools import permutations

import pytest

from services.core.errors import InputError, NotFoundError
from services.core.learning import Link
from services.core.uploads import AnswerRow, Upload
from services.flows.inbound.uploads import apply_upload
from services.local.moodle import answered, viewed
from services.store.cohorts.runs import load_run
from services.store.courses import get_course
from services.store.database import snapshot
from tests.support.inbound import at, counts, deliver, history, interpret, stored, syllabus

FILES = {
    "course": [{"start": "2025-03-03", "end": "2025-06-01", "curriculum": "db", "timezone": "Asia/Tokyo"}],
    "concepts": [{"concept": "keys", "name": "Keys", "url": "https://lms.test/keys"}, {"concept": "views"}],
    "links": [{"from": "keys", "to": "joins"}, {"from": "joins", "to": "views", "kind": "related"}],
    "questions": [{"question": "11", "concept": "keys"}, {"question": "11", "concept": "joins"}],
    "answers": [
        {"student": "007", "question": "11", "correct": "no", "time": "2025-03-03 18:00"},
        {"student": "007", "question": "11", "correct": "yes", "time": "2025-03-03 18:00"},
        {"student": "7", "question": "12", "correct": "1", "time": "2025-03-03T09:00Z"},
    ],
    "activity": [
        {"student": "7", "type": "Forum", "time": "2025-03-04 09:00", "count": 2},
        {"student": "7", "type": "forum", "time": "2025-03-04 09:00"},
        {"student": "7", "type": "forum", "time": "2025-03-04 18:00", "count": 4},
    ],
    "scores": [
        {
            "student": "8",
            "assessment": "essay",
            "score": 7.5,
            "max": 10,
            "time": "2025-03-05 09:00",
            "due": "2025-03-06 09:00",
        }
    ],
    "roster": [
        {"student": "007", "name": "Ann", "left": "2025-04-01 09:00", "result": "Withdrawn"},
        {"student": "7"},
    ],
}


def utc(month, day, hour=0):
    return datetime(2025, month, day, hour, tzinfo=UTC)


@pytest.fixture
def source(service):
    return service.add_source()


@pytest.mark.parametrize("order", [list(FILES), list(FILES)[::-1]], ids=["course first", "course last"])
def test_the_order_and_repetition_of_imports_do_not_matter(service, source, order):
    for _ in range(2):
        for kind in order:
            assert service.import_rows(kind, FILES[kind])["rows"] == len(FILES[kind])
        assert stored(service) == {
            "enrolments": [
                ("2", "007", "student", None, utc(4, 1), "withdrawn"),
                ("2", "7", "student", None, None, None),
                ("2", "8", "student", utc(3, 5), None, None),
            ],
            "answers": [
                ("2", "007", "11", "", None, None, False, utc(3, 3, 9), 0),
                ("2", "007", "11", "", None, None, True, utc(3, 3, 9), 1),
                ("2", "7", "12", "", None, None, True, utc(3, 3, 9), 0),
            ],
            "activity": [("2", "7", "forum", utc(3, 4), 3), ("2", "7", "forum", utc(3, 4, 9), 4)],
            "scores": [("2", "8", "essay", 7.5, 10, utc(3, 5), utc(3, 6))],
        }
    assert history(service, "007") == [("11", ("joins", "keys"), False), ("11", ("joins", "keys"), True)]
    assert syllabus().links == (Link("joins", "views", "related"), Link("keys", "joins", "prerequisite"))
    assert service.sql("SELECT name FROM concepts WHERE key = 'keys'") == [("Keys",)]
    assert service.sql("SELECT starts_on, timezone FROM courses") == [(date(2025, 3, 3), "Asia/Tokyo")]
    assert counts(service, "answers", "unmapped_answers") == (3, 1)


def test_imports_queue_backfill_and_only_when_something_changed(service, source):
    for queued in ([("follow_class", False), ("replan", False), ("trace", True), ("trace", True)], []):
        for kind in FILES:
            service.import_rows(kind, FILES[kind])
        assert sorted(service.sql("DELETE FROM jobs RETURNING kind, background")) == queued


def test_runs_of_a_curriculum_share_concepts_and_links_but_not_questions(service):
    steps = [("links", "2024"), ("course", "2024"), ("course", "2025")]
    for number, order in enumerate(permutations(steps)):
        service.add_source(name := f"s{number}")
        service.import_rows("questions", [{"question": 1, "concept": "sets"}], source=name, course="2025")
        for kind, course in order:
            service.import_rows(kind, FILES[kind], source=name, course=course)
        earlier, later = (syllabus(source=name, course=course) for course in ("2024", "2025"))
        assert earlier.concepts == later.concepts == ("joins", "keys", "sets", "views")
        assert (len(later.links), earlier.questions) == (2, {})


def test_a_later_file_corrects_what_it_names(service, source):
    for kind in FILES:
        service.import_rows(kind, FILES[kind])
    service.import_rows("questions", [{"question": "11", "concept": "views"}])
    service.import_rows("links", [{"from": "keys", "to": "joins", "kind": "none"}])
    service.import_rows("answers", [FILES["answers"][0] | {"correct": "yes"}])
    service.import_rows("roster", [{"student": "007", "left": ""}])

    assert history(service, "007") == [("11", ("views",), True)] * 2
    assert syllabus().links == (Link("joins", "views", "related"),)
    assert stored(service)["enrolments"][0] == ("2", "007", "student", None, None, "withdrawn")


def test_imports_and_live_events_for_the_same_new_people_do_not_deadlock(service, source):
    ((source_id,),) = service.sql("SELECT id FROM sources")
    for turn in range(8):
        new = [(f"{turn}-{number}", str(turn * 100 + number)) for number in range(40)]
        service.post(source, [answered(2, student, question, True, at(1)) for student, question in new])
        rows = [AnswerRow(student, at(0), question, False, "1") for student, question in new[::-1]]
        with ThreadPoolExecutor() as pool:
            both = [
                pool.submit(apply_upload, source_id, "2", Upload(40, answers=rows)),
                pool.submit(interpret),
            ]
        assert [each.exception() for each in both] == [None, None]
    assert len(stored(service)["answers"]) == 640


def test_activity_that_is_imported_and_also_sent_counts_once(service, source):
    service.import_rows("course", [{"start": at(0).date(), "end": at(10**5).date()}])
    deliver(service, source, [viewed(2, 7, "page", 1, at(minute)) for minute in (0, 1, 1440, 1441, 1442)])
    rows = [("page", at(0).date(), 3), ("page", at(1440).date(), 1), ("lab", at(0).date(), 4)]
    service.import_rows(
        "activity", [{"student": 7, "type": t, "time": day, "count": n} for t, day, n in rows]
    )
    with snapshot() as db:
        activity = load_run(db, get_course(db, "lms", "2"), at(10**4)).activity
    counted = activity.groupby(["day", "type"], observed=True)["count"].sum()
    assert counted.to_dict() == {(0, "page"): 3, (0, "lab"): 4, (1, "page"): 3}


def test_an_upload_can_unmap_a_question(service, source):
    service.import_rows("questions", [*FILES["questions"], {"question": "12", "concept": "keys"}])
    apply_upload(service.sql("SELECT id FROM sources")[0][0], "2", Upload(1, question_map=[("11", None)]))
    assert syllabus().questions == {"12": ("keys",)}


def test_a_bad_file_names_its_line_and_column_and_imports_nothing(service, source):
    with pytest.raises(InputError, match="line 5, column 'correct': 'maybe' is not one of: 1, 0"):
        service.import_rows("answers", [*FILES["answers"], FILES["answers"][0] | {"correct": "maybe"}])
    with pytest.raises(NotFoundError, match="no source named 'elsewhere'"):
        service.import_rows("answers", FILES["answers"], source="elsewhere")
    assert service.sql("SELECT key FROM courses UNION SELECT key FROM people") == []


def test_an_alias_joins_two_records_of_one_person_but_never_two_listed_people(service, source):
    deliver(service, source, answered(2, 0, 11, False, at(0)) | {"actor": {"mbox": "mailto:ann@lms.test"}})
    service.import_rows("answers", [{"student": "7", "question": "11", "correct": 1, "time": at(1)}])
    service.import_rows("questions", FILES["questions"])
    service.import_rows("roster", [{"student": "7", "alias": "Ann@lms.test"}, {"student": "8"}])
    service.run("replay")
    assert [correct for *_, correct in history(service, "7")] == [False, True]

    with pytest.raises(InputError, match="'8' of '7' is the id of someone else"):
        service.import_rows("roster", [{"student": "7", "alias": "8"}])
    assert sorted(service.sql("SELECT key FROM people")) == [("7",), ("8",)]
