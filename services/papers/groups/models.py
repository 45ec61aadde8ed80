"""The paper's models, and F2 with the threshold chosen on training folds."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from autogluon.core.metrics import make_scorer
from autogluon.tabular import TabularPredictor
from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import confusion_matrix, fbeta_score, precision_recall_curve
from sklearn.model_selection import StratifiedGroupKFold

from services.groups.problem import Classifier
from services.risk.candidates import Boosted, Logistic

SEED = 42
_TREES = 1000
_CROSS_VALIDATED_TREES = 300
_FOLDS = 5
_TIME_LIMIT_SECONDS = 1800

Split = tuple[np.ndarray, np.ndarray]
Fit = Callable[[pd.DataFrame, pd.Series], Callable[[pd.DataFrame], np.ndarray]]


def f2(failed: Any, flagged: Any) -> float:
    return float(fbeta_score(failed, flagged, beta=2))


def folds(failed: pd.Series) -> list[Split]:
    """Split rows into folds by student, since some took the course twice."""
    splitter = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=SEED)
    return list(splitter.split(failed, failed, failed.index.get_level_values("id_student")))


def choose_model(table: pd.DataFrame, failed: pd.Series, folder: Path) -> tuple[Classifier, dict[str, Any]]:
    """Choose a random forest or AutoGluon's best, by F2 on a fifth of the students.

    Another fifth tests them. AutoGluon's models are kept in `folder`, and reused from there.
    """
    (_, test), (_, validation), *others = folds(failed)
    training = np.concatenate([own for _, own in others])
    balanced = SMOTE(random_state=SEED).fit_resample(table.iloc[training], failed.iloc[training])
    held_out = table.assign(failed=failed).iloc[validation]
    predictor = _autogluon(balanced[0].assign(failed=balanced[1]), held_out, folder)
    models = {
        "Random forest": RandomForestClassifier(_TREES, random_state=SEED).fit(*balanced),
        f"AutoGluon {predictor.model_best}": predictor,
    }
    results = {}
    for name, model in models.items():
        flagged = np.asarray(model.predict_proba(table))[:, 1] >= 0.5
        results[name] = {
            "validation_f2": f2(failed.iloc[validation], flagged[validation]),
            "test_f2": f2(failed.iloc[test], flagged[test]),
            "test_flagged": float(flagged[test].mean()),
            "test_confusion": confusion_matrix(failed.iloc[test], flagged[test]).tolist(),
        }
    chosen = max(results, key=lambda name: results[name]["validation_f2"])
    best_ten = predictor.leaderboard().head(10).set_index("model")["score_val"].to_dict()
    return _unwrapped(models[chosen]), {
        "chosen": chosen,
        "models": results,
        "autogluon_validation_f2": best_ten,
    }


class _Forest:
    """A fitted forest without its wrappers, which cost ten times its trees on DiCE's one-row calls."""

    def __init__(self, forest: Any, columns: Sequence[str]) -> None:
        self._trees = [estimator.tree_ for estimator in forest.estimators_]
        self._columns = list(columns)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        rows = np.ascontiguousarray(frame[self._columns], dtype=np.float32)
        return reduce(np.add, (tree.predict(rows) for tree in self._trees)) / len(self._trees)


def _unwrapped(model: Any) -> Classifier:
    if isinstance(model, RandomForestClassifier):
        return _Forest(model, model.feature_names_in_)
    bag = model._trainer.load_model(model.model_best)
    first = bag.load_child(bag.models[0])
    # AutoGluon fits a forest once, and a boosted model once for each fold.
    return _Forest(first.model, first.features) if len(bag.models) == 1 else model


def _autogluon(training: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> TabularPredictor:
    finished = folder / "finished"
    if not finished.exists():
        # The preset's forests, among which is the paper's winner, and two boosted models. With a fixed
        # list the result does not depend on how many models a machine can fit in the time.
        portfolio = get_hyperparameter_config("zeroshot")
        metric = make_scorer("f2", f2, needs_class=True)
        TabularPredictor("failed", eval_metric=metric, path=folder, verbosity=0).fit(
            training,
            # Bagged folds would hold synthetic neighbours of training rows, so real students do the choosing.
            tuning_data=validation,
            use_bag_holdout=True,
            presets="best_quality",
            hyperparameters={"GBM": portfolio["GBM"][:2], "RF": portfolio["RF"], "XT": portfolio["XT"]},
            dynamic_stacking=False,
            num_stack_levels=0,
            fit_weighted_ensemble=False,
            calibrate_decision_threshold=False,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
            ag_args_fit={"stopping_metric": "log_loss"},  # F2 after every boosting round is slow and noisy
            num_cpus=1,
            num_gpus=0,
            time_limit=_TIME_LIMIT_SECONDS,
        )
        finished.touch()
    predictor = TabularPredictor.load(str(folder), verbosity=0)
    predictor.persist()
    return predictor


def cross_validated_f2(table: pd.DataFrame, failed: pd.Series) -> list[dict[str, Any]]:
    """Measure each candidate's F2, judging every student by a model and threshold fitted without them."""
    ranks = table.assign(total=table.sum(axis=1)).groupby("code_presentation").rank(pct=True)
    extra_trees = ExtraTreesClassifier(
        _CROSS_VALIDATED_TREES, max_features=1.0, min_samples_leaf=20, random_state=SEED
    )
    forest = RandomForestClassifier(_CROSS_VALIDATED_TREES, random_state=SEED)
    candidates = {
        "SMOTE and random forest": (table, _with_smote(forest)),
        "SMOTE and the paper's extra trees": (table, _with_smote(extra_trees)),
        "Monotone models on ranks in the run": (ranks, _monotone),
    }
    results = [_row("Flag everybody", "none", failed, np.ones(len(failed), dtype=bool))]
    for name, (features, fit) in candidates.items():
        risk, threshold = np.empty((2, len(failed)))
        for training, test in folds(failed):
            known, outcomes = features.iloc[training], failed.iloc[training]
            inner = np.empty(len(training))
            for fitted, judged in folds(outcomes):
                inner[judged] = fit(known.iloc[fitted], outcomes.iloc[fitted])(known.iloc[judged])
            risk[test] = fit(known, outcomes)(features.iloc[test])
            threshold[test] = _best_threshold(outcomes, inner)
        results += [_row(name, "0.5", failed, risk >= 0.5), _row(name, "chosen", failed, risk >= threshold)]
    return results


def _row(model: str, threshold: str, failed: pd.Series, flagged: np.ndarray) -> dict[str, Any]:
    return {
        "model": model,
        "threshold": threshold,
        "f2": f2(failed, flagged),
        "flagged": float(flagged.mean()),
    }


def _best_threshold(failed: pd.Series, risk: np.ndarray) -> float:
    precision, recall, thresholds = precision_recall_curve(failed, risk)
    f2_scores = 5 * precision[:-1] * recall[:-1] / (4 * precision[:-1] + recall[:-1] + 1e-12)
    return float(thresholds[np.argmax(f2_scores)])


def _with_smote(classifier: Any) -> Fit:
    def fit(features: pd.DataFrame, failed: pd.Series) -> Callable[[pd.DataFrame], np.ndarray]:
        model = make_pipeline(SMOTE(random_state=SEED), classifier).fit(features, failed)
        return lambda frame: model.predict_proba(frame)[:, 1]

    return fit


def _monotone(features: pd.DataFrame, failed: pd.Series) -> Callable[[pd.DataFrame], np.ndarray]:
    """Fit the weekly job's two kinds of model as at the end of the course, and average them."""

    def at_the_end(frame: pd.DataFrame) -> np.ndarray:
        return np.column_stack([np.ones(len(frame)), frame])

    models = (
        Logistic(1.0).fit(at_the_end(features), failed.to_numpy()),
        Boosted().fit(at_the_end(features), failed.to_numpy()),
    )
    return lambda frame: np.mean([model.risk(at_the_end(frame)) for model in models], axis=0)
