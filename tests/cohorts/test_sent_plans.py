"""A note to a group gives each member their own plan, which then stays as it was sent."""

from datetime import UTC, datetime, timedelta

import pytest

from services.flows import course_settings
from services.flows.cohorts import weekly_review
from tests.cohorts.cohorts import simulate
from tests.support.pages import teacher_page

CLASS = simulate(90, seed=7).without_activity(range(6), 5)
START = datetime.now(UTC).date() - timedelta(60)
WITH_PEOPLE = "JOIN enrolments e ON e.id = enrolment_id JOIN people ON people.id = person_id"


def review(service, day):
    weekly_review.refresh(course_settings.get_course("lms", "2"), START + timedelta(day))
    return {group["id"]: group for group in service.items("groups")}


def personal_plans(service):
    return {item["student"]: item["personal"] for item in service.items("risks") if item["at_risk"]}


def write_to(service, group):
    page = teacher_page(service).follow("Groups")
    place = [each["id"] for each in service.items("groups")].index(group["id"])
    assert "Sent" in page.follow("Write to this group", place).press("Send").text
    notes = f"SELECT people.key, text FROM notes {WITH_PEOPLE}"
    return dict(service.sql(notes))


@pytest.fixture
def groups(service):
    service.add_source()
    CLASS.before(60).load(service, "2", START)
    rows = [
        {"assessment": number, "name": f"Essay {number + 1}", "due": f"{START + timedelta(due)}T12:00:00Z"}
        for number, due in enumerate(range(17, 84, 21))
    ]
    service.import_rows("assessments", rows)
    return review(service, 28)


def test_a_sent_plan_outlives_a_locked_lever_and_is_the_one_followed_up(service, groups):
    group = next(each for each in groups.values() if each["minimums"])
    asked = personal_plans(service)
    notes = write_to(service, group)
    assert set(notes) == set(group["members"])
    for student, text in notes.items():
        assert all(task in text for part in asked[student].values() for task in part["tasks"])
    assert all("Essay 2 by" in text for text in notes.values())

    stored = service.sql("SELECT xmin::text FROM risks")
    assert review(service, 28) == groups
    assert service.sql("SELECT xmin::text FROM risks") == stored

    service.sql(
        "UPDATE courses SET locked_levers = '{forum,page,quiz,next assessment,next mark,missed work}'"
    )
    for day in (28, 30):
        kept = review(service, day)[group["id"]]
        assert (kept["plan"], kept["validity"]) == (group["plan"], group["validity"])
        for student, now in personal_plans(service).items():
            assert now == asked[student] if student in notes else not now["plan"]["within_reach"]

    # Had they not been sent one, these students would have no plan to keep.
    service.sql("UPDATE risks SET personal_plan = NULL, plan = NULL, group_number = NULL")
    review(service, 59)
    followed = service.sql(f"""
        SELECT people.key, as_of FROM risks JOIN reviews r ON r.id = review_id
        {WITH_PEOPLE} WHERE follow_up IS NOT NULL
    """)
    assert set(map(tuple, followed)) == {(student, START + timedelta(28)) for student in notes}


def test_a_note_to_those_who_stopped_asks_after_them_and_gives_a_first_step(service, groups):
    stopped = next(each for each in groups.values() if each["name"] == "Stopped logging in")
    for text in write_to(service, stopped).values():
        assert text.index("wanted to ask how you are") < text.index(stopped["first_step"]["tasks"][0])
        assert "risk" not in text
    exported = service.run("privacy", "export", "--source", "lms", "--student", stopped["members"][0])
    assert exported["risks"][-1]["personal_plan"]["first_step"]["tasks"]
