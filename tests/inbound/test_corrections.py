"""A file that puts an earlier one right, and what it leaves behind."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.cohorts.test_schedule import tick
from tests.support.concept_map import concepts_page, material, retype


@pytest.fixture(autouse=True)
def source(service):
    return service.add_source()


def answers(*clocks):
    return [{"student": 7, "question": 1, "correct": 0, "time": clock} for clock in clocks]


def stored_times(service):
    found = service.sql("SELECT occurred_at FROM answers ORDER BY 1")
    return [f"{time.astimezone(UTC):%m-%d %H:%M}" for (time,) in found]


def import_as_released(service, zone, *clocks):
    service.import_rows("course", [{"start": "2025-01-01", "end": "2025-12-01", "timezone": zone}])
    service.import_rows("answers", answers(*clocks))
    service.sql("UPDATE imports SET imported_at = NULL")


@pytest.mark.parametrize("released", [("13:00", "14:00"), ("12:00", "13:00")], ids=["shifted", "right"])
def test_summer_times_from_the_release_count_once_when_their_file_comes_again(service, released):
    import_as_released(service, "CET", "2025-01-10 12:00", *(f"2025-07-01 {clock}" for clock in released))
    again = service.import_rows(
        "answers", answers("2025-01-10 12:00", "2025-07-01 12:00", "2025-07-01 13:00")
    )
    assert stored_times(service) == ["01-10 11:00", "07-01 10:00", "07-01 11:00"]
    service.run("imports", "undo", again["id"], "--source", "lms", "--course", "2")
    assert stored_times(service) == ["01-10 11:00", "07-01 10:00", "07-01 11:00"]


def test_the_repeated_hour_from_the_release_counts_once_when_its_file_comes_again(service):
    import_as_released(service, "Europe/London", "2025-10-26 01:30")
    service.sql("UPDATE answers SET occurred_at = '2025-10-26 01:30Z'")  # the later of the two
    service.import_rows("answers", answers("2025-10-26 01:30"))
    assert stored_times(service) == ["10-26 00:30"]


def test_a_corrected_mark_is_reviewed_the_same_day(service):
    today = datetime.now(UTC).date()
    service.import_rows("course", [{"start": today - timedelta(20), "end": today + timedelta(50)}])
    marked = {"assessment": "essay", "max": 10, "time": today - timedelta(12)}
    service.import_rows("scores", [marked | {"student": n, "score": 8 if n else 0} for n in range(14)])

    def flagged():
        tick(service)
        return [item["student"] for item in service.items("risks") if item["at_risk"]]

    assert flagged() == ["0"]
    service.import_rows("scores", [marked | {"student": 0, "score": 8}])
    assert flagged() == []


def test_erasure_takes_an_alias_that_an_earlier_roster_gave_to_someone_else(service):
    for student in ("amy", "zoe"):
        service.import_rows("roster", [{"student": student, "alias": "zoe@lms.test"}])
    service.run("privacy", "erase", "--source", "lms", "--student", "zoe", "--yes")
    assert service.sql("SELECT key, detail FROM stated_details") == [("amy", "listed")]


def test_a_files_address_with_a_space_does_not_stop_other_edits(service):
    address = "https://lms.example/week 1.pdf"
    service.import_rows("concepts", [{"concept": "a", "url": address}, {"concept": "b", "url": ""}])
    retype(concepts_page(service), "name", b="Joins")
    assert material() == {"a": address, "Joins": None}


def test_an_unknown_name_of_one_word_among_names_makes_no_student(service):
    service.import_rows("roster", [{"student": 1, "name": "王芳"}])
    result = service.import_rows("roster", [{"student": name, "result": "pass"} for name in ("王芳", "李娜")])
    assert service.sql("SELECT result FROM enrolments") == [("pass",)]
    assert [each["examples"] for each in result["left_out"]] == [["李娜"]]


def test_a_link_from_a_concept_to_itself_is_reported(service):
    result = service.import_rows("links", [{"from": "a", "to": "a"}, {"from": "a", "to": "b"}])
    assert [(each["count"], each["examples"]) for each in result["left_out"]] == [(1, ["a"])]
