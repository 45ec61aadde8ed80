"""Mid-course risk on OULAD, trained on one run and tested on the next, against the paper's recipe.

The recipe is given the paper's click totals, and then our own features, marks included.
"""

from functools import cache

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline, make_pipeline
from scipy.special import logit
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, roc_auc_score

from benchmarks.weekly_runs import CONSECUTIVE, TEST, model_of, run_of
from services.core.runs import Run
from services.risk.features import Features
from services.risk.standing import standing_on

WEEKS = (4, 8, 16)


def totals(run: Run, week: int) -> tuple[pd.DataFrame, np.ndarray]:
    standing = standing_on(run, 7 * week)
    return pd.DataFrame(standing.totals, columns=standing.types), run.students["failed"].to_numpy()[
        standing.students
    ]


def extra_trees() -> ExtraTreesClassifier:
    return ExtraTreesClassifier(300, max_features=1.0, min_samples_leaf=20, random_state=42)


@cache
def paper_recipe(module: str, presentation: str, week: int) -> dict[str, Pipeline]:
    """SMOTE and each of the paper's two models on click totals up to the week, with withdrawals as fails."""
    forests = {
        "forest": RandomForestClassifier(1000, random_state=42),
        "extra_trees": extra_trees(),
    }
    known = totals(run_of(module, presentation), week)
    return {
        name: make_pipeline(SMOTE(random_state=42), forest).fit(*known) for name, forest in forests.items()
    }


def our_features(run: Run, week: int, types: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    standing = standing_on(run, 7 * week)
    return Features(standing, types)(standing), run.students["failed"].to_numpy()[standing.students]


def same_feature_baselines(module: str, earlier: str, later: str, week: int) -> dict[str, float]:
    """Give the AUC of the paper's better model, and of a plain logistic one, on the features that we use."""
    types = model_of(module, earlier).types
    known, (features, failed) = (our_features(run_of(module, name), week, types) for name in (earlier, later))
    models = {
        "trees_same_features": make_pipeline(SMOTE(random_state=42), extra_trees()),
        "logistic_same_features": LogisticRegression(max_iter=1000),
    }
    return {
        name: roc_auc_score(failed, model.fit(*known).predict_proba(features)[:, 1])
        for name, model in models.items()
    }


def measure(module: str, earlier: str, later: str) -> list[dict[str, object]]:
    model, rows = model_of(module, earlier), []
    for week in WEEKS:
        clicks, failed = totals(run_of(module, later), week)
        standing = standing_on(run_of(module, later), 7 * week)
        risk = model.risk(Features(standing, model.types)(standing))
        flagged = risk >= model.threshold_at(standing.progress)
        baselines = {
            name: roc_auc_score(
                failed, own.predict_proba(clicks.reindex(columns=own.feature_names_in_, fill_value=0))[:, 1]
            )
            for name, own in paper_recipe(module, earlier, week).items()
        }
        rows.append(
            {
                "runs": f"{module} {earlier} to {later}",
                "week": week,
                "auc": roc_auc_score(failed, risk),
                **baselines,
                **same_feature_baselines(module, earlier, later, week),
                "mean_risk": risk.mean(),
                "true_rate": failed.mean(),
                "gap": abs(risk.mean() - failed.mean()),
                "slope": LogisticRegression(C=1e6).fit(logit(risk)[:, None], failed).coef_.item(),
                "flagged": flagged.mean(),
                "recall": flagged[failed == 1].mean(),
                "f2": fbeta_score(failed, flagged, beta=2),
            }
        )
    return rows


def main() -> None:
    for pairs in (TEST, CONSECUTIVE):
        results = pd.DataFrame(row for pair in pairs for row in measure(*pair))
        print(results.round(3).to_string(index=False))
        print(
            results.mean(numeric_only=True).drop("week").round(3).to_frame("mean").T.to_string(), flush=True
        )


if __name__ == "__main__":
    main()
