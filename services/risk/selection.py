"""AutoGluon cross-validates the monotone candidates and weighs them by log loss."""

import tempfile
from typing import Any

import numpy as np
import pandas as pd
from autogluon.core.models import AbstractModel
from autogluon.features.generators import IdentityFeatureGenerator
from autogluon.tabular import TabularPredictor

from services.risk.candidates import CANDIDATES

# A safety net. Training data is capped so that every candidate finishes long before it.
_TIME_LIMIT_SECONDS = 600


class _Monotone(AbstractModel):
    ag_key = "MONOTONE"
    ag_name = "Monotone"
    _supported_problem_types = ("binary",)

    def _fit(self, X: pd.DataFrame, y: pd.Series, **_: Any) -> None:
        self.model = CANDIDATES[self.params["candidate"]]().fit(X.to_numpy(float), y.to_numpy(float))

    def _predict_proba(self, X: pd.DataFrame, **_: Any) -> np.ndarray:
        return self.model.risk(X.to_numpy(float))


def weigh_candidates(
    features: np.ndarray, failed: np.ndarray, folds: np.ndarray
) -> tuple[dict[str, float], np.ndarray]:
    """Each chosen candidate's weight, and every row's risk from models that did not see its fold."""
    table = pd.DataFrame(features).add_prefix("x").assign(failed=failed.astype(int), fold=folds)
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            "failed", problem_type="binary", eval_metric="log_loss", groups="fold", path=folder, verbosity=0
        ).fit(
            table,
            hyperparameters={
                _Monotone: [{"candidate": name, "ag_args": {"name": name}} for name in CANDIDATES]
            },
            # Candidates find their columns by position, so none may be dropped or reordered.
            feature_generator=IdentityFeatureGenerator(),
            ag_args_fit={"drop_unique": False},
            # Ray's processes cannot start inside a Celery child.
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
            num_bag_folds=len(set(folds)),  # `groups` is documented to need bagging
            num_cpus=1,
            num_gpus=0,
            calibrate=False,
            raise_on_model_failure=True,
            time_limit=_TIME_LIMIT_SECONDS,
        )
        ensemble = predictor.model_info("WeightedEnsemble_L2")["children_info"]["S1F1"]["model_weights"]
        held_out = sum(
            weight * predictor.predict_proba_oof(name, as_multiclass=False).to_numpy(float)
            for name, weight in ensemble.items()
        )
    return {name.removesuffix("_BAG_L1"): float(weight) for name, weight in ensemble.items()}, np.asarray(
        held_out
    )
