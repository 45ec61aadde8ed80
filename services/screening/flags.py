"""Flagging a question when a wrong key explains its marks better than a right key does.

Under a right key, a question is about as easy as the course's others, and stronger students get it right
more often. Under a wrong key few get it right, and stronger students less often. A question that is only hard
still favours the stronger students, which counts against a flag.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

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


class KeyEvidence(NamedTuple):
    """The log of how much likelier a question's marks are under a wrong key than under a right one."""

    total: float
    reversal: float  # from who gets it right alone, and not from how many do


def flag_questions(
    answers: Sequence[FirstAnswer], topics: Iterable[Collection[str]] = ()
) -> dict[str, QuestionFlag]:
    """Flag the suspect questions. `topics` holds the questions of each concept and of each assessment.

    Where most of a topic's questions look suspect, the class has probably not learnt it. Low marks are then
    no evidence, and only a question that clearly favours the weaker students is flagged.
    """
    table = pd.DataFrame(answers, columns=FirstAnswer._fields)
    suspect: set[str] = set()
    for _ in range(2):  # the second time, the suspects do not count towards anyone's ability
        table["ability"] = _estimate_abilities(table, ignoring=suspect)
        questions = {str(key): own for key, own in table.groupby("question") if len(own) >= MIN_ANSWERS}
        if not questions:
            return {}
        typical_share = float(np.median([_smoothed_share(own) for own in questions.values()]))
        evidence = {key: _weigh(own, typical_share) for key, own in questions.items()}
        suspect = {key for key in questions if evidence[key].total >= MIN_EVIDENCE}
    unlearnt = _in_failed_topics(suspect, questions.keys(), [questions.keys(), *topics])
    return {
        key: QuestionFlag(_describe(questions[key]), round(evidence[key].total, 2))
        for key in suspect
        if evidence[key].total >= _evidence_needed(len(questions[key]))
        and (key not in unlearnt or evidence[key].reversal >= MIN_REVERSAL)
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


def _weigh(answers: pd.DataFrame, typical_share: float) -> KeyEvidence:
    fit = _log_likelihoods(answers["correct"].to_numpy(bool), answers["ability"].to_numpy())

    def log_chance(share_right: float, slope: float) -> float:
        """Average the marks' likelihood over the questions that have about this share right and slope."""
        ease = np.log(share_right / (1 - share_right))
        prior = -(((_EASE - ease) / EASE_SPREAD) ** 2 + ((_SLOPE - slope) / SLOPE_SPREAD) ** 2) / 2
        return float(np.logaddexp.reduce(fit + prior) - np.logaddexp.reduce(prior))

    own_share = _smoothed_share(answers)
    return KeyEvidence(
        total=log_chance((1 - typical_share) * SHARE_ON_WRONG_KEY, -1) - log_chance(typical_share, 1),
        reversal=log_chance(own_share, -1) - log_chance(own_share, 1),
    )


def _log_likelihoods(marks: np.ndarray, ability: np.ndarray) -> np.ndarray:
    """Work out how likely the marks are at each ease and slope. Students of like ability go together."""
    total = np.zeros(len(_EASE))
    for own, sign in ((ability[marks], -1), (ability[~marks], 1)):
        levels, students = np.unique(own.round(1), return_counts=True)
        total -= np.logaddexp(0, sign * (_EASE[:, None] + _SLOPE[:, None] * levels)) @ students
    return total


def _smoothed_share(answers: pd.DataFrame) -> float:
    return float((answers["correct"].sum() + 0.5) / (len(answers) + 1))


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
