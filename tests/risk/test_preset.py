from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from services.risk import choice
from services.risk.examples import examples_from, mean_auc
from services.risk.preset import load_preset
from services.risk.ranking import evidence_in
from services.risk.scoring import Scorer
from services.risk.standing import standing_on
from tests.cohorts.cohorts import earlier, simulate, trained, uniform

CLASS = simulate(200, seed=3)


def without_marks(run):
    return replace(run, scores=run.scores[:0])


def answers_alone(run):
    answers = run.scores[["student", "day"]].assign(count=20, right=(20 * run.scores["mark"]).astype(int))
    days = run.activity.query("type == 'quiz'")[["student", "day"]].assign(count=1, right=1)
    return replace(without_marks(run), activity=run.activity[:0], answers=pd.concat([answers, days]))


def flagged(run, day, model=None):
    return np.flatnonzero(Scorer(model or load_preset(), standing_on(run, day)).at_risk).tolist()


def decided_by_marks(students, seed):
    """A run in which marks alone decide who passes, which the preset does not expect."""
    run = simulate(students, seed=seed).run()
    marks = run.scores.groupby("student")["mark"].mean().reindex(run.students.index)
    return replace(run, students=run.students.assign(failed=(marks < 0.66).astype(float)))


@pytest.mark.parametrize(
    ("keep", "evidence"), [(replace, "work"), (without_marks, "activity"), (answers_alone, "answers")]
)
def test_it_ranks_a_class_from_whatever_is_known_and_flags_about_a_fifth(keep, evidence):
    run = keep(CLASS.run())
    (example,) = examples_from(run, [0.5])
    assert evidence_in(example.standing) == evidence
    assert mean_auc(load_preset(), [example]) > 0.78
    assert 0.15 <= len(flagged(run, 42)) / len(example.known) <= 0.21


def test_no_weight_says_that_more_is_worse():
    assert all((weights >= 0).all() and weights.any() for weights in load_preset().weights.values())


def test_small_differences_flag_nobody_and_a_large_one_flags_its_student():
    cohort = uniform(14, mark=0.8)
    cohort.scores["mark"] += np.arange(14) / 200
    cohort.activity["count"] += cohort.activity["student"] % 3
    assert flagged(cohort.run(), 42) == []
    cohort.scores.loc[9, "mark"] = 0.3
    assert flagged(cohort.run(), 42) == [9]


def test_a_few_more_clicks_do_not_outweigh_a_much_lower_mark():
    cohort = uniform(14, mark=0.9)
    cohort.scores.loc[:2, "mark"] = 0.4
    cohort.activity.loc[(cohort.activity["student"] < 3) & (cohort.activity["day"] == 20), "count"] += 1
    assert flagged(cohort.run(), 21) == [0, 1, 2]


@pytest.mark.parametrize("model", [load_preset, trained])
def test_nobody_is_flagged_for_not_having_started_until_most_have_had_some_days(model):
    assert flagged(uniform(14, mark=0.8).without_activity(range(14), 0).run(), 6, model()) == []
    assert flagged(uniform(14, mark=0.8).without_activity(range(3, 14), 0).run(), 1, model()) == []
    assert {12, 13} <= set(flagged(uniform(14, mark=0.8).without_activity([12, 13], 0).run(), 6, model()))


def test_work_that_nearly_everyone_has_skipped_some_of_does_not_flag_the_class():
    skipping = replace(CLASS, scores=CLASS.scores.sample(frac=0.5, random_state=0))
    assert (standing_on(skipping.run(), 83).missing > 0).mean() > 0.85
    assert 0 < len(flagged(skipping.run(), 83)) <= 40


def test_half_a_class_that_has_not_started_is_too_many_to_flag():
    assert set(flagged(without_marks(CLASS.without_activity(range(20), 0).run()), 28)) >= set(range(20))
    assert not set(flagged(without_marks(CLASS.without_activity(range(100), 0).run()), 28)) & set(range(100))


def test_a_run_refines_the_preset_as_far_as_its_size_allows():
    later = examples_from(decided_by_marks(300, seed=9))
    refined = [choice.best_refinement(load_preset(), [decided_by_marks(n, seed=1)], []) for n in (20, 300)]
    preset, small, large = (mean_auc(m, later) for m in (load_preset(), *(each.model for each in refined)))
    assert preset < small < large


def test_other_courses_teach_only_if_they_help_on_a_course_held_out_whole():
    def borrows(*runs):
        return choice.best_refinement(load_preset(), [], [[run] for run in runs]).from_other_courses

    unusual = [decided_by_marks(150, seed) for seed in (1, 2)]
    assert borrows(*unusual)
    assert not borrows(unusual[0])
    assert not borrows(unusual[0], simulate(150, seed=4).run())


def test_a_model_that_ranks_the_latest_run_worse_than_the_preset_gives_no_percentages():
    assert choice.ranks_as_well(trained(), load_preset(), [earlier().run()])
    assert not choice.ranks_as_well(trained(), load_preset(), [earlier().run(), decided_by_marks(80, seed=2)])
