"""Whether reviews serve some kinds of student worse than others. Attributes reach no model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from services.core.fairness import FAIRNESS_MEASURES as MEASURES
from services.core.fairness import Estimate, FairnessRow
from services.core.runs import Run
from services.core.shares import Z_95, Share
from services.core.weekly import MIN_STUDENTS, Findings
from services.risk.standing import standing_on

BLANK = "(blank)"
POOLED = "(small groups)"
_SHARES = ("missed", "false_alarms", "out_of_reach")
_STAGES = (0.11, 0.21, 0.42)  # weeks 4, 8 and 16 of 38


def review_days(run: Run) -> list[int]:
    """Return the first days of three weeks that are early enough to help in."""
    days = {max(1, 7 * round(stage * run.length / 7)) for stage in _STAGES}
    return sorted(day for day in days if run.enrolled_on(day).any())


def outcomes(run: Run, day: int, findings: Findings) -> pd.DataFrame:
    """Work out each measure for each student of a review who has a result; NaN where it does not apply."""
    standing = standing_on(run, day)
    paces = {kind: standing.pace_in(kind) for kind in standing.types}
    shared = {member: group.plan for group in findings.groups for member in group.members}
    rows = []
    for row, (own, failed) in enumerate(
        zip(findings.risks, run.students["failed"].to_numpy()[standing.students], strict=True)
    ):
        measures = {"missed": not own.at_risk} if failed else {"false_alarms": own.at_risk}
        found: dict[str, float] = {"student": own.student, "failed": failed, **measures}
        if own.risk is not None:
            found["risk_error"] = own.risk - failed
        if plan := own.plan or shared.get(own.student):
            found["out_of_reach"] = not plan.within_reach
        if plan and plan.within_reach:
            found["asks"] = len(plan.asks())
            found["extra_actions"] = sum(max(n - paces[kind][row], 0) for kind, n in plan.minimums.items())
        rows.append(found)
    table = pd.DataFrame(rows).dropna(subset="failed").set_index("student")
    return table.reindex(columns=list(MEASURES)).astype(float)


def report(reviews: pd.DataFrame, attributes: pd.DataFrame) -> Iterator[FairnessRow]:
    """Yield a row for each value of each attribute. `reviews` are `outcomes`; both are indexed by student."""
    sums, counts = reviews.groupby(level=0).sum(), reviews.groupby(level=0).count()
    for attribute, values in attributes.reindex(sums.index).fillna(BLANK).items():
        labels = _pooled(values)
        sizes, covered = labels.value_counts(), (counts > 0).groupby(labels).sum()
        shown = {measure: _safe_to_show(covered[measure], sizes, measure) for measure in MEASURES}
        for label, students in sums.groupby(labels).groups.items():
            own_sums, own_counts = sums.loc[students], counts.loc[students]
            estimates = {
                measure: _estimate(own_sums[measure], own_counts[measure], measure in _SHARES)
                if shown[measure][label]
                else None
                for measure in MEASURES
            }
            yield FairnessRow(str(attribute), str(label), len(students), **estimates)


def _pooled(values: pd.Series) -> pd.Series:
    """Pool the rare values, since one of them could identify a student.

    A pool of a handful joins the smallest group, or the others' counts would give away its results.
    """
    sizes = values.value_counts().sort_index()
    named = sizes[sizes >= MIN_STUDENTS]
    if len(named) and 0 < len(values) - named.sum() < MIN_STUDENTS:
        smallest = named.idxmin()
        return values.where(values.isin(named.index.drop(smallest)), f"{smallest} and {POOLED}")
    return values.where(values.isin(named.index), POOLED)


def _safe_to_show(covered: pd.Series, sizes: pd.Series, measure: str) -> pd.Series:
    """Find the figures that neither cover a handful of students nor reveal a handful's by subtraction."""
    shown = covered >= MIN_STUDENTS
    if measure in ("missed", "false_alarms"):
        shown &= covered < sizes[covered.index]  # or its count would give away everyone's result
    if 0 < covered[~shown].sum() < MIN_STUDENTS and shown.any():
        shown[covered[shown].idxmin()] = False
    return shown


def _estimate(sums: pd.Series, counts: pd.Series, is_share: bool) -> Estimate:
    """Return the mean over reviews, with a 95% interval in which a student's reviews are not independent."""
    students, mean = int((counts > 0).sum()), sums.sum() / counts.sum()
    if is_share:
        low, high = Share(int(sums.sum()), int(counts.sum()), students).interval
    else:
        variance = ((sums - mean * counts) ** 2).sum() / counts.sum() ** 2 * students / (students - 1)
        low, high = mean + Z_95 * np.sqrt(variance) * np.array([-1, 1])
    return Estimate(round(float(mean), 3), round(float(low), 3), round(float(high), 3), students)
