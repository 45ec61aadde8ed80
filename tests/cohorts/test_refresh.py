from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from services.core.errors import InputError, NotEnoughDataError
from services.core.language import in_language
from services.core.weekly import WeeklyCard
from services.flows import course_settings
from services.flows.cohorts import weekly_results
from services.store.database import snapshot
from tests.cohorts.cohorts import simulate, uniform

EARLIER, CURRENT = simulate(80, seed=1), simulate(50, seed=7)
START = date(2024, 1, 1)
TABLES = ("risk_models", "reviews", "review_groups", "risks")


@pytest.fixture
def school(service):
    service.add_source()
    EARLIER.load(service, "old", date(2023, 1, 2))
    return service


def refresh(service, day, course="2"):
    return service.run("refresh", "--source", "lms", "--course", course, "--as-of", START + timedelta(day))


def seen(service, course="2"):
    """What the API shows, apart from the model's version."""
    lists = [service.items(what, course=course) for what in ("risks", "groups")]
    return [
        [{key: value for key, value in item.items() if key != "model_version"} for item in items]
        for items in lists
    ]


def latest():
    with snapshot() as db:
        return weekly_results.latest_review(db, course_settings.get_course("lms", "2"))


def card():
    with snapshot() as db:
        return weekly_results.weekly_card(db, course_settings.get_course("lms", "2"))


def stored(service):
    return [service.sql(f"SELECT xmin::text, ctid::text FROM {table} ORDER BY 2") for table in TABLES]


def test_a_refresh_stores_risks_and_group_plans_and_a_repeat_writes_nothing(school):
    CURRENT.load(school, "2", START)
    school.import_rows("roster", [{"student": "tutor", "role": "teacher"}])
    result = refresh(school, 42)
    risks, groups = seen(school)
    assert result["basis"] == "model"
    assert {item["student"] for item in risks} == {
        f"s{n}" for n in CURRENT.roster.query("not left < 42").index
    }
    assert all(0 < item["risk"] < 1 for item in risks)
    assert sum(len(group["members"]) for group in groups) > 10
    assert any(group["minimums"] and group["validity"] > 0.5 for group in groups)
    before = stored(school)
    assert refresh(school, 42) == result
    assert stored(school) == before


def test_data_after_the_date_changes_nothing(school):
    CURRENT.before(42).load(school, "2", START)
    refresh(school, 42)
    before = seen(school)

    CURRENT.load(school, "2", START)  # with later activity, scores, leavers and results
    midnight = f"{START + timedelta(42)}T00:00:00Z"
    school.import_rows(
        "activity", [{"student": s, "type": "video", "time": midnight} for s in ("s0", "latecomer")]
    )
    school.import_rows("answers", [{"student": "s1", "question": "1", "correct": 0, "time": midnight}])
    late_work = {"assessment": "essay", "score": 1, "max": 9, "time": midnight, "due": str(START)}
    school.import_rows("scores", [{"student": f"s{n}", **late_work} for n in range(30)])
    simulate(40, seed=8).load(school, "overlapping", START - timedelta(41))  # its last day is day 42
    refresh(school, 63)
    assert seen(school) != before
    assert school.sql("SELECT count(*) FROM risk_models") == [(2,)]

    school.sql("DELETE FROM reviews WHERE as_of = :day", day=START + timedelta(42))
    refresh(school, 42)
    assert seen(school) == before


def test_groups_keep_their_ids_and_say_who_joined_and_left(school):
    simulate(90, seed=9).load(school, "2", START)
    refresh(school, 42)
    before = {group.id: set(group.members) for group in latest().groups}
    refresh(school, 49)
    continued = [group for group in latest().groups if group.id in before]
    assert len(continued) >= 2
    for group in continued:
        now, then = set(group.members), before[group.id]
        assert (set(group.joined), set(group.left)) == (now - then, then - now)


def test_the_card_says_what_the_model_learned_from_and_who_kept_their_plan(school):
    cohort = simulate(120, seed=9).with_fresh_start(range(0, 120, 3), 28)
    cohort.load(school, "2", START)
    assert card() == WeeklyCard()
    at_risk = refresh(school, 28)["at_risk"]
    facts = card().model
    assert (facts.courses, facts.students, facts.failed) == (("old",), 80, EARLIER.roster["failed"].sum())
    assert not card().follow_ups
    refresh(school, 56)
    (found,) = card().follow_ups
    assert found.as_of == START + timedelta(28)
    assert found.kept.students + found.others.students + found.left == at_risk
    assert min(found.kept.students, found.others.students, found.left) > 0
    assert found.kept.risk_after < found.others.risk_after
    assert found.kept.passed / found.kept.with_result > found.others.passed / found.others.with_result
    before = stored(school)
    refresh(school, 56)
    assert stored(school) == before


def test_the_card_counts_results_once_the_course_is_over_and_silence_among_passes_as_a_fail(school):
    cohort = simulate(120, seed=9)
    passes = cohort.roster.assign(failed=cohort.roster["failed"].where(cohort.roster["failed"] == 0))
    replace(cohort, roster=passes).load(school, "2", START)
    refresh(school, 28)
    refresh(school, 56)
    others = card().follow_ups[0].others
    assert 0 < others.passed < others.with_result == others.students
    school.import_rows("course", [{"start": START, "end": datetime.now(UTC).date() + timedelta(1)}])
    others = card().follow_ups[0].others
    assert (others.passed, others.with_result) == (0, 0)


def test_a_plan_is_followed_over_its_own_weeks_after_the_start_is_corrected(school):
    CURRENT.load(school, "2", START)
    refresh(school, 28)
    school.import_rows("course", [{"start": START - timedelta(21), "end": START + timedelta(83)}])
    refresh(school, 42)
    assert not card().follow_ups
    refresh(school, 56)
    assert [found.as_of for found in card().follow_ups] == [START + timedelta(28)]


def test_one_other_curriculum_does_not_teach_and_another_source_never_does(school):
    CURRENT.load(school, "2", START, curriculum="physics")
    assert refresh(school, 42)["basis"] == "preset"
    assert (card().model, card().quality) == (None, None)
    school.add_source("other")
    school.import_rows(
        "course", [{"start": START, "end": "2024-06-01", "curriculum": "maths"}], source="other"
    )
    school.import_rows("roster", [{"student": "s0"}], source="other")
    assert (
        school.run("refresh", "--source", "other", "--course", "2", "--as-of", "2024-02-01")["basis"]
        == "preset"
    )


def test_with_no_finished_run_the_preset_groups_and_names_weak_concepts(service):
    service.add_source()
    service.import_rows("course", [{"start": START, "end": "2024-04-01", "timezone": "Pacific/Auckland"}])
    service.import_rows("concepts", [{"concept": "avg", "name": "Averages"}])
    service.import_rows("questions", [{"question": n, "concept": "avg"} for n in range(6)])
    answers = [
        {"student": student, "question": n, "correct": int(student == "e"), "time": f"2024-01-10T10:0{n}:00Z"}
        for student in "abce"
        for n in range(6)
    ]
    # In Auckland these are already on the day of the review.
    answers += [
        {"student": "a", "question": n, "correct": 1, "time": f"2024-01-14T12:0{n}:00Z"} for n in range(6)
    ]
    service.import_rows("answers", answers)
    assert refresh(service, 14)["basis"] == "preset"
    risks, (group,) = seen(service)
    assert [item["risk"] for item in risks] == [None] * 4
    assert sorted(group["members"]) == ["a", "b", "c"]
    assert "Averages" in group["plan"]["sentence"]
    with pytest.raises(NotEnoughDataError, match="Import an earlier run"):
        service.run("train", "risk", "--source", "lms", "--course", "2")


def test_a_renamed_concept_shows_at_once_and_changes_no_review(service):
    service.add_source()
    service.import_rows("course", [{"start": START, "end": "2024-04-01"}])
    service.import_rows("concepts", [{"concept": "avg", "name": "Averages"}])
    service.import_rows("questions", [{"question": n, "concept": "avg"} for n in range(6)])
    wrong = [{"question": n, "correct": 0, "time": f"2024-01-10T10:0{n}:00Z"} for n in range(6)]
    service.import_rows("answers", [{"student": student, **answer} for student in "abc" for answer in wrong])
    service.import_rows("answers", [{"student": "e", **answer, "correct": 1} for answer in wrong])
    refresh(service, 14)
    before = stored(service)
    service.import_rows("concepts", [{"concept": "avg", "name": "Means"}])
    (group,) = service.items("groups")
    assert "Means" in group["plan"]["sentence"]
    exported = service.run("privacy", "export", "--source", "lms", "--student", "a")
    assert exported["reviews"][0]["group_plan"] == group["plan"]
    assert exported["risks"][0]["reasons"] == service.items("risks")[0]["reasons"]
    with in_language("de"):
        refresh(service, 14)
    assert stored(service) == before


def test_a_model_no_better_than_the_base_rate_is_not_promoted(service):
    service.add_source()
    replace(uniform(24, mark=0.7), roster=EARLIER.roster[:24].assign(left=None, failed=[0.0, 1.0] * 12)).load(
        service, "old", date(2023, 1, 2)
    )
    CURRENT.load(service, "2", START)
    assert service.run("train", "risk", "--source", "lms", "--course", "2")["promoted"] is False
    assert refresh(service, 42)["basis"] == "preset"


def test_a_run_whose_results_make_no_sense_leaves_the_previous_model_in_use(school):
    CURRENT.load(school, "2", START)
    train = ("train", "risk", "--source", "lms", "--course", "2")
    previous = school.run(*train)
    mixed_up = simulate(40, seed=2)
    replace(mixed_up, roster=mixed_up.roster.assign(failed=[0.0, 1.0] * 20)).load(
        school, "new", date(2023, 6, 5)
    )
    assert school.run(*train) == previous


def test_a_trained_model_is_reused_and_a_damaged_one_is_replaced(school):
    CURRENT.load(school, "2", START)
    trained = school.run("train", "risk", "--source", "lms", "--course", "2")
    assert (trained["promoted"], trained["courses"]) == (True, ["old"])
    models = stored(school)[0]
    refresh(school, 42)
    before = seen(school)
    assert stored(school)[0] == models
    school.sql("UPDATE risk_models SET pickled = 'not a pickle'")
    refresh(school, 42)
    assert seen(school) == before


def test_a_run_that_reports_only_passes_still_teaches(service):
    service.add_source()
    passes = EARLIER.roster.assign(failed=EARLIER.roster["failed"].where(EARLIER.roster["failed"] == 0))
    replace(EARLIER, roster=passes).load(service, "old", date(2023, 1, 2))
    assert service.run("train", "risk", "--source", "lms", "--course", "old")["promoted"]


def test_activity_types_are_any_text(school):
    odd = {"nan": 1.0, 'a, "b"': 2.0, "row": 1.0, "日本語": 1.0}
    simulate(50, seed=7, rates=odd).load(school, "2", START)
    refresh(school, 42)
    asked = {lever for group in school.items("groups") for lever in group["minimums"]}
    assert asked
    assert asked <= set(odd)


def test_dates_that_cannot_be_reviewed_are_named(service):
    service.add_source()
    service.import_rows("concepts", [{"concept": "avg"}])
    with pytest.raises(InputError, match="has no dates"):
        refresh(service, 7)
    service.import_rows("course", [{"start": START, "end": "2024-04-01"}])
    for day in (0, 200):
        with pytest.raises(InputError, match="runs from 2024-01-01 to 2024-04-01"):
            refresh(service, day)
    with pytest.raises(InputError, match="in the future"):
        refresh(service, (datetime.now(UTC).date() - START).days + 2)
    with pytest.raises(NotEnoughDataError, match="no students"):
        refresh(service, 7)
