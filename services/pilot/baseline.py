"""What was known of each student before the pilot started."""

import numpy as np
import pandas as pd

from services.core.pilots import ClassRecord

_LATELY_DAYS = 14
_LONG_AWAY_DAYS = 28


def describe_students(record: ClassRecord) -> pd.DataFrame:
    """Describe each student before day 0. More is better in every column, and NaN is unknown."""
    answers, work, activity = (
        rows[rows["day"] < 0] for rows in (record.answers, record.work, record.activity)
    )
    days = pd.concat([rows[["student", "day"]] for rows in (answers, work, activity)])
    days = days.assign(day=np.floor(days["day"].astype(float))).drop_duplicates()
    days_lately, answers_lately = (rows[rows["day"] >= -_LATELY_DAYS] for rows in (days, answers))
    everyone = pd.RangeIndex(record.size)

    def count(rows: pd.DataFrame) -> pd.Series:
        return rows.groupby("student").size().reindex(everyone, fill_value=0)

    def summarise(rows: pd.DataFrame, column: str, how: str) -> pd.Series:
        return rows.groupby("student")[column].agg(how).reindex(everyone).astype(float)

    last_day = summarise(days, "day", "max").fillna(-_LONG_AWAY_DAYS).clip(lower=-_LONG_AWAY_DAYS)
    return pd.DataFrame(
        {
            "answers": np.log1p(count(answers)),
            "right_answers": count(answers[answers["right"]]),
            "right_answers_lately": count(answers_lately[answers_lately["right"]]),
            "share_right": summarise(answers, "right", "mean"),
            "handed_in": count(work),
            "mark": summarise(work, "mark", "mean"),
            "actions": np.log1p(summarise(activity, "count", "sum").fillna(0)),
            "days_active_lately": np.sqrt(count(days_lately)),
            "last_day": last_day,
        }
    )


def order_by_risk(description: pd.DataFrame, reviewed: np.ndarray) -> np.ndarray:
    """Give each student a number that is higher for more risk.

    `reviewed` is the weekly review's score, or NaN. Students without one come after the rest, in the order of
    their average rank in the description.
    """
    standing = description.rank(pct=True).mean(axis=1).to_numpy()
    return np.where(np.isnan(reviewed), -1 - standing, reviewed)


def as_covariates(description: pd.DataFrame, reviewed: np.ndarray) -> np.ndarray:
    """Standardise the columns that vary. An unknown value becomes the average."""
    known = np.column_stack([description.to_numpy(float), reviewed])
    known = known[:, np.fmax.reduce(known) > np.fmin.reduce(known)]
    return np.nan_to_num((known - np.nanmean(known, axis=0)) / np.nanstd(known, axis=0))
