import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from services.core.errors import NotEnoughDataError
from services.core.weekly import Coursework
from services.risk import storage
from services.risk.candidates import CANDIDATES
from services.risk.features import COMMON, Features
from services.risk.projection import Projection
from services.risk.reasons import main_reasons
from services.risk.standing import standing_on
from services.risk.training import train
from tests.cohorts.cohorts import earlier, simulate, trained

NEXT = simulate(200, seed=3)


def risk_in(cohort, day):
    standing = standing_on(cohort.run(), day)
    risk = trained().risk(Features(standing, trained().types)(standing))
    return risk, cohort.roster["failed"].to_numpy()[standing.students]


def test_it_ranks_and_is_calibrated_on_the_next_run():
    risk, failed = risk_in(NEXT, 42)
    assert roc_auc_score(failed, risk) > 0.85
    assert abs(risk.mean() - failed.mean()) < 0.07
    assert (risk[failed == 1] >= trained().threshold_at(0.5)).mean() == pytest.approx(0.7, abs=0.15)


def test_it_carries_over_to_a_run_of_another_length_with_other_types():
    other = simulate(200, seed=4, weeks=20, rates={'vidéo "clips"': 30.0, "problem": 9.0})
    risk, failed = risk_in(other, 70)
    assert roc_auc_score(failed, risk) > 0.85


def test_held_out_recall_is_at_least_seven_tenths_at_every_stage():
    assert all(0.7 <= quality.recall < 0.75 for quality in trained().quality.values())


def test_training_again_on_shuffled_rows_gives_the_same_model():
    run = earlier().run()
    shuffled = replace(run, activity=run.activity.sample(frac=1, random_state=0))
    assert storage.fingerprint([shuffled]) == storage.fingerprint([run])
    again = train([shuffled])
    features = np.random.default_rng(0).random((50, len(COMMON) + len(again.types)))
    assert again.quality == trained().quality
    np.testing.assert_array_equal(again.risk(features), trained().risk(features))


@pytest.mark.parametrize("name", CANDIDATES)
def test_no_candidate_learns_that_more_is_worse(name):
    random = np.random.default_rng(0)
    features = random.random((1500, len(COMMON)))
    model = CANDIDATES[name]().fit(features, (features[:, 1] > features[:, 2]).astype(float))
    more = features + random.random(features.shape) * (np.arange(len(COMMON)) == 1)
    assert (model.risk(more) <= model.risk(features) + 1e-12).all()
    assert model.risk(features).std() > 0.1


@given(
    st.integers(1, 83),
    st.lists(st.integers(0, 60), min_size=4, max_size=4),
    st.sets(st.sampled_from(Coursework)),
)
def test_doing_more_never_raises_risk(day, extra, work):
    standing = standing_on(NEXT.run(), day)
    projection = Projection(trained(), standing, 84, assessed=True)
    faster = projection.present.copy()
    faster[list(standing.types)] += extra
    faster[list(work)] = 1.0
    assert (
        projection.predict_proba(faster)[:, 1] <= projection.predict_proba(projection.present)[:, 1] + 1e-12
    ).all()


def test_reasons_name_what_is_wrong():
    standing = standing_on(NEXT.without_activity([0], 7).run(), 42)
    features = Features(standing, trained().types)(standing)
    at_risk = trained().risk(features) >= trained().threshold_at(0.5)
    found = main_reasons(trained(), standing, features, at_risk)
    reasons = [[reason.worded() for reason in own] for own in found]
    assert at_risk[0]
    assert any(reason.startswith("No activity for 3") for reason in reasons[0])
    assert {len(own) for own in reasons} == {2, 3}
    assert not any("navigation" in reason or "nan" in reason for own in reasons for reason in own)


def test_a_run_without_logs_moves_no_threshold():
    other = simulate(100, seed=2).run()
    blank = replace(other, activity=other.activity[:0], scores=other.scores[:0])
    assert train([blank, earlier().run()]).quality == trained().quality


def test_too_few_results_are_refused():
    with pytest.raises(NotEnoughDataError, match="at least 10 students passed"):
        train([simulate(15, seed=5).run()])


def test_only_a_model_that_we_signed_is_unpickled():
    pickled, signature = storage.dump_signed(trained(), "name", b"key")
    assert storage.load_signed(pickled, signature, "name", b"key").quality == trained().quality
    assert storage.load_signed(pickled, signature, "name", b"other key") is None
    assert storage.load_signed(pickled, signature, "other name", b"key") is None
    assert storage.load_signed(pickle.dumps("something else"), signature, "name", b"key") is None


def test_a_new_library_version_changes_the_fingerprint(monkeypatch):
    before = storage.fingerprint([earlier().run()])
    monkeypatch.setattr(storage, "version", lambda name: "0")
    assert storage.fingerprint([earlier().run()]) != before
