"""Risk some weeks from now, if a student keeps a plan while classmates carry on as they are."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from services.core.weekly import ANSWERING, PLAN_WEEKS, Coursework
from services.risk.scoring import Model, Scorer
from services.risk.standing import LATE_DAYS, RECENT_WEEKS, STOPPED_DAYS, Standing

ROW = -1  # a column's label that no activity type can have
_UNMARKED_RANK = 0.25  # a student with no mark yet is expected to get what this share of the class is under
_CLEARANCE = 0.5  # in log odds under the threshold; of students who aim just at it, many end up over it
_STOPPED_WHO_STAY = 0.5  # enrolled, and so in the class's last places
_AVERAGE_SCORE = 0.5  # under a model that only ranks
# The log odds of being out of risk later with no plan: at the threshold, by `excess_risk`, and by log weeks.
# `benchmarks.weekly_plans --validation` fits them.
_ODDS_IF_UNCHANGED = {"model": (-0.76, -1.36, 0.52), "preset": (-0.12, -1.58, 0.08)}


class Projection:
    """A model over frames of what students do, so that group counterfactuals need know nothing of courses.

    A frame has a weekly count for each activity type, each kind of `Coursework`, and the student's `ROW`.
    What it says is kept up for `weeks`, in which `assessed` more assessments fall due. `closed` counts each
    student's missed work that can no longer be handed in.
    """

    def __init__(
        self,
        model: Model,
        standing: Standing,
        length: int,
        *,
        assessed: int,
        weeks: int = PLAN_WEEKS,
        closed: np.ndarray | int = 0,
    ) -> None:
        self.weeks, self.assessed = weeks, assessed
        self._standing = standing
        self._types = list(standing.types)
        self._progress = min(standing.progress + 7 * weeks / length, 1.0)
        self.present = present_habits(standing)
        self._can_catch_up = standing.missing - closed
        self._pace = self.present[self._types].to_numpy(float)
        self._attends = standing.idle_days < STOPPED_DAYS
        self._days = standing.days_pace * self._attends
        self._amounts, first = np.unique(np.sort(self._pace.sum(axis=1)), return_index=True)
        self._usual_days = np.sort(self._days)[first]
        self._scorer = Scorer(model, self._later(self.present))
        self.threshold = self._scorer.threshold
        self.goal = float(expit(logit(self._line_to_clear()) - _CLEARANCE))

    def _line_to_clear(self) -> float:
        """Return the threshold. Where that is a place in the class, allow for those who will have left."""
        scores = self._scorer.scores
        if self._scorer.calibrated:
            return self.threshold
        staying = np.where(self._attends, 1, _STOPPED_WHO_STAY)
        line = np.quantile(scores, np.mean(scores < self.threshold), weights=staying, method="inverted_cdf")
        return float(np.clip(line, _AVERAGE_SCORE, self.threshold))

    def predict_proba(self, doing: pd.DataFrame) -> np.ndarray:
        risk = self._scorer(self._later(doing))
        return np.column_stack([1 - risk, risk])

    def active_days(self, doing: pd.DataFrame) -> np.ndarray:
        """Estimate active days a week. Extra work takes more days, as for classmates who do that much."""
        rows = doing[ROW].to_numpy(int)
        before, after = (
            np.interp(pace.sum(axis=1), self._amounts, self._usual_days)
            for pace in (self._pace[rows], doing[self._types].to_numpy(float))
        )
        return np.clip(self._days[rows] + after - before, 0, 7)

    def _later(self, doing: pd.DataFrame) -> Standing:
        """Project the students' standing to the end of the plan's weeks."""
        now = self._standing.take(doing[ROW].to_numpy(int))
        pace, days = doing[self._types].to_numpy(float), self.active_days(doing)
        new = min(self.weeks / RECENT_WEEKS, 1)
        return replace(
            now,
            progress=self._progress,
            totals=now.totals + pace * self.weeks,
            pace=now.pace * (1 - new) + pace * new,
            last_week=pace.sum(axis=1),
            active_days=now.active_days + days * self.weeks,
            days_pace=now.days_pace * (1 - new) + days * new,
            idle_days=np.minimum(now.idle_days + 7 * self.weeks, 7 / np.maximum(days, 1e-9) - 1),
            **self._later_work(now, doing),
            **self._later_answers(now, doing),
        )

    def _later_answers(self, now: Standing, doing: pd.DataFrame) -> dict[str, Any]:
        if ANSWERING not in self._types:
            return {}
        new = doing[ANSWERING].to_numpy(float) * self.weeks
        right = np.nan_to_num(now.accuracy) * now.answered + doing[Coursework.RIGHT].to_numpy(float) * new
        answered = now.answered + new
        # Rounding keeps students who were level from being ranked by the last digit.
        return {
            "answered": answered,
            "accuracy": np.round(right / np.where(answered > 0, answered, np.nan), 9),
        }

    def _later_work(self, now: Standing, doing: pd.DataFrame) -> dict[str, Any]:
        """Project the standing's fields about assessed work.

        Missed work stays late. Unless asked for it, those who have stopped or are missing work miss the rest.
        """
        rows = doing[ROW].to_numpy(int)
        caught_up = self._can_catch_up[rows] * doing[Coursework.MISSED].to_numpy(int)
        missing, handed_in = now.missing - caught_up, now.handed_in + caught_up
        if not self.assessed:
            return {"missing": missing, "handed_in": handed_in}
        on_time = doing[Coursework.NEXT].to_numpy(bool)
        hands_in = on_time | (self._attends[rows] & (now.missing == 0))
        new = self.assessed * hands_in
        usual = np.nan_to_num(now.delay)
        delay = np.where(on_time, np.minimum(usual, 0), np.where(hands_in, usual, LATE_DAYS))
        mark = doing[Coursework.MARK].to_numpy(float)
        gain = (mark - now.mark) * new / np.maximum(now.handed_in + new, 1)
        first_marks = np.where(hands_in & (mark > 0), mark, np.nan)
        return {
            "expected": (*now.expected, *[-1] * self.assessed),
            "missing": missing + self.assessed - new,
            "handed_in": handed_in + new,
            "delay": usual + (delay - usual) * self.assessed / (now.handed_in + now.missing + self.assessed),
            "mark": np.where(np.isnan(now.mark), first_marks, now.mark + gain),
            "last_mark": np.where(np.isnan(first_marks), now.last_mark, mark),
        }


def present_habits(standing: Standing) -> pd.DataFrame:
    """Return the frame of what each student does now. Nobody has yet promised to hand in on time."""
    pace = standing.pace * (standing.idle_days < STOPPED_DAYS)[:, None]
    return pd.DataFrame(
        dict(zip(standing.types, pace.T, strict=True))
        | {
            Coursework.NEXT: 0.0,
            Coursework.MARK: _or_low(standing.mark),
            Coursework.RIGHT: _or_low(standing.accuracy),
            Coursework.MISSED: (standing.missing == 0).astype(float),
            ROW: np.arange(len(pace), dtype=float),
        }
    )


def _or_low(marks: np.ndarray) -> np.ndarray:
    """Fill in unknown marks with a low one for the class, or with zero if it has none."""
    known = marks[~np.isnan(marks)]
    return np.nan_to_num(marks, nan=np.quantile(known, _UNMARKED_RANK) if len(known) else 0.0)


def excess_risk(scorer: Scorer) -> np.ndarray:
    """Measure how far each student is over the threshold, in log odds."""
    limits = 1e-6, 1 - 1e-6
    return logit(np.clip(scorer.scores, *limits)) - logit(np.clip(scorer.threshold, *limits))


def chance_if_unchanged(scorer: Scorer, weeks: int) -> np.ndarray:
    """Estimate each student's chance of being out of risk after `weeks` with no plan.

    Projecting their habits would be wrong both ways: real students who attend miss work and leave, and some
    who have stopped come back. So this goes by what became of students who were as far over the threshold.
    """
    at_threshold, by_excess, by_log_weeks = _ODDS_IF_UNCHANGED[scorer.basis]
    return expit(at_threshold + by_excess * excess_risk(scorer) + by_log_weeks * np.log(weeks))
