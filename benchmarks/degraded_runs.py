"""OULAD's runs, made to look like others': no marks, fewer clicks, a short term, a small class."""

from dataclasses import replace

import numpy as np
import pandas as pd

from services.core.runs import Run

_QUESTIONS = 20
_TERM_DAYS = 98


def without_marks(run: Run) -> Run:
    return replace(run, scores=run.scores[:0])


def with_quizzes(run: Run, every: int = 1) -> Run:
    """Turn every assessment, or every second or third, into answers to a quiz with no score of its own."""
    is_quiz = pd.factorize(run.scores["assessment"], sort=True)[0] % every == 0
    sat = run.scores[is_quiz & (run.scores["day"] >= 0)]
    right = (_QUESTIONS * sat["mark"]).round().astype(int)
    answers = sat[["student", "day"]].assign(count=_QUESTIONS, right=right)
    return replace(run, scores=run.scores[~is_quiz], answers=answers)


def answers_alone(run: Run) -> Run:
    return replace(with_quizzes(run), activity=run.activity[:0])


def with_low_stakes(run: Run) -> Run:
    """Make assessed work say less: a third is skipped, and half has a classmate's mark and day."""
    random = np.random.default_rng(0)
    scores = run.scores[random.random(len(run.scores)) < 2 / 3].copy()
    swapped = scores[random.random(len(scores)) < 0.5]
    for column in ("mark", "day"):
        scores.loc[swapped.index, column] = swapped.groupby("assessment")[column].transform(
            random.permutation
        )
    return replace(run, scores=scores)


def thinned(run: Run) -> Run:
    """Keep two in five of each student's active days, and three in ten of the clicks on those."""
    activity = _some_days(run, 0.4)
    clicks = np.random.default_rng(0).binomial(activity["count"], 0.3)
    return replace(run, activity=activity.assign(count=clicks))


def shortened(run: Run) -> Run:
    """Squeeze a run into fourteen weeks, with as many active days a week as before."""
    scale = _TERM_DAYS / run.length
    activity, scores, answers = (
        rows.assign(day=np.floor(rows["day"] * scale).astype(int))
        for rows in (_some_days(run, scale), run.scores, run.answers)
    )
    students = run.students.assign(left=run.students["left"] * scale)
    return Run(_TERM_DAYS, students, activity, scores.assign(due=np.floor(scores["due"] * scale)), answers)


def sampled(run: Run, size: int, seed: int) -> Run:
    """Draw a class from the students who were enrolled on the first day."""
    present = np.flatnonzero(run.enrolled_on(1))
    chosen = pd.Index(np.sort(np.random.default_rng(seed).choice(present, size, replace=False)))
    activity, scores, answers = (
        rows.assign(student=chosen.get_indexer(rows["student"]))
        for rows in (run.activity, run.scores, run.answers)
    )
    activity, scores, answers = (rows[rows["student"] >= 0] for rows in (activity, scores, answers))
    return Run(run.length, run.students.iloc[chosen], activity, scores, answers)


def _some_days(run: Run, share: float) -> pd.DataFrame:
    """Keep a random share of each student's days, and none from before the start."""
    activity = run.activity[run.activity["day"].between(0, run.length)]
    kept = np.random.default_rng(0).random((len(run.students), run.length + 1)) < share
    return activity[kept[activity["student"], activity["day"]]]
