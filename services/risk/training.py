"""Trains on finished runs, seen as they stood at a dozen points of the course."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import fbeta_score, log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from services.core.errors import NotEnoughDataError
from services.core.runs import Run
from services.core.weekly import Quality
from services.risk.candidates import CANDIDATES
from services.risk.features import Features
from services.risk.model import RiskModel
from services.risk.standing import standing_on

MIN_PER_OUTCOME = 10
NEEDS = (
    f"A risk model needs finished runs in which at least {MIN_PER_OUTCOME} students passed and "
    f"{MIN_PER_OUTCOME} failed or withdrew. Import an earlier run with its dates, activity and results."
)
_RECALL = 0.7
_STAGES = (0.03, 0.06, 0.1, 0.15, 0.2, 0.26, 0.33, 0.41, 0.5, 0.62, 0.76, 0.9)
_FOLDS = 5
_MAX_TYPES = 20


def train(runs: Sequence[Run]) -> RiskModel:
    """The latest run comes first. The same runs always give the same model."""
    if not runs:
        raise NotEnoughDataError(NEEDS)
    types = _common_types(runs)
    features, rows = _snapshots(runs, types)
    failed = rows["failed"].to_numpy()
    # Imported here because a refresh with a trained model should not wait for AutoGluon to load.
    from services.risk.selection import weigh_candidates

    with threadpool_limits(1):  # sums then come out the same on any number of cores
        weights, held_out = weigh_candidates(features, failed, _folds(rows))
        parts = {name: (weight, CANDIDATES[name]().fit(features, failed)) for name, weight in weights.items()}
    quality = {
        stage: _measure(failed[at], held_out[at]) for stage, at in rows.groupby("stage").indices.items()
    }
    base_rate = rows.groupby("stage")["failed"].transform("mean").to_numpy()
    latest = (rows["age"] == rows["age"].min()).to_numpy()
    loss, base_loss = (
        log_loss(failed[latest], risk[latest], labels=[0, 1]) for risk in (held_out, base_rate)
    )
    return RiskModel(types, parts, quality, latest_gain=float(1 - loss / base_loss))


def _common_types(runs: Sequence[Run]) -> tuple[str, ...]:
    users: Counter[str] = Counter()
    for run in runs:
        standing = standing_on(run, run.length)
        users.update(dict(zip(standing.types, (standing.totals > 0).sum(axis=0), strict=True)))
    return tuple(sorted(name for name, count in users.most_common(_MAX_TYPES) if count >= MIN_PER_OUTCOME))


def _snapshots(runs: Sequence[Run], types: tuple[str, ...]) -> tuple[np.ndarray, pd.DataFrame]:
    """A row for each student with a known result, at each stage at which they were still enrolled."""
    features, rows = [], []
    for stage in _STAGES:
        seen = [(age, standing_on(run, max(1, round(stage * run.length)))) for age, run in enumerate(runs)]
        # A run whose logs had not begun would teach that doing nothing is normal, and move the threshold.
        if not (seen := [(age, standing) for age, standing in seen if standing.active_days.any()]):
            continue
        students = pd.concat(runs[age].students.iloc[s.students].assign(age=age) for age, s in seen)
        failed = students["failed"]
        if min((failed == 0).sum(), (failed == 1).sum()) >= MIN_PER_OUTCOME:
            features.append(np.vstack([Features(s, types)(s) for _, s in seen])[failed.notna()])
            rows.append(students[failed.notna()].rename_axis("student").reset_index().assign(stage=stage))
    if not rows:
        raise NotEnoughDataError(NEEDS)
    return np.vstack(features), pd.concat(rows, ignore_index=True)


def _folds(rows: pd.DataFrame) -> np.ndarray:
    """A student's rows stay in one fold, and each fold gets its share of both outcomes."""
    outcomes = rows.groupby("student", sort=False)["failed"].first()
    dealt = outcomes.sample(frac=1, random_state=0).sort_values(kind="stable").index
    return dealt.get_indexer(rows["student"]) % _FOLDS


def _measure(failed: np.ndarray, risk: np.ndarray) -> Quality:
    threshold = float(np.quantile(risk[failed == 1], 1 - _RECALL, method="lower"))
    flagged = risk >= threshold
    return Quality(
        students=len(failed),
        failed=int(failed.sum()),
        auc=float(roc_auc_score(failed, risk)),
        log_loss=float(log_loss(failed, risk)),
        baseline_log_loss=float(log_loss(failed, np.full(len(failed), failed.mean()))),
        threshold=threshold,
        recall=float(flagged[failed == 1].mean()),
        f2=float(fbeta_score(failed, flagged, beta=2)),
        flagged=float(flagged.mean()),
    )
