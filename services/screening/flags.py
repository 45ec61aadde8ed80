"""Flagging a question when a wrong key explains its marks better than a right key does.

Under a right key, a question is about as easy as the course's others, and stronger students get it right
more often. Under a wrong key few get it right, and stronger students less often. A question that is only hard
still favours the stronger students, which counts against a flag.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_expit, logit, logsumexp

from services.core.questions import MIN_ANSWERS, FirstAnswer, FlagKind, QuestionFlag

MIN_EVIDENCE = 0.5  # the marks are about 1.6 times as likely under a wrong key
# Chance misleads more often with few answers. Asking for more then keeps false flags about as rare as at 50.
MIN_EVIDENCE_BY_ANSWERS = {30: 1.5, 50: MIN_EVIDENCE}
MIN_REVERSAL = 2.0
FAILED_TOPIC_QUESTIONS = 3
ABILITY_VARIANCE = 0.8  # among students, in log-odds
EASE_SPREAD, SLOPE_SPREAD = 1.2, 0.4  # among questions
SHARE_ON_WRONG_KEY = 0.85  # of the students who do not know the answer

# A question's chance of being marked right is logistic(ease + slope * ability). These are the values tried.
_EASE, _SLOPE = (axis.ravel() for axis in np.meshgrid(np.linspace(-6, 6, 25), np.linspace(-2.5, 2.5, 21)))


def flag_questions(
    answers: Sequence[FirstAnswer], topics: Iterable[Collection[str]] = ()
) -> dict[str, QuestionFlag]:
    """Flag the suspect questions. `topics` holds the questions of each concept and of each assessment.

    Where most of a topic's questions look suspect, the class has probably not learnt it. Low marks are then
    no evidence, and only a question that clearly favours the weaker students is flagged.
    """
    table = pd.DataFrame(answers, columns=FirstAnswer._fields)
    is_judged = table.groupby("question")["correct"].transform("size") >= MIN_ANSWERS
    if not is_judged.any():
        return {}
    suspect: set[str] = set()
    for _ in range(2):  # the second time, the suspects do not count towards anyone's ability
        table["ability"] = _estimate_abilities(table, ignoring=suspect)
        evidence = _weigh(table[is_judged])
        suspect = set(evidence.index[evidence["total"] >= MIN_EVIDENCE])
    judged = set(evidence.index)
    unlearnt = _in_failed_topics(suspect, judged, [judged, *topics])
    return {
        str(key): QuestionFlag(_describe(own), round(float(evidence["total"][key]), 2))
        for key, own in table[table["question"].isin(suspect)].groupby("question")
        if evidence["total"][key] >= _evidence_needed(len(own))
        and (key not in unlearnt or evidence["reversal"][key] >= MIN_REVERSAL)
    }


def _evidence_needed(answers: int) -> float:
    return float(np.interp(answers, list(MIN_EVIDENCE_BY_ANSWERS), list(MIN_EVIDENCE_BY_ANSWERS.values())))


def _estimate_abilities(table: pd.DataFrame, *, ignoring: Collection[str]) -> pd.Series:
    """Estimate, for each answer, its student's ability in log-odds from their other answers."""
    marks = table["correct"].astype(float)
    by_question = marks.groupby(table["question"])
    expected = (by_question.transform("sum") + 0.5) / (by_question.transform("size") + 1)

    def sum_of_others(values: pd.Series) -> pd.Series:
        counted = values.mask(table["question"].isin(ignoring), 0)
        return counted.groupby(table["student"]).transform("sum") - counted

    surprise, information = marks - expected, expected * (1 - expected)
    return sum_of_others(surprise) / (sum_of_others(information) + 1 / ABILITY_VARIANCE)


def _weigh(answers: pd.DataFrame) -> pd.DataFrame:
    """Find the log of how much likelier each question's marks are under a wrong key than under a right one.

    That is its `total`. Its `reversal` comes from who gets it right alone, and not from how many do.
    """
    marks = answers.groupby("question")["correct"]
    own_shares = (marks.sum() + 0.5) / (marks.size() + 1)
    typical_share, fit = own_shares.median(), _log_likelihoods(answers)

    def log_chance(share_right: ArrayLike, slope: float) -> np.ndarray:
        """Average the marks' likelihood over the questions that have about this share right and slope."""
        ease = logit(np.reshape(share_right, (-1, 1)))
        prior = -(((_EASE - ease) / EASE_SPREAD) ** 2 + ((_SLOPE - slope) / SLOPE_SPREAD) ** 2) / 2
        return logsumexp(fit + prior, axis=1) - logsumexp(prior, axis=1)

    total = log_chance((1 - typical_share) * SHARE_ON_WRONG_KEY, -1) - log_chance(typical_share, 1)
    reversal = log_chance(own_shares, -1) - log_chance(own_shares, 1)
    return pd.DataFrame({"total": total, "reversal": reversal}, index=own_shares.index)


def _log_likelihoods(answers: pd.DataFrame) -> np.ndarray:
    """Work out how likely each question's marks are at each ease and slope: [questions, values tried].

    Students of like ability go together.
    """
    alike = answers.groupby(["question", "correct", answers["ability"].round(1)])
    students = alike.size().unstack(["correct", "ability"], fill_value=0)
    is_right, ability = (students.columns.get_level_values(level).to_numpy()[:, None] for level in (0, 1))
    log_odds = _EASE + _SLOPE * ability
    return students.to_numpy() @ log_expit(np.where(is_right, log_odds, -log_odds))


def _in_failed_topics(
    suspect: set[str], judged: Collection[str], topics: Iterable[Collection[str]]
) -> set[str]:
    """Find the questions of the topics in which several questions, and more than half, look suspect."""
    found: set[str] = set()
    for topic in topics:
        questions = {key for key in topic if key in judged}
        suspects = len(questions & suspect)
        if suspects >= FAILED_TOPIC_QUESTIONS and suspects > len(questions) / 2:
            found |= questions
    return found


def _describe(answers: pd.DataFrame) -> FlagKind:
    """Choose the plainest reason that is true of a suspect question's answers."""
    marks, ability = answers["correct"], answers["ability"]
    is_stronger = ability >= ability.median()
    wrong_responses = answers["response"].mask(marks)
    if wrong_responses.notna().any():
        gave_commonest = wrong_responses == wrong_responses.mode()[0]
        if gave_commonest.mean() > 0.5 and gave_commonest[is_stronger].mean() > 0.5:
            return FlagKind.RIVAL_ANSWER
    if marks[~is_stronger].mean() - marks[is_stronger].mean() >= 0.15:
        return FlagKind.REVERSED
    return FlagKind.FEW_RIGHT if marks[is_stronger].mean() <= 1 / 3 else FlagKind.NO_BETTER
