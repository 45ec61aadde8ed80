"""Each student's outcomes, from 0 to 1.

Nothing here knows the arms. Everyone is measured on the same questions and work, so one who leaves or answers
nothing counts like any other, with none right and none handed in.
"""

import numpy as np
import pandas as pd

from services.core.pilots import ClassRecord


def measure_answers(record: ClassRecord, day: float) -> np.ndarray | None:
    """Count right first attempts by `day`, as a share of the most questions that any student attempted."""
    answers = _in_later_graded_work(record.answers, day)
    if answers.empty:
        return None
    right = np.bincount(answers["student"], answers["right"].astype(float), record.size)
    return right / np.bincount(answers["student"]).max()


def measure_work(record: ClassRecord, day: float) -> np.ndarray | None:
    """Give the share of the later graded work that each student had handed in by `day`."""
    work = _in_later_graded_work(record.work, day)
    if work.empty:
        return None
    return np.bincount(work["student"], minlength=record.size) / work["assessment"].nunique()


def _in_later_graded_work(rows: pd.DataFrame, day: float) -> pd.DataFrame:
    """Keep the rows, up to `day`, of the graded assessments that the class came to during the pilot.

    The class came to one if more than half of those who did any graded work in that time did it then.
    What a plan has set as practice stops counting from that moment, for the whole class. To leave it out only
    for those who were asked would take questions from one arm alone.
    """
    is_practice = rows["day"] >= rows["asked_on"]
    rows = rows[rows["graded"] & ~is_practice & (rows["day"] < day)]
    during = rows.loc[rows["day"] >= 0, ["student", "assessment"]].drop_duplicates()
    takers = during["assessment"].value_counts()
    return rows[rows["assessment"].isin(takers.index[takers > during["student"].nunique() / 2])]
