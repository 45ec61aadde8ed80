"""What students went on to do in a plan's weeks, and whether that kept a plan."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import PLAN_WEEKS, Adherence, Coursework, Group, StudentRisk, WeeklyPlan
from services.groups.coursework import closed_work, due_days
from services.risk.standing import activity_between, expected_work


def conduct(run: Run, day: int, weeks: int, *, next_only: bool = False) -> pd.DataFrame:
    """Measure what was done in the weeks from `day`: a row for each student and a column for each lever.

    Work counts if it is in when the weeks end. The coming work and its mark are NaN if none fell due.
    With `next_only`, only the first to fall due counts.
    Work that waits for its mark counts at the class's average.
    """
    size, end = len(run.students), day + 7 * weeks
    student, _, kind, count, types = activity_between(run, day, end)
    counts = np.bincount(student * len(types) + kind, count, size * len(types)).reshape(size, len(types))
    done = pd.DataFrame(counts / weeks, columns=pd.Index(types, dtype=object))
    scores = run.scores[run.scores["day"] < end].sort_values(["day", "mark"])
    scores = scores.groupby(["student", "assessment"], as_index=False)[["mark"]].last()  # the last known
    usual = scores.groupby("assessment")["mark"].transform("mean").fillna(scores["mark"].mean())
    scores["mark"] = scores["mark"].fillna(usual)

    def marks_in(assessments: set[int]) -> tuple[pd.Series, pd.Series]:
        marks = scores[scores["assessment"].isin(assessments)].groupby("student")["mark"]
        complete = marks.size().reindex(done.index, fill_value=0) == len(assessments)
        return complete.astype(float), marks.mean().reindex(done.index, fill_value=0.0)

    old = set(expected_work(run, day))
    new = set(expected_work(run, end)) - old
    if next_only and new:
        new = {int(due_days(run, end)[sorted(new)].idxmin())}
    done[Coursework.MISSED] = marks_in(old - closed_work(run, day))[0]
    done[Coursework.NEXT], done[Coursework.MARK] = marks_in(new) if new else (np.nan, np.nan)
    answers = run.answers[run.answers["day"].between(day, end - 1)]
    right, answered = (
        np.bincount(answers["student"], answers[column], size) for column in ("right", "count")
    )
    done[Coursework.RIGHT] = right / np.maximum(answered, 1) if len(answers) else np.nan
    return done


def weeks_until_work(run: Run, day: int, most: int) -> int | None:
    """Count the weeks that it took from `day` for more work to be expected. None if it took over `most`."""
    old = set(expected_work(run, day))
    return next(
        (weeks for weeks in range(1, most + 1) if set(expected_work(run, day + 7 * weeks)) - old), None
    )


def kept(plan: WeeklyPlan, done: pd.DataFrame) -> pd.Series | None:
    """Find who did all that the plan asks. None if it asks for nothing that there was a chance to do."""
    if plan.come_back:
        return done.drop(columns=list(Coursework)).sum(axis=1) > 0
    asks = plan.asks()
    measured = done.reindex(columns=list(asks), fill_value=0).dropna(axis=1)
    if measured.columns.empty:
        return None
    return (measured >= [asks[lever] for lever in measured]).all(axis=1)


def adherence_of(
    run: Run, day: int, groups: Iterable[Group], risks: Iterable[StudentRisk]
) -> dict[int, Adherence]:
    """Find who kept their plan in its first weeks. Those with none within reach are among the others.

    In old reviews, which have no personal plans, it is enough to keep the group's plan or one's own.
    """
    stayed = set(run.students.index[run.enrolled_on(day + 7 * PLAN_WEEKS)])
    shared = {member: group.plan for group in groups for member in group.members}
    done = cache(
        lambda next_only: conduct(run, day, PLAN_WEEKS, next_only=next_only).set_axis(run.students.index)
    )
    keepers: dict[tuple, pd.Series | None] = {}  # many students have the same asks

    def has_kept(student: int, plan: WeeklyPlan) -> bool | None:
        if (asks := (*plan.asks().items(), plan.is_for_next_work)) not in keepers:
            keepers[asks] = kept(plan, done(plan.is_for_next_work))
        return None if (who := keepers[asks]) is None else bool(who.get(student))

    found: dict[int, Adherence] = {}
    for risk in risks:
        plans = [risk.personal.plan] if risk.personal else [shared.get(risk.student), risk.plan]
        verdicts = {plan.within_reach and has_kept(risk.student, plan) for plan in plans if plan} - {None}
        if verdicts:
            found[risk.student] = (
                "left" if risk.student not in stayed else "kept" if any(verdicts) else "others"
            )
    return found
