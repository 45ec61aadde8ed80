"""Training, promoting and rolling back tracing models."""

import math
from datetime import date

import pytest

from services.core.errors import InputError, NotEnoughDataError, NotFoundError
from services.flows.students import planners, training_schedule
from services.local.simulation import simulate
from tests.support.course import advice, play_run, set_up

COURSE = ("--source", "lms", "--course", "2")


@pytest.fixture
def taught(service):
    run = simulate(2, date(2026, 1, 5), students=40, weeks=5)
    run.statements = [each for each in run.statements if each["verb"]["id"].endswith("answered")]
    play_run(service, service.add_source(), run)
    service.settle()
    return service


def models_behind_plans(service):
    service.settle()
    return {plan["model"] for plan in service.items("plans")}


def test_the_schedule_trains_once_and_plans_follow_the_new_model(taught):
    assert models_behind_plans(taught) == {None}
    for _ in range(2):
        training_schedule.schedule()
        taught.settle()
    [model] = taught.run("models", "list", *COURSE)
    assert model["in_use"] and model["metrics"]["log_loss"] < math.log(2)  # of a coin toss
    assert models_behind_plans(taught) == {model["version"]}


def test_a_model_that_is_no_better_is_kept_but_not_promoted(taught):
    first, second = (taught.run("train", "tracing", *COURSE) for _ in range(2))
    assert (first["promoted"], second["promoted"]) == (True, False)
    assert [model["in_use"] for model in taught.run("models", "list", *COURSE)] == [True, False]


def test_rolling_back_restores_the_plans_and_holds_until_unpinned(taught):
    preset_plans = advice(taught.items("plans"))
    starter = taught.run("train", "tracing", *COURSE)["version"]
    deep = taught.run("train", "tracing", *COURSE, "--kind", "dkt", "--pin")["version"]
    assert models_behind_plans(taught) == {deep}

    assert [taught.run("models", "rollback", *COURSE)["version"] for _ in range(2)] == [starter, None]
    assert not taught.run("train", "tracing", *COURSE)["promoted"]
    taught.settle()
    assert advice(taught.items("plans")) == preset_plans

    taught.run("models", "unpin", *COURSE)
    assert taught.run("train", "tracing", *COURSE)["promoted"]


def test_mistakes_are_named(service):
    service.add_source()
    set_up(service)
    with pytest.raises(NotEnoughDataError):
        service.run("train", "tracing", *COURSE)
    with pytest.raises(NotFoundError, match="no tracing model 12345"):
        service.run("models", "pin", 12345, *COURSE)
    with pytest.raises(InputError, match="nothing earlier"):
        service.run("models", "rollback", *COURSE)
    for solver in ("guess", ""):
        with pytest.raises(InputError, match=f"no solver named '{solver}'"):
            service.run("configure", *COURSE, "--solver", solver)
    with pytest.raises(InputError, match="threshold"):
        service.run("configure", *COURSE, "--threshold", "50")


def test_a_damaged_model_gives_way_to_the_one_before_it_and_is_reported(taught):
    first, second = (taught.run("train", "tracing", *COURSE, "--pin")["version"] for _ in range(2))
    flipping = "set_byte(weights, length(weights) - 1, 255 - get_byte(weights, length(weights) - 1))"
    taught.sql(f"UPDATE tracing_models SET weights = {flipping} WHERE id = :id", id=second)
    assert models_behind_plans(taught) == {first}
    assert f"damaged: {second}." in taught.run("doctor")["problems"][-1]
    assert "recourse_damaged_models 1.0" in taught.http.get("/metrics").text
    with pytest.raises(InputError, match="is damaged"):
        taught.run("models", "pin", second, *COURSE)

    # Damage from before there were checksums, which training is the first to meet.
    planners.model_by_id.cache_clear()
    not_a_number = r"overlay(weights PLACING '\xffffffffffffffff' FROM length(weights) - 7)"
    taught.sql(
        f"UPDATE tracing_models SET weights = {not_a_number}, checksum = NULL WHERE id = :id", id=first
    )
    retrained = taught.run("train", "tracing", *COURSE)
    assert models_behind_plans(taught) == {retrained["version"]}
    assert [model["damaged"] for model in taught.run("models", "list", *COURSE)] == [True, True, False]
