"""What students went on to do in a plan's weeks, and whether that kept a plan."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import PLAN_WEEKS, Adherence, Coursework, Group, StudentRisk, WeeklyPlan
from services.risk.standing import activity_between, expected_work


def conduct(run: Run, day: int, weeks: int) -> pd.DataFrame:
    """Measure what was done in the weeks from `day`: a row for each student and a column for each lever.

    Work counts if it is in when the weeks end. The next assessment and its mark are NaN if none fell due.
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
    done[Coursework.MISSED] = marks_in(old)[0]
    done[Coursework.NEXT], done[Coursework.MARK] = marks_in(new) if new else (np.nan, np.nan)
    return done


def kept(plan: WeeklyPlan, done: pd.DataFrame) -> pd.Series | None:
    """Find who did all that the plan asks. None if it asks for nothing that there was a chance to do."""
    asks = plan.asks()
    measured = done.reindex(columns=list(asks), fill_value=0).dropna(axis=1)
    if measured.columns.empty:
        return None
    return (measured >= [asks[lever] for lever in measured]).all(axis=1)


def adherence_of(
    run: Run, day: int, groups: Iterable[Group], risks: Iterable[StudentRisk]
) -> dict[int, Adherence]:
    """Find who kept a review's plans. It is enough for a student to keep their group's or their own."""
    done = conduct(run, day, PLAN_WEEKS).set_axis(run.students.index)
    stayed = set(done.index[run.enrolled_on(day + 7 * PLAN_WEEKS)])
    given = [(group.plan, group.members) for group in groups]
    given += [(risk.plan, (risk.student,)) for risk in risks if risk.plan]
    keepers: dict[tuple, set[int] | None] = {}  # many students have the same plan
    found: dict[int, Adherence] = {}
    for plan, students in given:
        if (asks := tuple(plan.asks().items())) not in keepers:
            keepers[asks] = None if (who := kept(plan, done)) is None else set(done.index[who])
        if (theirs := keepers[asks]) is None:
            continue
        for student in students:
            if student not in stayed:
                found[student] = "left"
            elif found.get(student) != "kept":
                found[student] = "kept" if student in theirs else "others"
    return found
