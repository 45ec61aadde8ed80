from dataclasses import fields, replace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from services.risk.standing import standing_on
from services.risk.warning_signs import warning_signs
from tests.cohorts.cohorts import simulate, uniform

CLASS = simulate(40, seed=2)


@given(st.integers(1, 83))
def test_later_rows_change_nothing(day):
    later_type = CLASS.activity.assign(type=CLASS.activity["type"].where(CLASS.activity["day"] < day, "new"))
    whole = standing_on(replace(CLASS, activity=later_type).run(), day)
    cut = standing_on(CLASS.before(day).run(), day)
    for field in fields(whole):
        np.testing.assert_array_equal(getattr(whole, field.name), getattr(cut, field.name))


def test_those_who_have_left_or_not_yet_joined_are_left_out():
    run = uniform(4, mark=0.8).run()
    run.students["left"] = [27, 28, np.nan, np.nan]
    run.students["joined"] = [np.nan, np.nan, 27, 28]
    assert standing_on(run, 28).students.tolist() == [1, 2]


def test_a_holiday_changes_neither_pace_nor_absence():
    away = uniform(20, mark=0.8).without_activity(range(1, 20), 28, 48).without_activity([5], 25)
    before, during = (standing_on(away.run(), day).take(np.arange(1, 20)) for day in (28, 49))
    np.testing.assert_array_equal(before.pace, during.pace)
    np.testing.assert_array_equal(before.idle_days, during.idle_days)
    assert during.idle_days.max() == 3


def test_the_latest_score_stands():
    cohort = uniform(3, mark=0.2)
    regraded = cohort.scores[:1].assign(day=20, mark=0.9)
    run = replace(cohort, scores=pd.concat([regraded, cohort.scores])).run()
    assert standing_on(run, 20).mark.tolist() == [0.2, 0.2, 0.2]
    assert standing_on(run, 21).mark.tolist() == [0.9, 0.2, 0.2]


def test_work_is_not_missing_before_it_is_due_or_when_few_do_it():
    cohort = uniform(20, mark=0.8)
    optional = cohort.scores[:2].assign(assessment=1)
    run = replace(cohort, scores=pd.concat([cohort.scores[1:], optional])).run()
    assert standing_on(run, 17).missing.sum() == 0
    assert standing_on(run, 18).missing.tolist() == [1] + [0] * 19


def test_warning_signs_ignore_rank():
    cohort = uniform(10, mark=0.8).without_activity([0], 20)
    cohort.scores.loc[2, "mark"] = 0.3
    cohort.scores.loc[3, "mark"] = 0.55
    cohort.activity.loc[cohort.activity["student"] == 3, "count"] = 1
    signs = warning_signs(standing_on(replace(cohort, scores=cohort.scores.drop(1)).run(), 35))
    shown_by = {sign: np.flatnonzero(shown).tolist() for sign, shown in signs.items()}
    assert shown_by == {"recency": [0], "missing": [1], "marks": [2], "accuracy": []}
