"""The draw and the intervals, by simulation."""

import numpy as np
import pytest

from services.core.pilots import Look, PilotOutcome
from services.pilot import intervals
from services.pilot.draw import draw_waiting
from services.pilot.estimation import compare_arms


def draw(random, size, share=0.5):
    return draw_waiting([""] * size, np.arange(size, dtype=float), share, random)


@pytest.mark.parametrize("share", [0.2, 0.35, 0.5, 0.9])
def test_every_student_has_the_same_chance_and_the_count_keeps_to_the_share(share):
    random = np.random.default_rng(0)
    draws = np.array([draw(random, 9, share) for _ in range(2000)])
    assert draws.mean(axis=0) == pytest.approx(share, abs=0.035)
    assert (abs(draws[:, ::-1].cumsum(axis=1) - share * np.arange(1, 10)) < 1).all()


def test_looking_after_each_of_many_small_courses_seldom_finds_an_effect_that_is_not_there():
    random, found = np.random.default_rng(0), 0
    courses = [
        compare_arms((random.random(16) < 0.7).astype(float), draw(random, 16), random.normal(size=(16, 4)))
        for _ in range(3000)
    ]
    for _ in range(200):
        ours = [courses[each] for each in random.choice(len(courses), 40, replace=False)]
        looks = [intervals.pooled_interval(intervals.pool(ours[:count])) for count in range(2, 41)]
        found += any(low > 0 or high < 0 for low, high in looks)
    assert found <= 200 * 0.05 / 3


def test_the_effect_that_a_pilot_says_it_can_show_is_shown_four_times_in_five():
    random, shown = np.random.default_rng(0), []
    effect = intervals.detectable_effect(PilotOutcome.PASSING, 100, 0.3)
    for _ in range(400):
        waits = draw(random, 100, 0.3)
        outcome = random.normal(0.4, 0.4, 100) + effect * ~waits
        shown.append(
            intervals.interval_at(Look.FINAL, compare_arms(outcome, waits, np.empty((100, 0))))[0] > 0
        )
    assert np.mean(shown) == pytest.approx(0.8, abs=0.06)
    assert intervals.detectable_effect(PilotOutcome.PASSING, 18, 0.5) is None
