"""The paper's experiments on one model and one set of clusters. Times are CPU seconds."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn import metrics

from services.groups.clustering import elbow, fit_kmeans
from services.groups.dice import Dice
from services.groups.explain import explain_group
from services.groups.problem import GroupProblem, apply_plan, median_deviation
from services.groups.warren import (
    COUNTERFACTUALS_EACH,
    Selection,
    best_substitution,
    key_features,
    select_members,
)
from services.papers.groups.steps import Steps

PAPER_CLUSTERS = 3
_CHUNK = 20  # students in a step
_FEATURE_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
_STUDENT_SHARES = (0.01, 0.05, 0.1, 0.25, 0.5)
_SAMPLED: tuple[Selection, ...] = ("closest", "farthest", "random")

ResultT = TypeVar("ResultT")
Timed = tuple[np.ndarray, float]


def timed(work: Callable[..., ResultT], *arguments: Any, **options: Any) -> tuple[ResultT, float]:
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def cluster(failing: pd.DataFrame) -> tuple[list[pd.DataFrame], dict[str, Any]]:
    """Find the paper's three clusters, with the elbow and the scores that justify them."""
    fits = fit_kmeans(failing.to_numpy(float))
    labels = fits[PAPER_CLUSTERS].labels_
    clusters = [failing[labels == label] for label in range(PAPER_CLUSTERS)]
    return clusters, {
        "inertia": {k: fit.inertia_ for k, fit in fits.items()},
        "elbow": elbow(fits),
        "sizes": [len(members) for members in clusters],
        "silhouette": float(metrics.silhouette_score(failing, labels)),
        "davies_bouldin": float(metrics.davies_bouldin_score(failing, labels)),
        "calinski_harabasz": float(metrics.calinski_harabasz_score(failing, labels)),
        "profiles": [members.agg(["mean", "std"]).to_dict() for members in clusters],
    }


@dataclass(frozen=True)
class MethodResult:
    """What one method does to one cluster."""

    method: str
    cluster: int
    after: np.ndarray  # the members' values
    seconds: float
    values: dict[str, float] | None = None


def group_outcomes(problems: Sequence[GroupProblem], steps: Steps) -> list[MethodResult]:
    work = [
        partial(_group_outcome, problem, number, method)
        for method in ("paper", "search")
        for number, problem in enumerate(problems)
    ]
    return steps.run("Group counterfactuals", work)


def _group_outcome(problem: GroupProblem, number: int, method: str) -> MethodResult:
    found, seconds = timed(explain_group, problem.model, problem.members, problem.passing, method=method)
    after = apply_plan(problem.plan_of(found.minimums), problem.values, overwrite=method == "paper")
    return MethodResult(method, number, after, seconds, found.minimums)


def individual_counterfactuals(
    problems: Sequence[GroupProblem], count: int, steps: Steps
) -> list[list[Timed]]:
    """Run DiCE for each member of each cluster, and time it."""
    work = [
        partial(_run_dice, problem, range(len(problem.members))[first : first + _CHUNK], count)
        for problem in problems
        for first in range(0, len(problem.members), _CHUNK)
    ]
    found = chain.from_iterable(steps.run(f"DiCE, {count} for each student", work))
    return [list(islice(found, len(problem.members))) for problem in problems]


def _run_dice(problem: GroupProblem, rows: range, count: int) -> list[Timed]:
    dice = Dice(problem)
    return [timed(dice.counterfactuals, row, count, seed=row) for row in rows]


def individual_outcomes(problems: Sequence[GroupProblem], steps: Steps) -> Iterator[MethodResult]:
    for number, own in enumerate(individual_counterfactuals(problems, 1, steps)):
        pairs = zip(own, problems[number].values, strict=True)
        after = [found[0] if len(found) else unchanged for (found, _), unchanged in pairs]
        yield MethodResult("individual", number, np.array(after), sum(seconds for _, seconds in own))


def per_student(
    outcomes: Sequence[MethodResult], problems: Sequence[GroupProblem], table: pd.DataFrame
) -> pd.DataFrame:
    """Take the paper's measures for each method and student, with the MAD of the whole table."""
    scale, frames = median_deviation(table.to_numpy(float)), []
    for outcome in outcomes:
        problem = problems[outcome.cluster]
        change = outcome.after - problem.values
        measures = {
            "validity": problem.risk(np.arange(len(change)), outcome.after) < problem.threshold,
            "sparsity": (change == 0).mean(axis=1),
            "cost": (np.abs(change) / scale).mean(axis=1),
            "told_to_do_less": (change < 0).any(axis=1),
            "seconds": outcome.seconds / len(change),
        }
        frames.append(
            pd.DataFrame(measures).astype(float).assign(method=outcome.method, cluster=outcome.cluster)
        )
    return pd.concat(frames, ignore_index=True)


def per_cluster(students: pd.DataFrame) -> pd.DataFrame:
    """Average the students' measures by method and cluster, and add each method's mean over clusters."""
    grouped = students.groupby(["method", "cluster"])
    clusters = grouped.mean().assign(seconds=grouped["seconds"].sum()).reset_index()
    means = clusters.groupby("method", as_index=False).mean().assign(cluster="mean")
    return pd.concat([clusters, means]).sort_values("method", kind="stable")


def significance(students: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Compare each pair of methods by Wilcoxon's signed-rank test over all the students."""
    by_method = dict(list(students.groupby("method")))
    for first, second in (("paper", "individual"), ("search", "individual"), ("search", "paper")):
        for measure in ("validity", "sparsity", "cost", "seconds"):
            difference = by_method[first][measure].to_numpy() - by_method[second][measure].to_numpy()
            p_value = float(wilcoxon(difference).pvalue) if difference.any() else 1.0
            yield {
                "pair": f"{first} - {second}",
                "measure": measure,
                "difference": difference.mean(),
                "p": p_value,
            }


def sweeps(problems: Sequence[GroupProblem], runs: int, steps: Steps) -> pd.DataFrame:
    """Measure validity and time for each share of features, and each way and share of selecting students.

    DiCE runs once for each student, and its time is charged to every run that selects them.
    """
    individual = individual_counterfactuals(problems, COUNTERFACTUALS_EACH, steps)
    results = steps.run("Sweeps", [partial(_sweep, problems, individual, seed) for seed in range(runs)])
    table = pd.DataFrame(
        chain(*results), columns=["selection", "students", "features", "validity", "seconds"]
    )
    return table.groupby(["selection", "students", "features"], as_index=False).mean()


def _sweep(problems: Sequence[GroupProblem], individual: Sequence[list[Timed]], seed: int) -> list[tuple]:
    settings: list[tuple[Selection, float, float]] = [
        *(("closest", 0.25, features) for features in _FEATURE_SHARES if features != 0.3),
        *((how, students, 0.3) for how in _SAMPLED for students in _STUDENT_SHARES),
        ("full", 1.0, 0.3),
    ]
    random, results = np.random.default_rng(seed), []
    for how, students, features in settings:
        for whole, own in zip(problems, individual, strict=True):
            problem = replace(whole, max_changes=round(features * len(whole.levers)))
            rows = select_members(problem, how, students, random)
            keys = key_features(problem, rows, [own[row][0] for row in rows])
            plan, seconds = timed(best_substitution, problem, rows, keys, random)
            validity = problem.measure(plan, overwrite=True).validity
            results.append((how, students, features, validity, seconds + sum(own[row][1] for row in rows)))
    return results
