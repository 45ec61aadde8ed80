"""One counterfactual for a whole group, under any classifier."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from services.core.errors import InputError
from services.core.records import GroupMethod
from services.groups.problem import Classifier, GroupExplanation, GroupProblem
from services.groups.search import search
from services.groups.warren import paper_plan


def explain_group(
    model: Classifier,
    members: pd.DataFrame,
    passing: pd.DataFrame,
    *,
    max_changes: int = 3,
    method: GroupMethod = "search",
    threshold: float = 0.5,
    levers: Iterable[Hashable] | None = None,
) -> GroupExplanation:
    """Find values for at most `max_changes` columns that bring the members' risk under `threshold`.

    `model.predict_proba(frame)[:, 1]` is the risk. Values come from `passing`, and only `levers` change
    (by default, every numeric column). `search` gives the cheapest minimums that it finds: a member who is
    past one stays there. `paper` gives values that replace the members' own, and is measured that way.
    """
    chosen = list(dict.fromkeys(members.select_dtypes("number") if levers is None else levers))
    if method not in ("search", "paper"):
        raise InputError(f"Unknown method {method!r}. Use 'search' or 'paper'.")
    if max_changes < 0 or not 0 < threshold < 1:
        raise InputError("max_changes cannot be negative, and threshold must be between 0 and 1.")
    _check("members", members, chosen)
    _check("passing", passing, chosen)
    problem = GroupProblem(model, members, passing, chosen, threshold, max_changes)
    if not chosen or not max_changes:
        return problem.measure(problem.plan_of({}))
    if method == "paper":
        return problem.measure(paper_plan(problem), overwrite=True)
    return problem.measure(search(problem))


def _check(name: str, frame: pd.DataFrame, levers: list[Hashable]) -> None:
    if frame.empty:
        raise InputError(f"{name} is empty.")
    for lever in levers:
        if lever not in frame:
            raise InputError(f"{name} has no column {lever!r}.")
        if (
            not pd.api.types.is_numeric_dtype(frame[lever])
            or not np.isfinite(frame[lever].astype(float)).all()
        ):
            raise InputError(f"Column {lever!r} of {name} must hold a finite number in every row.")
