from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from services.flows import course_settings
from services.flows.cohorts import weekly_review, weekly_schedule
from tests.cohorts.cohorts import simulate, uniform

EARLIER = simulate(80, seed=1)


@pytest.fixture
def start():
    """Of a course that is now on the fourth day of its seventh week."""
    return datetime.now(UTC).date() - timedelta(45)


def tick(service):
    weekly_schedule.schedule()
    weekly_schedule.schedule()
    queued = service.sql("SELECT count(*) FROM jobs WHERE kind = 'weekly'")[0][0]
    service.settle()
    return queued


def reviewed_days(service, start):
    return [(day - start).days for (day,) in service.sql("SELECT as_of FROM reviews ORDER BY as_of")]


def test_a_real_worker_trains_and_one_broken_course_stops_no_other(live, start):
    live.add_source()
    EARLIER.load(live, "old", date(2023, 1, 2))
    for course in ("broken", "2"):
        simulate(40, seed=7).before(45).load(live, course, start)
    live.sql("UPDATE courses SET timezone = 'Nowhere/Land' WHERE key = 'broken'")
    weekly_schedule.schedule()
    live.wait_for(
        lambda: live.sql(
            "SELECT FROM reviews JOIN courses c ON c.id = course_id AND key = '2' AND model_id > 0"
        )
    )
    assert live.items("groups")
    assert all(item["risk"] is not None for item in live.items("risks"))


def test_each_running_course_is_reviewed_once_and_again_after_an_import(service, start):
    service.add_source()
    service.import_rows("course", [{"start": start, "end": start + timedelta(83), "curriculum": "maths"}])
    assert tick(service) == 0  # no students yet
    simulate(40, seed=7).before(45).load(service, "2", start)
    assert (tick(service), tick(service)) == (1, 0)
    assert service.sql("SELECT basis FROM reviews") == [("preset",)]
    EARLIER.load(service, "old", date(2023, 1, 2))
    assert (tick(service), tick(service)) == (1, 0)
    assert service.sql("SELECT basis FROM reviews") == [("model",)]
    assert reviewed_days(service, start) == [42]


def test_missed_weeks_are_caught_up_and_looking_back_hides_nothing(service, start):
    service.add_source()
    simulate(30, seed=7).before(45).load(service, "2", start)
    look_back = ("refresh", "--source", "lms", "--course", "2", "--as-of", start + timedelta(21))
    assert service.run(*look_back)["shown"]
    tick(service)
    assert reviewed_days(service, start) == [21, 28, 35, 42]
    assert not service.run(*look_back)["shown"]
    assert service.sql("SELECT as_of FROM reviews WHERE shown") == [(start + timedelta(42),)]


def test_a_refresh_by_hand_stands_as_the_weeks_review(service, start):
    service.add_source()
    uniform(5, mark=0.8).before(45).load(service, "2", start)
    course = course_settings.get_course("lms", "2")
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(weekly_review.refresh, [course] * 2, [None] * 2)
    assert first == second
    assert tick(service) == 0
    assert reviewed_days(service, start) == [45]


def test_a_student_who_becomes_at_risk_in_mid_week_joins_the_nearest_group(service, start):
    service.add_source()
    EARLIER.load(service, "old", date(2023, 1, 2))
    simulate(60, seed=7).before(45).load(service, "2", start)
    course = course_settings.get_course("lms", "2")
    weekly_review.refresh(course, start + timedelta(42))
    before = service.items("groups")
    arrival = f"{start + timedelta(43)}T09:00:00Z"
    service.import_rows("activity", [{"student": "new", "type": "page", "time": arrival}])
    tick(service)
    after = service.items("groups")
    assert [(g["id"], g["minimums"]) for g in after] == [(g["id"], g["minimums"]) for g in before]
    assert all(set(old["members"]) <= set(new["members"]) for old, new in zip(before, after, strict=True))
    (joined,) = (group for group in after if "new" in group["members"])
    assert joined["name"] in ("Quiet and missing work", "Doing little")
    weekly_review.review_due_weeks(course.id, start + timedelta(45))
    assert service.items("groups") == after
