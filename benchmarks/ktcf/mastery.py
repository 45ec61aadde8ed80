"""Whether mastery, and the choice of three needs, foretell what students did next."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.ktcf.moments import Moment, mean, moments, opened
from benchmarks.ktcf.suite import chosen_datasets, print_table, split, trained
from services.core.advice import MAX_OPEN_PLANS
from services.core.learning import Need
from services.counterfactual import Planner

MOMENTS = 4  # for each student, at most
HORIZON = 100  # answers


def next_new_results(moment: Moment) -> dict[str, bool]:
    seen = {answer.question for answer in moment.past} - {None}
    new = [answer for answer in moment.future[:HORIZON] if answer.question not in seen]
    return {concept: answer.correct for answer in reversed(new) for concept in answer.concepts}


def mistakes_on(moment: Moment, needs: list[Need]) -> int:
    concepts = {need.concept for need in needs[:MAX_OPEN_PLANS]}
    return sum(not a.correct and not concepts.isdisjoint(a.concepts) for a in moment.future[:HORIZON])


def foretelling(name: str) -> dict[str, Any]:
    when = moments(name, MOMENTS)
    traces = Planner(trained(name, "dkt", paper=False), split(name).syllabus).trace([m.past for m in when])
    checks = pd.DataFrame(
        {"moment": moment, "mastery": need.mastery, "right": results[need.concept]}
        for moment, trace, results in zip(when, traces, map(next_new_results, when), strict=True)
        for need in opened(moment, trace)
        if need.concept in results
    )
    line = LogisticRegression(C=np.inf).fit(logit(checks[["mastery"]].clip(0.001, 0.999)), checks["right"])
    latest = [list(trace.needs) for trace in traces]
    weakest = [sorted(needs, key=lambda need: need.mastery) for needs in latest]
    return {
        "Data": name,
        "Targets": len(checks),
        "Mastery": checks["mastery"].mean(),
        "Next new question right": mean(checks["moment"], checks["right"]),
        "Calibration slope": line.coef_[0, 0],
        "AUC": roc_auc_score(checks["right"], checks["mastery"]),
        "Coming mistakes on the latest needs": mean(when, [*map(mistakes_on, when, latest)]),
        "On the weakest": mean(when, [*map(mistakes_on, when, weakest)]),
    }


if __name__ == "__main__":
    print_table(map(foretelling, chosen_datasets()))
