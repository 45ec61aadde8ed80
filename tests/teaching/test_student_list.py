"""Finding students, and what a teacher reads of their activity."""

from datetime import UTC, datetime, timedelta

import pytest

from services.core.name_search import fold
from services.local import moodle
from tests.support.pages import Page, teacher_page

NOW = datetime.now(UTC)
DAYS_AWAY = {"Seán O\u2019Néill": 0, "Łukasz Bjørn": 6, "Bo Li": 20}


@pytest.fixture
def students(service):
    """Open the list with a query. A second Bo Li has never been active."""
    service.source = service.add_source()
    start = (NOW - timedelta(days=30)).date()
    service.import_rows("course", [{"start": start, "end": start + timedelta(days=90)}])
    names = [*DAYS_AWAY, "Bo Li"]
    service.import_rows("roster", [{"student": key, "name": name} for key, name in enumerate(names, 1)])
    views = [
        {"student": key, "type": "page", "time": NOW - timedelta(days=day)}
        for key, away in enumerate(DAYS_AWAY.values(), 1)
        for day in range(away, 30)
    ]
    service.import_rows("activity", views)
    address = teacher_page(service).follow("Students").url
    return lambda **query: Page(service.http, service.http.get(address, params=query))


def listed(page):
    return [link.get_text() for link in page.soup.select("tbody th a")]


def test_search_filter_and_sort(students):
    for typed in ("oneill sean", "O'NEILL, Seán", "sea nei"):
        assert listed(students(search=typed)) == ["Seán O\u2019Néill"]
    assert listed(students(search="bjorn lukasz")) == ["Łukasz Bjørn"]
    assert listed(students(search="Bo Li (4)")) == ["Bo Li (4)"]
    assert "No student matches" in students(search="%").text
    assert listed(students(show="quiet")) == ["Bo Li (3)", "Bo Li (4)"]
    assert listed(students(sort="last_active"))[:3] == ["Bo Li (4)", "Bo Li (3)", "Łukasz Bjørn"]
    assert len(listed(students(sort="odd", show="odd", page=9))) == 4
    assert "No student matches" in students(group=10**30).text


def test_folding_keeps_other_scripts_apart():
    assert fold("Λέξη Straße İpek") == "λεξη strasse ipek"
    assert fold("が") != fold("か")


def test_a_student_who_answers_today_is_no_longer_called_absent(service, students):
    service.run("refresh", "--source", "lms", "--course", "2")
    away = students().follow("Bo Li (3)")
    assert "No activity for 20 days" in away.text and "Quiet" in away.text

    service.post(service.source, [moodle.answered("2", 3, 10, True, NOW)])
    marks = [{"student": 3, "assessment": "Essay", "max": 20, "time": NOW - timedelta(days=9), "score": 4}]
    service.import_rows("scores", [*marks, marks[0] | {"time": NOW, "score": 12.5}])
    service.settle()
    back = Page.open(service.http, away.url)
    assert "No activity for" not in back.text and "Quiet" not in back.text
    assert "12.5 of 20" in back.text and "4 of 20" not in back.text and "1 of 1 answer right" in back.text
    [item] = service.items("students", student=3)
    assert (item["last_active"], item["quiet"]) == (NOW.date().isoformat(), False)


def test_a_long_list_is_paged_with_nobody_lost_or_repeated(service, students):
    service.import_rows("roster", [{"student": key, "name": "Bo Li"} for key in range(5, 46)])
    first = students()
    assert "45 students" in first.text
    assert len({*listed(first), *listed(first.follow("Next"))}) == 45
